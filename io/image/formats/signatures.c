/* Tells a file's format by its content. One that is not read is refused by name, with a way out. */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/header.h"

typedef struct format {
    const char *name; /* follows "is" */
    struct {
        size_t at, length;
        const char *bytes;
    } signature;
    bool (*matches)(const svx_head *head); /* optional, besides any signature */

    const char *key; /* these two are of a format that is read */
    svx_index_fn *index;

    const char *way_out; /* these two are of one that is not */
    /* Optional: whether its samples begin at the options' `offset`, so that they can be read as
     * raw. */
    bool (*begins_at_offset)(const svx_indexer *in, const svx_head *head);
} format;

static bool has(const svx_head *head, const char *text)
{
    return memmem(head->bytes, head->count, text, strlen(text));
}

static bool is_vtk_xml(const svx_head *head)
{
    return has(head, "<VTKFile");
}

static bool is_text(const svx_head *head)
{
    size_t letters = 0;
    for (size_t i = 0; i < head->count; i++) {
        if (iscntrl(head->bytes[i]) && !isspace(head->bytes[i])) return false;
        letters += isalnum(head->bytes[i]) != 0;
    }
    return letters > head->count / 4 && (has(head, "\n") || has(head, " ") || has(head, ","));
}

/* Raw labels may happen to be the codes of digits and spaces, but would come in longer runs. */
static bool is_list_of_numbers(const svx_head *head)
{
    enum { MOST_DIGITS = 32, LEAST_NUMBERS = 8 };
    const char *text = (const char *)head->bytes;
    size_t numbers = 0;
    for (const char *c = text; c < text + head->count; numbers++) {
        c += strspn(c, " \t\r\n,;");
        size_t digits = strspn(c, "0123456789.eE+-");
        if ((digits == 0 && c < text + head->count) || digits > MOST_DIGITS) return false;
        c += digits;
    }
    return numbers >= LEAST_NUMBERS && !has(head, "\n\n\n") && !has(head, ",,");
}

static bool is_analyze(const svx_head *head)
{
    enum { HEADER_BYTES = 348 };
    return head->file_bytes <= HEADER_BYTES + 4 &&
           (svx_number_at(head->bytes, 4, false) == HEADER_BYTES ||
            svx_number_at(head->bytes, 4, true) == HEADER_BYTES);
}

/* Old scanners leave out the mark, and begin with a tag of group 8. Soon a UID of DICOM follows. */
static bool is_unmarked_dicom(const svx_head *head)
{
    return has(head, "1.2.840.10008.");
}

static bool is_netpbm(const svx_head *head)
{
    const uint8_t *bytes = head->bytes;
    return bytes[1] >= '1' && bytes[1] <= '6' && isspace(bytes[2]) &&
           (isdigit(bytes[3]) || bytes[3] == '#');
}

static bool is_web_page(const svx_head *head)
{
    return strcasestr((const char *)head->bytes, "<html");
}

static bool is_netcdf_3(const svx_head *head)
{
    return head->bytes[3] == 1 || head->bytes[3] == 2 || head->bytes[3] == 5;
}

static bool is_matlab(const svx_head *head)
{
    return memmem(head->bytes, 124, "MAT", 3);
}

static bool is_lif(const svx_head *head)
{
    return svx_number_at(head->bytes, 4, false) == 0x70 && head->bytes[13] == '<';
}

static bool is_wide_text(const svx_head *head)
{
    for (size_t i = 2; i + 1 < head->count; i += 2)
        if (head->bytes[i + 1] || !(isprint(head->bytes[i]) || isspace(head->bytes[i])))
            return false;
    return true;
}

static bool begins_nifti(const svx_indexer *in, const svx_head *head)
{
    enum { LEAST_OFFSET = 352 };
    uint32_t bits = (uint32_t)svx_number_at(head->bytes + 108, 4, head->bytes[0] == 0);
    float offset = 0;
    memcpy(&offset, &bits, sizeof offset);
    return (double)in->options->offset == fmax(offset, LEAST_OFFSET);
}

static bool begins_nifti_2(const svx_indexer *in, const svx_head *head)
{
    return svx_number_at(head->bytes + 168, 8, head->bytes[0] == 0) ==
           (uint64_t)in->options->offset;
}

