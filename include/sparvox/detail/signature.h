/* What SVX_KERNEL makes of a kernel's arguments. Not part of the API.
 *
 * Each group of them, such as SVX_IN(u, v), becomes a tuple (kind, role, type, names...). From
 * those come structs of one layout: the caller's, of fields; the body's, of their values; and one
 * that has a member for each group. From the last, a table tells the library where the fields are,
 * so that it can check them and turn the first into the second. */
#ifndef SVX_DETAIL_SIGNATURE_H
#define SVX_DETAIL_SIGNATURE_H

#include <sparvox/detail/voxel.h>
#include <sparvox/field.h>

typedef svx_field *svx_field_argument;

typedef enum svx_role {
    SVX_AS_PARAMS,
    SVX_AS_IN,
    SVX_AS_STREAMED,
    SVX_AS_OUT,
    SVX_AS_INOUT
} svx_role;

enum { SVX_MAX_GROUPS = 8, SVX_MEASURED_NAMES = 12 };

typedef struct svx_argument_group {
    const char *names; /* as they were declared; NULL past the last group */
    svx_role role;
    svx_type type;
    size_t offset, count;               /* of its fields */
    size_t extents[SVX_MEASURED_NAMES]; /* the fields under each of the first names */
} svx_argument_group;

typedef struct svx_kernel {
    int layout; /* must stay first, so that every release can read it */
    const char *name;
    int reach;
    size_t argument_bytes;
    svx_argument_group groups[SVX_MAX_GROUPS];
    void (*cpu)(const svx_pass *pass, const void *arguments);
    /* Returns why the launch failed, or NULL. Is NULL itself if there was no nvcc. */
    const char *(*cuda)(const svx_pass *pass, const void *arguments);
} svx_kernel;

/* A field as the body sees it. The members' names make reading an output, or writing an input, fail
 * to compile. The types are chosen by what `type` is and not by its name, which may be a typedef.
 */
/* clang-format off */
#ifdef __cplusplus
template <svx_role role_, class T>
struct svx_bound {
    static constexpr svx_role role = role_;
    const T *input;
};
template <class T>
struct svx_bound<SVX_AS_OUT, T> {
    T *output;
};
template <class T>
struct svx_bound<SVX_AS_INOUT, T> {
    static constexpr svx_role role = SVX_AS_INOUT;
    union { const T *input; T *output; };
};
#define SVX_BOUND_TYPE(role, type) svx_bound<role, type>
/* Like its twin in C, this does not evaluate `field`, which may be `*next++`. */
template <class Bound>
Bound svx_as_value(Bound);
#define SVX_HAS_ROLE(field, which) (decltype(svx_as_value(field))::role == (which))
#else
#define SVX_BOUND_TYPES(type)                                                                      \
    typedef struct { const type *input; } SVX_AS_IN_##type;                                        \
    typedef struct { const type *input; } SVX_AS_STREAMED_##type;                                  \
    typedef struct { type *output; } SVX_AS_OUT_##type;                                            \
    typedef union { const type *input; type *output; } SVX_AS_INOUT_##type;
