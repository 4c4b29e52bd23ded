/* An arena owns allocations and frees them together. Every object keeps one, and so does every
 * function that needs scratch space, which is what lets it return early with SVX_TRY. */
#ifndef SVX_CORE_ARENA_H
#define SVX_CORE_ARENA_H

#include <sparvox/core.h>

SVX_BEGIN_DECLS

typedef enum svx_memory {
    SVX_MEMORY_HOST,     /* cleared */
    SVX_MEMORY_BACKEND,  /* not cleared; aligned to 64 bytes; freed in stream order */
    SVX_MEMORY_PINNED,   /* not cleared; host memory that kernels can reach too */
    SVX_MEMORY_SHAREABLE /* not cleared; a GPU's memory that MPI can map into other processes */
} svx_memory;

typedef struct svx_arena {
    svx_context *ctx;
    struct svx_allocation *newest;
    svx_status status; /* the first failure, so that several allocations need one check */
} svx_arena;

svx_arena svx_arena_on(svx_context *ctx);
/* NULL only on failure, also when `count` is 0. After a failure, every later request fails. */
void *svx_arena_take(svx_arena *arena, svx_memory where, size_t count, size_t size);
/* Frees one allocation early. Accepts NULL. */
void svx_arena_drop(svx_arena *arena, const void *memory);
/* Hands one allocation to another arena. Accepts NULL. */
void svx_arena_move(svx_arena *from, svx_arena *to, const void *memory);
/* Hands all of them over. */
void svx_arena_absorb(svx_arena *to, svx_arena *from);
/* Takes over everything in `arena`, which is left empty: scratch space becomes an object's own. */
svx_arena svx_arena_keep(svx_arena *arena);
/* Frees everything and forgets any failure. The arena may lie inside one of its allocations. */
void svx_arena_release(svx_arena *arena);

#define SVX_NEW(arena, type, count)                                                                \
    ((type *)svx_arena_take(arena, SVX_MEMORY_BACKEND, count, sizeof(type)))
/* The same for an svx_type that is chosen at run time. */
#define SVX_NEW_VALUES(arena, type, count)                                                         \
    svx_arena_take(arena, SVX_MEMORY_BACKEND, count, svx_type_bytes(type))
#define SVX_NEW_HOST(arena, type, count)                                                           \
    ((type *)svx_arena_take(arena, SVX_MEMORY_HOST, count, sizeof(type)))
#define SVX_NEW_PINNED(arena, type, count)                                                         \
    ((type *)svx_arena_take(arena, SVX_MEMORY_PINNED, count, sizeof(type)))

/* Precedes a variable whose address goes to `release` however its scope is left. */
#define SVX_ON_RETURN(release) __attribute__((cleanup(release)))
#define SVX_SCRATCH(name, ctx) SVX_ON_RETURN(svx_arena_release) svx_arena name = svx_arena_on(ctx)

SVX_END_DECLS
#endif