static bool begins_netpbm(const svx_indexer *in, const svx_head *head)
{
    return head->bytes[1] == '5' && svx_fits_raw(in);
}

/* The last word of its first block counts the further blocks of the header. */
static bool begins_scanco(const svx_indexer *in, const svx_head *head)
{
    return 512 * (svx_number_at(head->bytes + 508, 4, false) + 1) == (uint64_t)in->options->offset;
}

/* The pixels follow their length. */
static bool begins_dicom(const svx_indexer *in, const svx_head *head)
{
    uint64_t offset = (uint64_t)in->options->offset;
    uint8_t length[4];
    return offset > 4 && svx_read_fully(in->descriptor, offset - 4, 4, length) &&
           svx_number_at(length, 4, false) == head->file_bytes - offset;
}

/* The header gives each variable's length and then its place, in 4 or 8 bytes each. */
static bool begins_netcdf(const svx_indexer *in, const svx_head *head)
{
    uint64_t offset = (uint64_t)in->options->offset;
    size_t length = head->bytes[3] == 5 ? 8 : 4, place = head->bytes[3] == 1 ? 4 : 8;
    for (const uint8_t *c = head->bytes; c + length + place <= head->bytes + head->count; c += 4)
        if (svx_number_at(c + length, place, true) == offset &&
            svx_number_at(c, length, true) >= head->file_bytes - offset)
            return true;
    return false;
}

#define AT(at, bytes)                                                                              \
    {                                                                                              \
        at, sizeof(bytes) - 1, bytes                                                               \
    }
#define READ(name, function) .key = (name), .index = (function)
#define PYTHON(modules, array)                                                                     \
    "convert it in Python: import numpy" modules "; numpy.save('image.npy', " array ")"
#define NIBABEL PYTHON(", nibabel", "numpy.asarray(nibabel.load(FILE).dataobj).T")
#define FIJI(opening) "convert it in Fiji: " opening ", then File > Save As > Tiff"
#define SEQUENCE FIJI("File > Import > Image Sequence")
#define BIO_FORMATS FIJI("File > Import > Bio-Formats")
#define LOSSY                                                                                      \
    "its compression has changed the values, so use the original if there is one, or " FIJI(       \
        "File > Open or File > Import > Image Sequence")
#define UNPACK(command) "unpack it first, as with " command

enum { HDF5, GZIP, NUMBERS };