SVX_BOUND_TYPES(float) SVX_BOUND_TYPES(double) SVX_BOUND_TYPES(int32_t) SVX_BOUND_TYPES(uint8_t)
#define SVX_BOUND_TYPE(role, type)                                                                 \
    __typeof__(*_Generic((type)0, float: (role##_float *)0, double: (role##_double *)0,            \
                         int32_t: (role##_int32_t *)0, uint8_t: (role##_uint8_t *)0))
#define SVX_HAS_ROLE(field, role)                                                                  \
    _Generic((field), role##_float: true, role##_double: true, role##_int32_t: true,               \
             role##_uint8_t: true, default: false)
#endif

/* A field that the kernel also writes must not be read as if it were constant. */
#ifdef __CUDA_ARCH__
#define SVX_LOAD(field, row)                                                                       \
    (SVX_HAS_ROLE(field, SVX_AS_INOUT) ? (field).input[row] : SVX_READ((field).input + (row)))
#else
#define SVX_LOAD(field, row) ((field).input[row])
#endif

/* `chosen ? one : other`, where both may be loads. A GPU skips the load that it does not need. A CPU
 * would mispredict that branch, so it loads both. */
#ifdef __cplusplus
#define SVX_EITHER(chosen, one, other) ((chosen) ? (one) : (other))
#else
#define SVX_EITHER(chosen, one, other) SVX_EITHER_AT(__COUNTER__, chosen, one, other)
#define SVX_EITHER_AT(...) SVX_EITHER_NUMBERED(__VA_ARGS__)
#define SVX_EITHER_NUMBERED(n, chosen, one, other)                                                 \
    __extension__({                                                                                \
        __auto_type svx_one_##n = (one);                                                           \
        __auto_type svx_other_##n = (other);                                                       \
        (chosen) ? svx_one_##n : svx_other_##n;                                                    \
    })
#endif

#define SVX_EACH(use, name, ...)                                                                   \
    SVX_NINTH(__VA_ARGS__, SVX_EACH_8, SVX_EACH_7, SVX_EACH_6, SVX_EACH_5, SVX_EACH_4, SVX_EACH_3, \
              SVX_EACH_2, SVX_EACH_1, ~)(use, name, __VA_ARGS__)
#define SVX_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define SVX_EACH_1(use, name, group) SVX_ONE(use, name, 1, group)
#define SVX_EACH_2(use, name, group, ...) SVX_ONE(use, name, 2, group) SVX_EACH_1(use, name, __VA_ARGS__)
#define SVX_EACH_3(use, name, group, ...) SVX_ONE(use, name, 3, group) SVX_EACH_2(use, name, __VA_ARGS__)
#define SVX_EACH_4(use, name, group, ...) SVX_ONE(use, name, 4, group) SVX_EACH_3(use, name, __VA_ARGS__)
#define SVX_EACH_5(use, name, group, ...) SVX_ONE(use, name, 5, group) SVX_EACH_4(use, name, __VA_ARGS__)
#define SVX_EACH_6(use, name, group, ...) SVX_ONE(use, name, 6, group) SVX_EACH_5(use, name, __VA_ARGS__)
#define SVX_EACH_7(use, name, group, ...) SVX_ONE(use, name, 7, group) SVX_EACH_6(use, name, __VA_ARGS__)
#define SVX_EACH_8(use, name, group, ...) SVX_ONE(use, name, 8, group) SVX_EACH_7(use, name, __VA_ARGS__)
#define SVX_ONE(use, name, number, group) SVX_APPLY(use, name, svx_group_##number, SVX_OPEN group)
#define SVX_OPEN(...) __VA_ARGS__
#define SVX_APPLY(...) SVX_APPLY_TO(__VA_ARGS__)
#define SVX_APPLY_TO(use, name, label, kind, ...) use##_##kind(name, label, __VA_ARGS__)

#define SVX_GIVEN_svx_fields(name, label, role, type, ...) svx_field_argument __VA_ARGS__;
#define SVX_GIVEN_svx_params(name, label, ...) __VA_ARGS__;

#define SVX_BOUND_svx_fields(name, label, role, type, ...) SVX_BOUND_TYPE(role, type) __VA_ARGS__;
#define SVX_BOUND_svx_params(name, label, ...) __VA_ARGS__;

#define SVX_GROUPED_svx_fields(name, label, role, type, ...) struct { svx_field_argument __VA_ARGS__; } label;
#define SVX_GROUPED_svx_params(name, label, ...) __VA_ARGS__;

#define SVX_GROUP_svx_fields(name, label, role, type, ...)                                                \
    {#__VA_ARGS__, role,                                                                           \
     _Generic((type)0, float: SVX_F32, double: SVX_F64, int32_t: SVX_I32, uint8_t: SVX_U8),        \
     offsetof(svx_##name##_grouped, label), SVX_COUNT(__VA_ARGS__),                                \
     {SVX_EXTENTS(__VA_ARGS__, _, _, _, _, _, _, _, _, _, _, _, _)}},
#define SVX_GROUP_svx_params(name, label, ...) {.names = #__VA_ARGS__, .role = SVX_AS_PARAMS},
#define SVX_COUNT(...) sizeof(struct { char __VA_ARGS__; })
#define SVX_EXTENTS(a, b, c, d, e, f, g, h, i, j, k, l, ...)                                       \
    SVX_COUNT(a), SVX_COUNT(b), SVX_COUNT(c), SVX_COUNT(d), SVX_COUNT(e), SVX_COUNT(f),            \
    SVX_COUNT(g), SVX_COUNT(h), SVX_COUNT(i), SVX_COUNT(j), SVX_COUNT(k), SVX_COUNT(l)

/* What the GPU's launch needs to know: the number of fields, and whether any is updated. */
#define SVX_FIELDS_svx_fields(name, label, ...) + sizeof(svx_##name##_grouped::label) / sizeof(void *)
#define SVX_FIELDS_svx_params(...)
#define SVX_UPDATES_svx_fields(name, label, role, ...) || role == SVX_AS_INOUT
#define SVX_UPDATES_svx_params(...)

/* The arguments of a run, and their text, in which the library looks for forgotten parameters. */
#define SVX_SPELL(...) #__VA_ARGS__
#ifdef __cplusplus
template <class T>
const T *svx_address_of(const T &temporary) { return &temporary; }
#define SVX_CALL(function, target, name, totals, ...)                                              \
    function(target, &svx_##name##_kernel, svx_address_of(svx_##name##_given{__VA_ARGS__}),        \
             SVX_SPELL(__VA_ARGS__), totals)
#else
/* A whole array is given without braces, as the first of the fields that it stands for. */
#define SVX_CALL(function, target, name, totals, ...)                                              \
    __extension__({                                                                                \
        SVX_PRAGMA(GCC diagnostic push) SVX_PRAGMA(GCC diagnostic ignored "-Wmissing-braces")      \
        svx_status svx_called = function(target, &svx_##name##_kernel,                             \
            &(svx_##name##_given){__VA_ARGS__}, SVX_SPELL(__VA_ARGS__), totals);                   \
        SVX_PRAGMA(GCC diagnostic pop)                                                             \
        svx_called;                                                                                \
    })
#endif
/* clang-format on */

#endif
