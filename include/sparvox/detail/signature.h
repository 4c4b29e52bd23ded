/* What SVX_KERNEL makes of a kernel's arguments. Not part of the API.
 *
 * Each group of them, such as SVX_IN(u, v), becomes a tuple (kind, type, names...). From those come
 * two structs of one layout: the caller's, of fields, and the body's, of their values. A table
 * tells the library where the fields are, so that it can check them and turn the one into the
 * other. */
#ifndef SVX_DETAIL_SIGNATURE_H
#define SVX_DETAIL_SIGNATURE_H

#include <sparvox/detail/voxel.h>
#include <sparvox/field.h>

typedef svx_field *svx_field_argument;

typedef struct svx_field_group {
    const char *names; /* with commas between them */
    size_t offset, count;
    bool is_output;
    svx_type type;
} svx_field_group;

enum { SVX_MAX_GROUPS = 8 };

typedef struct svx_kernel {
    int layout; /* must stay first, so that every release can read it */
    const char *name;
    svx_neighbourhood reach;
    size_t argument_bytes;
    svx_field_group groups[SVX_MAX_GROUPS];
    void (*cpu)(const svx_pass *pass, const void *arguments);
    /* Returns why the launch failed, or NULL. Is NULL itself if there was no nvcc. */
    const char *(*cuda)(const svx_pass *pass, const void *arguments);
} svx_kernel;

/* clang-format off */
/* The members' names make reading an output, or writing an input, fail to compile. */
#define SVX_FIELD_TYPES(type)                                                                      \
    typedef struct { const type *input; } svx_input_##type;                                        \
    typedef struct { type *output; } svx_output_##type;
SVX_FIELD_TYPES(float) SVX_FIELD_TYPES(double) SVX_FIELD_TYPES(int32_t) SVX_FIELD_TYPES(uint8_t)

#define SVX_EACH(use, name, ...)                                                                   \
    SVX_NINTH(__VA_ARGS__, SVX_EACH_8, SVX_EACH_7, SVX_EACH_6, SVX_EACH_5, SVX_EACH_4, SVX_EACH_3, \
              SVX_EACH_2, SVX_EACH_1, ~)(use, name, __VA_ARGS__)
#define SVX_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define SVX_EACH_1(use, name, group) SVX_APPLY(use, name, SVX_OPEN group)
#define SVX_EACH_2(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_1(use, name, __VA_ARGS__)
#define SVX_EACH_3(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_2(use, name, __VA_ARGS__)
#define SVX_EACH_4(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_3(use, name, __VA_ARGS__)
#define SVX_EACH_5(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_4(use, name, __VA_ARGS__)
#define SVX_EACH_6(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_5(use, name, __VA_ARGS__)
#define SVX_EACH_7(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_6(use, name, __VA_ARGS__)
#define SVX_EACH_8(use, name, group, ...) SVX_EACH_1(use, name, group) SVX_EACH_7(use, name, __VA_ARGS__)
#define SVX_OPEN(...) __VA_ARGS__
#define SVX_APPLY(...) SVX_APPLY_TO(__VA_ARGS__)
#define SVX_APPLY_TO(use, name, kind, ...) use##_##kind(name, __VA_ARGS__)
#define SVX_FIRST(first, ...) first

#define SVX_GIVEN_svx_in(name, type, ...) svx_field_argument __VA_ARGS__;
#define SVX_GIVEN_svx_out(name, type, ...) svx_field_argument __VA_ARGS__;
#define SVX_GIVEN_svx_params(name, type, ...) __VA_ARGS__;


#define SVX_BOUND_svx_in(name, type, ...) svx_input_##type __VA_ARGS__;
#define SVX_BOUND_svx_out(name, type, ...) svx_output_##type __VA_ARGS__;
#define SVX_BOUND_svx_params(name, type, ...) __VA_ARGS__;

#define SVX_GROUP_svx_in(name, ...) SVX_GROUP(name, false, __VA_ARGS__),
#define SVX_GROUP_svx_out(name, ...) SVX_GROUP(name, true, __VA_ARGS__),
#define SVX_GROUP_svx_params(name, ...) {.count = 0},
#define SVX_GROUP(name, is_output, type, ...)                                                      \
    {#__VA_ARGS__, offsetof(svx_##name##_given, SVX_FIRST(__VA_ARGS__, ~)),                        \
     sizeof(struct { char __VA_ARGS__; }), is_output,                                              \
     _Generic((type)0, float: SVX_F32, double: SVX_F64, int32_t: SVX_I32, uint8_t: SVX_U8)}
/* clang-format on */

#ifdef __cplusplus
    template <class T>
    const T *svx_address_of(const T &temporary)
{
    return &temporary;
}
#define SVX_GIVE(type, ...) svx_address_of(type{__VA_ARGS__})
#else
#define SVX_GIVE(type, ...) (&(type){__VA_ARGS__})
#endif

#endif