/* The first that matches counts. */
// clang-format off
static const format formats[] = {
    [HDF5] = {"an HDF5 file", AT(0, "\x89HDF\r\n\x1a\n"), READ("hdf5", svx_index_hdf5)},
    [GZIP] = {"a gzip file", AT(0, "\x1f\x8b\x08"), .way_out = UNPACK("gunzip")},
    [NUMBERS] = {"a text file of numbers", .matches = is_list_of_numbers,
     .way_out = PYTHON("", "numpy.loadtxt(FILE).reshape(Z, Y, X)") " (for CSV, add delimiter=',')"},
    {"a TIFF file", AT(0, "II*\0"), READ("tiff", svx_index_tiff)},
    {"a TIFF file", AT(0, "MM\0*"), READ("tiff", svx_index_tiff)},
    {"a TIFF file", AT(0, "II+\0"), READ("tiff", svx_index_tiff)},
    {"a TIFF file", AT(0, "MM\0+"), READ("tiff", svx_index_tiff)},
    {"a NumPy file", AT(0, "\x93NUMPY"), READ("npy", svx_index_npy)},
    {"a NRRD file", AT(0, "NRRD000"), READ("nrrd", svx_index_nrrd)},
    {"a NRRD file", AT(0, SVX_UTF_8_MARK "NRRD000"), READ("nrrd", svx_index_nrrd)},
    {"an Avizo file", AT(0, "# AmiraMesh"), READ("avizo", svx_index_avizo)},
    {"an Avizo file", AT(0, "# Avizo"), READ("avizo", svx_index_avizo)},
    {"a legacy VTK file", AT(0, "# vtk DataFile"), READ("vtk", svx_index_vtk)},
    {"a legacy VTK file", AT(0, SVX_UTF_8_MARK "# vtk DataFile"), READ("vtk", svx_index_vtk)},
    {"a MATLAB file", AT(124, "\0\1IM"), is_matlab, READ("matlab", svx_index_matlab)},
    {"a MATLAB file", AT(124, "\1\0MI"), is_matlab, READ("matlab", svx_index_matlab)},
    {"a PNG file", AT(0, "\x89PNG\r\n\x1a\n"), READ("png", svx_index_png)},
    {"a BMP file", AT(0, "BM"), svx_is_bmp, READ("bmp", svx_index_bmp)},
    {"an MRC file", .matches = svx_is_mrc, READ("mrc", svx_index_mrc)},
    {"a MetaImage file", .matches = svx_is_metaimage, READ("metaimage", svx_index_metaimage)},

    {"a NIfTI file", AT(344, "n+1\0"), .way_out = NIBABEL, .begins_at_offset = begins_nifti},
    {"a NIfTI-2 file", AT(4, "n+2\0"), .way_out = NIBABEL, .begins_at_offset = begins_nifti_2},
    {"the header of a NIfTI or Analyze image", .matches = is_analyze, .way_out = NIBABEL},
    {"the header of a NIfTI-2 image", AT(4, "ni2\0"), .way_out = NIBABEL},
    {"a DICOM file", AT(128, "DICM"), .way_out = SEQUENCE, .begins_at_offset = begins_dicom},
    {"a DICOM file", AT(0, "\x08\0"), is_unmarked_dicom, .way_out = SEQUENCE,
     .begins_at_offset = begins_dicom},
    {"a NetCDF-3 file", AT(0, "CDF"), is_netcdf_3, .begins_at_offset = begins_netcdf,
     .way_out = "convert it to NetCDF-4 with nccopy -k nc4 FILE image.nc, or in Python: import "
                "xarray; xarray.open_dataset(FILE).to_netcdf('image.nc', format='NETCDF4')"},
    {"an XML VTK file", .matches = is_vtk_xml,
     .way_out = "convert it in ParaView: File > Save Data > Legacy VTK, or in Python: import "
                "pyvista; pyvista.read(FILE).save('image.vtk')"},
    {"a JPEG file", AT(0, "\xff\xd8\xff"), .way_out = LOSSY},
    {"a JPEG 2000 file", AT(4, "jP  \r\n"), .way_out = BIO_FORMATS},
    {"a WebP file", AT(8, "WEBPVP8"), .way_out = BIO_FORMATS},
    {"a GIF file", AT(0, "GIF8"), .way_out = FIJI("File > Open")},
    {"a PGM, PBM or PPM file", AT(0, "P"), is_netpbm, .way_out = SEQUENCE,
     .begins_at_offset = begins_netpbm},
    {"an AVI film", AT(8, "AVI LIST"), .way_out = FIJI("File > Import > AVI")},
    {"a FITS file", AT(0, "SIMPLE  ="), .way_out = FIJI("File > Open")},
    {"an HDF4 file", AT(0, "\x0e\x03\x13\x01"), .way_out = "convert it with h4toh5"},
    {"a Zeiss CZI file", AT(0, "ZISRAWFILE"), .way_out = BIO_FORMATS},
    {"a Nikon ND2 file", AT(0, "\xda\xce\xbe\x0a"), .way_out = BIO_FORMATS},
    {"a Leica LIF file", AT(8, "*"), is_lif, .way_out = BIO_FORMATS},
    {"a Scanco ISQ file", AT(0, "CTDATA-HEADER"), .begins_at_offset = begins_scanco,
     .way_out = PYTHON(", itk", "itk.imread(FILE)") " (with itk-ioscanco)"},
    {"a Zeiss TXM or another OLE file", AT(0, "\xd0\xcf\x11\xe0"),
     .way_out = PYTHON(", dxchange", "dxchange.read_txm(FILE)[0]")},
    {"a zip or .npz archive", AT(0, "PK\3\4"), .way_out = UNPACK("unzip")},
    {"a tar archive", AT(257, "ustar"), .way_out = UNPACK("tar xf")},
    {"a 7z archive", AT(0, "7z\xbc\xaf\x27\x1c"), .way_out = UNPACK("7z x")},
    {"a RAR archive", AT(0, "Rar!\x1a\x07"), .way_out = UNPACK("unrar x")},
    {"a bzip2 file", AT(4, "1AY&SY"), .way_out = UNPACK("bunzip2")},
    {"an xz file", AT(0, "\xfd" "7zXZ\0"), .way_out = UNPACK("unxz")},
    {"a Zstandard file", AT(0, "\x28\xb5\x2f\xfd"), .way_out = UNPACK("unzstd")},
    {"a Git LFS pointer", AT(0, "version https://git-lfs"),
     .way_out = "fetch the image itself with git lfs pull"},
    {"a web page", .matches = is_web_page, .way_out = "download the image itself"},
    {"a text file in UTF-16", AT(0, "\xff\xfe"), is_wide_text,
     .way_out = "if it is a header, save it in UTF-8; if it lists the voxels' values, "
                PYTHON("", "numpy.loadtxt(FILE, encoding='utf-16').reshape(Z, Y, X)")},
    {"a text file", .matches = is_text,
     .way_out = "if it lists the voxels' values, " PYTHON("", "numpy.loadtxt(FILE, skiprows=LINES).reshape(Z, Y, X)")}};
