#include <sparvox/segments.h>

#include <sparvox/scan.h>

#include "core/types.h"
#include "kernels/containers/segments/layout_kernels.h"
#include "kernels/containers/segments/strips.h"

static svx_status describe(svx_context *ctx, size_t rows, const svx_layout *layout,
                           svx_segments_view *view)
{
    svx_layout chosen = layout ? *layout : (svx_layout){SVX_COLUMN_MAJOR, SVX_STRIP_ROWS};
    SVX_REQUIRE(ctx, chosen.order == SVX_COLUMN_MAJOR || chosen.order == SVX_ROW_MAJOR,
                "segments are SVX_COLUMN_MAJOR or SVX_ROW_MAJOR");
    SVX_REQUIRE(ctx, svx_popcount(chosen.strip_rows) == 1 && chosen.strip_rows <= SVX_STRIP_ROWS,
                "a strip has 1, 2, 4, 8, 16 or 32 rows, not %u", chosen.strip_rows);
    if (rows > UINT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT, "32-bit indices cannot number %zu rows", rows);
    *view = (svx_segments_view){.rows = rows,
                                .strip_shift = (uint32_t)svx_lowest_bit(chosen.strip_rows),
                                .order = chosen.order};
    return SVX_OK;
}

static svx_status lay_out(svx_arena *memory, const uint32_t *lengths, svx_segments *segments)
{
    svx_context *ctx = memory->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_segments_view *view = &segments->view;
    size_t count = svx_segments_strips(*view);
    svx_strip *strips = SVX_NEW_ZEROS(memory, svx_strip, count);
    uint8_t *ranks = SVX_NEW(memory, uint8_t, view->rows);
    SVX_TRY(memory->status);
    uint32_t *sizes = SVX_NEW(&scratch, uint32_t, count);
    uint64_t *starts = SVX_NEW(&scratch, uint64_t, count + 2);
    SVX_TRY(scratch.status);
    /* The summary follows the last start, which is the total, so that one copy fetches both. */
    svx_strip_summary *summary = (svx_strip_summary *)(starts + count + 1);
    struct {
        uint64_t slots;
        svx_strip_summary summary;
    } found;

    svx_fill(ctx, summary, 0, sizeof *summary);
    SVX_LAUNCH(ctx, rank_rows, view->rows, lengths, view->rows, view->strip_shift, ranks, strips,
               summary);
    SVX_LAUNCH(ctx, size_strips, count, strips, sizes, summary);
    SVX_TRY(svx_scan_offsets(ctx, count, sizes, starts));
    SVX_TRY(svx_copy(ctx, &found, starts + count, sizeof found));
    if (found.summary.overlong_row)
        return svx_fail(ctx, SVX_ERR_LIMIT, "a row has %u entries; the limit is %d",
                        found.summary.overlong_row, SVX_MAX_ROW_LENGTH);

    segments->long_count = found.summary.long_strips;
    segments->long_strips = SVX_NEW(memory, uint32_t, segments->long_count);
    SVX_TRY(memory->status);
    SVX_LAUNCH(ctx, place_strips, count, starts, strips, summary, segments->long_strips);
    view->strips = strips;
    view->ranks = ranks;
    segments->slots = found.slots;
    return svx_synchronize(ctx);
}

svx_status svx_segments_create(svx_context *ctx, size_t rows, const uint32_t *lengths,
                               const svx_layout *layout, svx_segments **out)
{
    *out = NULL;
    SVX_REQUIRE(ctx, rows == 0 || lengths, "the lengths of %zu rows are NULL", rows);
    SVX_SCRATCH(memory, ctx);
    svx_segments *segments = SVX_NEW_HOST(&memory, svx_segments, 1);
    SVX_TRY(memory.status);
    SVX_TRY(describe(ctx, rows, layout, &segments->view));
    SVX_TRY(lay_out(&memory, lengths, segments));
    segments->memory = svx_arena_keep(&memory);
    *out = segments;
    return SVX_OK;
}

void svx_segments_destroy(svx_segments *segments)
{
    if (segments) svx_arena_release(&segments->memory);
}

size_t svx_segments_slots(const svx_segments *segments)
{
    return segments->slots;
}

svx_segments_view svx_segments_get_view(const svx_segments *segments)
{
    return segments->view;
}

svx_status svx_segments_pack(const svx_segments *segments, svx_type type, const uint64_t *offsets,
                             const void *items, const void *padding, void *out)
{
    svx_context *ctx = segments->memory.ctx;
    svx_segments_view view = segments->view;
    size_t bytes = svx_type_bytes(type);
    SVX_REQUIRE(ctx, bytes >= 4, "segments take 32- and 64-bit integers and floats");
    SVX_REQUIRE(ctx, offsets && padding && (segments->slots == 0 || (items && out)),
                "an argument of svx_segments_pack is NULL");
    SVX_SCRATCH(scratch, ctx);
    uint32_t *misfit = SVX_NEW_ZEROS(&scratch, uint32_t, 1), found = 0;
    SVX_TRY(scratch.status);

    SVX_LAUNCH(ctx, pack_rows, svx_segments_strips(view) << view.strip_shift, view, offsets, bytes,
               items, svx_bits_load(bytes, padding, 0), out, misfit);
    SVX_TRY(svx_copy(ctx, &found, misfit, sizeof found));
    SVX_REQUIRE(ctx, !found, "the items of row %u do not fit its slots", found - 1);
    return SVX_OK;
}

svx_status svx_segments_reduce(const svx_segments *segments, svx_operator op, svx_type type,
                               const void *values, void *out)
{
    svx_context *ctx = segments->memory.ctx;
    SVX_REQUIRE(
        ctx, op == SVX_SUM || op == SVX_MIN || op == SVX_MAX,
        "segments take SVX_SUM, SVX_MIN or SVX_MAX; sparvox/segments.cuh takes any operator");
    SVX_REQUIRE(ctx, svx_type_bytes(type) >= 4, "segments take 32- and 64-bit integers and floats");
    SVX_REQUIRE(ctx, (segments->slots == 0 || values) && (segments->view.rows == 0 || out),
                "an argument of svx_segments_reduce is NULL");
    SVX_TWIN(ctx, svx_reduce_segments)(segments, op, type, values, out);
    return SVX_OK;
}
