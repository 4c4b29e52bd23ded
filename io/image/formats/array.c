#include "io/image/formats/array.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool svx_is_spatial(char name)
{
    return name == 'z' || name == 'y' || name == 'x';
}

char svx_axis_letter(const char *name, size_t length)
{
    static const char *const spellings[] = {
        " z zdim dimz nz numz zaxis zs zc zcoord zsize sizez zspace ",
        " y ydim dimy ny numy yaxis ys yc ycoord ysize sizey yspace height ",
        " x xdim dimx nx numx xaxis xs xc xcoord xsize sizex xspace width ",
        " c channel channels band bands rgb ", " t time "};
    char letter = 0;
    for (size_t begin = 0, end = 0; begin < length; begin = ++end) {
        char word[16] = " ";
        for (; end < length && isalpha((unsigned char)name[end]); end++)
            if (end - begin + 3 < sizeof word)
                word[end - begin + 1] = (char)tolower((unsigned char)name[end]);
        word[strlen(word)] = ' ';
        for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
            if (!svx_is_spatial(letter) && strstr(spellings[i], word)) letter = spellings[i][1];
    }
    return letter;
}

void svx_array_reverse(svx_array *array, int64_t channels)
{
    svx_array given = *array;
    for (int axis = 0; axis < given.rank; axis++) {
        array->extents[axis] = given.extents[given.rank - 1 - axis];
        array->names[axis] = given.names[given.rank - 1 - axis];
    }
    if (channels == 0) return;
    array->extents[array->rank] = channels;
    array->names[array->rank++] = 'c';
}

svx_status svx_name_axes(const svx_indexer *in, const char names[3], const char *named_by)
{
    static const char letters[] = "zyx";
    int *axis_at = in->layout->axis_at;
    unsigned taken = 0;
    for (int i = 0; i < 3; i++) {
        if (!svx_is_spatial(names[i])) continue;
        axis_at[i] = (int)(strchr(letters, names[i]) - letters);
        if (taken >> axis_at[i] & 1)
            return svx_refuse(in, "calls two of its axes %c; save it with other names", names[i]);
        taken |= 1U << axis_at[i];
    }
    bool has_names = taken != 0;
    for (int i = 0; i < 3; i++) {
        if (svx_is_spatial(names[i])) continue;
        axis_at[i] = __builtin_ctz(~taken);
        taken |= 1U << axis_at[i];
    }
    if (!has_names || !named_by) return SVX_OK;
    in->layout->axes = (svx_words){""};
    svx_words_add(&in->layout->axes, "stored as %c, %c, %c, according to %s", letters[axis_at[0]],
                  letters[axis_at[1]], letters[axis_at[2]], named_by);
    return SVX_OK;
}

/* Leaves out the channels, and then axes of length 1 until three remain: first the last one and
 * then from the front. Those that the file calls z, y or x stay. */
static int squeeze(const svx_array *a, int channel, int kept[SVX_MOST_AXES])
{
    int count = 0;
    for (int axis = 0; axis < a->rank; axis++)
        if (axis != channel && (a->names[axis] != 't' || a->extents[axis] != 1))
            kept[count++] = axis;
    int spare = count - 3, left = 0;
    for (int turn = 0; turn < count && spare > 0; turn++) {
        int *axis = &kept[(turn + count - 1) % count];
        if (a->extents[*axis] != 1 || svx_is_spatial(a->names[*axis])) continue;
        *axis = -1;
        spare--;
    }
    for (int i = 0; i < count; i++)
        if (kept[i] >= 0) kept[left++] = kept[i];
    return left;
}