// clang-format on

static svx_head read_head(const svx_indexer *in, uint64_t at)
{
    svx_head head = {.file_bytes = in->file_bytes};
    ssize_t got = pread(in->descriptor, head.bytes, sizeof head.bytes - 1, (off_t)at);
    head.count = got > 0 ? (size_t)got : 0;
    return head;
}

static bool is_of(const format *f, const svx_head *head)
{
    size_t at = f->signature.at, length = f->signature.length;
    return at + length <= head->count &&
           (length == 0 || memcmp(head->bytes + at, f->signature.bytes, length) == 0) &&
           (!f->matches || f->matches(head));
}

static const format *look_up(const svx_head *head)
{
    for (const format *f = formats; f < formats + sizeof formats / sizeof *f; f++)
        if (is_of(f, head)) return f;
    return NULL;
}

/* HDF5's signature may follow a header of 512, 1024, ... bytes, as in MATLAB's v7.3 files. */
static const format *recognise(const svx_indexer *in, svx_head *head)
{
    *head = read_head(in, 0);
    const format *found = look_up(head);
    for (uint64_t at = 512; at < in->file_bytes && !(found && found->index); at *= 2) {
        svx_head later = read_head(in, at);
        if (is_of(&formats[HDF5], &later)) return &formats[HDF5];
    }
    return found;
}

static svx_status refuse_format(const svx_indexer *in, const format *f)
{
    return svx_refuse(in, "is %s, which is not read; %s", f->name, f->way_out);
}

/* Raw samples are the only thing that is read from inside a gzip file. */
static svx_status index_gzip(const svx_indexer *in)
{
    SVX_SCRATCH(scratch, in->arena->ctx);
    SVX_ON_RETURN(svx_stream_close) svx_stream *stream = svx_stream_on(&scratch);
    SVX_TRY(scratch.status);
    svx_head head = {.file_bytes = UINT64_MAX};
    svx_stream_turn_to(stream, in->path, (svx_source){.encoding = SVX_DEFLATED});
    head.count = svx_stream_read(stream, 0, sizeof head.bytes - 1, head.bytes);
    if (svx_stream_fault(stream) && svx_fits_raw(in)) return svx_index_raw(in, SVX_PLAIN);
    const format *f = look_up(&head);
    bool is_raw =
        !f || f->matches == is_text || (f->begins_at_offset && f->begins_at_offset(in, &head));
    if (is_raw && svx_asks_for_raw(in->options)) return svx_index_raw(in, SVX_DEFLATED);
    if (f)
        return svx_refuse(in, "is %s, packed with gzip; %s", f->name,
                          f->index ? formats[GZIP].way_out : f->way_out);
    return svx_refuse(in, "is a gzip file; if it holds raw samples, describe them with `shape` "
                          "(z, y, x) and `dtype`");
}

/* With no offset and the right length, the file has no room for a header, so a short signature is a
 * coincidence. */
static bool may_be_raw(const svx_indexer *in, const format *f, const svx_head *head)
{
    uint64_t offset = (uint64_t)in->options->offset;
    if (f == &formats[NUMBERS]) return false;
    if (offset > 0 && f->begins_at_offset) return f->begins_at_offset(in, head);
    return svx_fits_raw(in) && (offset == 0 || f->matches == is_text);
}

static svx_status index_as_raw(const svx_indexer *in, const format *f, const svx_head *head)
{
    if (f && f->index)
        return svx_refuse(in,
                          "is %s, which describes itself; `shape`, `dtype`, `offset` and "
                          "`big_endian` are for raw files",
                          f->name);
    if (f && !may_be_raw(in, f, head)) return refuse_format(in, f);
    svx_head samples = read_head(in, (uint64_t)in->options->offset);
    if (is_list_of_numbers(&samples)) return refuse_format(in, &formats[NUMBERS]);
    return svx_index_raw(in, SVX_PLAIN);
}

static svx_status index_as(const svx_indexer *in, const format *f)
{
    if (!f->index) return refuse_format(in, f);
    snprintf(in->layout->format, sizeof in->layout->format, "%s", f->key);
    return f->index(in);
}

svx_status svx_index_file(const svx_indexer *in)
{
    svx_head head;
    const format *f = recognise(in, &head);
    if (f == &formats[GZIP]) return index_gzip(in);
    if (svx_asks_for_raw(in->options)) return index_as_raw(in, f, &head);
    if (f) return index_as(in, f);
    return svx_refuse(in,
                      "is not a TIFF file, nor of another known format; if its %" PRIu64 " bytes "
                      "are raw samples, describe them with `shape` (z, y, x) and `dtype`",
                      in->file_bytes);
}

svx_status svx_index_slice(const svx_indexer *in, svx_tiff_place *place)
{
    svx_head head = read_head(in, 0);
    const format *f = look_up(&head);
    if (!f) return svx_refuse(in, "is not a TIFF, PNG or BMP file; copy or save it again");
    if (f->index == svx_index_tiff) {
        strcpy(in->layout->format, "tiff");
        return svx_index_tiff_slice(in, place);
    }
    if (!f->index || f->index == svx_index_png || f->index == svx_index_bmp) return index_as(in, f);
    return svx_refuse(in, "is %s, whatever its name; a slice must be TIFF, PNG or BMP", f->name);
}

svx_status svx_check_data_file(const svx_indexer *in, svx_encoding *encoding)
{
    svx_head head;
    const format *f = recognise(in, &head);
    if (f == &formats[GZIP]) *encoding = SVX_DEFLATED;
    if (!f || f == &formats[GZIP] || f->matches == is_text) return SVX_OK;
    return f->index ? svx_refuse(in, "is %s, not raw samples; give that file itself", f->name)
                    : refuse_format(in, f);
}

svx_status svx_refuse_folder(const svx_indexer *in, const char *file)
{
    static const char *const marks[] = {".zarray", ".zgroup", "zarr.json", "attributes.json"};
    char path[PATH_MAX];
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        snprintf(path, sizeof path, "%s/%s", in->path, marks[i]);
        if (access(path, F_OK) == 0)
            return svx_refuse(in, "is a Zarr or N5 store, which is not read; %s",
                              PYTHON(", zarr", "zarr.open(ARRAY, mode='r')[...]"));
    }
    snprintf(path, sizeof path, "%s/%s", in->path, file ? file : "");
    svx_indexer inner = {in->arena, path, in->options, .layout = in->layout};
    svx_words rest = {"save the slices in one of these formats or, if they are raw, list them in a "
                      "MetaImage header"};
    if (file && svx_indexer_open(&inner) == SVX_OK) {
        svx_head head;
        const format *f = recognise(&inner, &head);
        close(inner.descriptor);
        if (f)
            snprintf(rest.text, sizeof rest.text, "%s in it is %s; %s", file, f->name,
                     f->index ? "give that file itself" : f->way_out);
    }
    return svx_refuse(in, "is a folder with no .tif, .png or .bmp files; %s", rest.text);
}