static svx_status find_axes(const svx_indexer *in, const svx_array *a, svx_array_axes *axes)
{
    const char *named = memchr(a->names, 'c', (size_t)a->rank);
    *axes = (svx_array_axes){{-1, -1, -1}, named ? (int)(named - a->names) : -1};
    int kept[SVX_MOST_AXES], count = squeeze(a, axes->channel, kept), short_axes = 0;
    for (int i = 0; i < count && count > 3; i++) {
        if (a->names[kept[i]] == 't')
            return svx_refuse(in, "holds several time points; save one volume alone");
        if (named || a->names[kept[i]] || a->extents[kept[i]] > SVX_MOST_CHANNELS) continue;
        axes->channel = kept[i];
        short_axes++;
    }
    if (count < 2 || count > 4 || (count == 4 && short_axes != 1))
        return svx_refuse(in,
                          "holds an array of shape (%s), which is not one volume with at most one "
                          "short axis of channels; save the volume alone, as (z, y, x)",
                          svx_extents_in_words(a->rank, a->extents).text);
    for (int axis = SVX_X; count-- > 0;)
        if (kept[count] != axes->channel) axes->space[axis--] = kept[count];
    return SVX_OK;
}

svx_status svx_interpret_array(const svx_indexer *in, const svx_array *array, svx_array_axes *axes)
{
    svx_image_layout *layout = in->layout;
    svx_array_axes found;
    SVX_TRY(find_axes(in, array, &found));
    *axes = found;
    char names[3] = {0};
    for (int stored = 0; stored < 3; stored++) {
        int listed = array->is_first_fastest ? 2 - stored : stored;
        int axis = axes->space[stored] = found.space[listed];
        layout->shape[stored] = axis < 0 ? 1 : array->extents[axis];
        if (axis >= 0) names[stored] = array->names[axis];
        if (array->is_first_fastest) names[stored] = "zyx"[listed];
    }
    SVX_TRY(svx_name_axes(in, names, array->named_by));
    SVX_TRY(svx_check_shape(in, layout->shape));
    int64_t channels = axes->channel < 0 ? 1 : array->extents[axes->channel];
    bool is_rgb = (channels == 3 || channels == 4) && layout->type.bits == 8;
    for (int axis = 0; axis < array->rank; axis++) /* a pixel's channels must lie side by side */
        if (array->is_first_fastest ? axis < axes->channel : axis > axes->channel)
            is_rgb &= array->extents[axis] == 1;
    if (in->options->colours) return svx_choose_colours(in, is_rgb);
    if (is_rgb && !in->options->has_channel)
        return svx_refuse(in,
                          "has %d channels; give the phases as colours R,G,B, or choose one with "
                          "`channel`, from 0 to %d",
                          (int)channels, (int)channels - 1);
    return svx_choose_channel(in, channels);
}

bool svx_add_candidate(const svx_indexer *in, svx_candidates *candidates, const char *name,
                       const svx_array *array)
{
    const char *asked = in->options->dataset;
    bool is_volume = array->rank > 2, is_first = candidates->counts[is_volume]++ == 0;
    svx_words_add(&candidates->lists[is_volume], "%s%s (%s)", is_first ? "" : ", ", name,
                  svx_extents_in_words(array->rank, array->extents).text);
    if (asked ? candidates->is_found || strcmp(name, asked) != 0 : !is_volume || !is_first)
        return false;
    candidates->is_found = true;
    snprintf(in->layout->dataset.name, sizeof in->layout->dataset.name, "%s", name);
    return true;
}

svx_status svx_check_candidates(const svx_indexer *in, const svx_candidates *candidates)
{
    const char *asked = in->options->dataset;
    size_t volumes = candidates->counts[1];
    const char *list = candidates->lists[volumes > 0].text;
    if (asked ? candidates->is_found : volumes == 1) return SVX_OK;
    if (!*list) return svx_refuse(in, "has no dataset of numbers with two or more axes");
    if (asked)
        return svx_refuse(in, "has no dataset %s; choose with `dataset` from %s", asked, list);
    if (volumes == 0)
        return svx_refuse(in, "holds no volume; for a flat image, choose with `dataset` from %s",
                          list);
    return svx_refuse(in, "holds %zu images; choose with `dataset` from %s", volumes, list);
}
