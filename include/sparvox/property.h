/* sparvox/property.h: the properties of a sample, such as tortuosity, described as data. The
 * command and the Python package work from these descriptions alone, and so can any front end. */
#ifndef SVX_PROPERTY_H
#define SVX_PROPERTY_H

#include <sparvox/grid.h>
#include <sparvox/matrix.h>
#include <sparvox/profile.h>
#include <sparvox/sample.h>

SVX_BEGIN_DECLS

enum { SVX_MAX_COLUMNS = 24 };

/** A column's traits. */
enum {
    SVX_COLUMN_COUNT = 1,       /**< A whole number. */
    SVX_COLUMN_ROUGH = 2,       /**< Only its first digit means anything. */
    SVX_COLUMN_PER_LENGTH = 4,  /**< Its unit is 1 / the unit of the grid's spacing. */
    SVX_COLUMN_IN_METRES = 8,   /**< The first column in a physical unit; NaN without one. */
    SVX_COLUMN_RESTATED = 16,   /**< The column before it in another unit. */
    SVX_COLUMN_NO_AXIS = 32,    /**< The same along all axes. */
    SVX_COLUMN_MAIN = 64,       /**< It belongs in summaries, statistics and plots. */
    SVX_COLUMN_POROUS = 128,    /**< It says nothing new unless some phase is partly solid. */
    SVX_COLUMN_APPENDED = 256,  /**< Last in a CSV file, so that older columns keep their places. */
    SVX_COLUMN_FRACTION = 512,  /**< The volume fraction, against which the others are plotted. */
    SVX_COLUMN_UNKNOWNS = 1024, /**< It is 0 if no path joins the two faces. */
    /** From the second solve, with smooth walls; NaN without one. Its key is SVX_SMOOTH_PREFIX and
     * that of the first solve's column. */
    SVX_COLUMN_SMOOTH = 2048,
    SVX_COLUMN_GAP = 4096 /**< The relative gap between the two solves; likewise NaN. */
};

#define SVX_SMOOTH_PREFIX "smooth_"

/** One number of a result. */
typedef struct svx_column {
    const char *key;     /**< In JSON, CSV files and Python. */
    const char *label;   /**< In tables, with any fixed unit. "_" begins a subscript. */
    const char *meaning; /**< One sentence without its full stop. */
    unsigned traits;
} svx_column;

/** The traits of a column's unit that join SVX_COLUMN_PER_LENGTH. */
enum {
    SVX_COLUMN_LENGTH = 1 << 16,  /**< Its unit is that of the grid's spacing. */
    SVX_COLUMN_PER_AREA = 1 << 17 /**< Its unit is 1 / the square of that. */
};

/** One member of a result's details: a list with an object for each row, or an object with a list
 * for each column. The columns' keys are paths such as "sizes.share", and some may be absent. */
typedef struct svx_table {
    const char *key, *title, *meaning;
    const svx_column *columns;
} svx_table;

/** A plot of lists in a result's details. It is left out if they are absent. */
typedef struct svx_figure {
    const char *each; /**< If given, paths start at each entry of this list, which has a "name". */
    svx_column x;     /**< Without a key, it counts the points from 0. */
    const char *y_label;
    svx_column curves[2];
    bool is_logarithmic; /**< Along y. */
    const char *caption;
} svx_figure;

/** The settings that only some properties take; see svx_property_problem. */
enum {
    SVX_TAKES_LABELS = 1,   /**< Names. A front end may make each of an image's values a phase. */
    SVX_TAKES_FLUIDS = 2,   /**< A face, a tension, an angle, and whether to solve the fluids. */
    SVX_TAKES_ELECTRODE = 4 /**< A face. The phases are pore, active material, and any binder. */
};

/** Like messages, its texts name settings in backquotes. */
typedef struct svx_property {
    const char *name, *title;
    const char *summary;  /**< One line. */
    const char *help;     /**< What it solves and prints. */
    const char *examples; /**< Command lines. */
    const char *method;   /**< A few sentences for a report. */
    const char *caveat;   /**< To go with every result; may be NULL. */

    /** The first is the property itself. A NULL key ends them. */
    const svx_column *columns;
    size_t history_column; /**< The one that a result's history follows. */
    /** The names of its fields, or NULL if it has none and so no profile. The scalar falls from 1
     * to 0 along the axis. */
    const char *scalar, *vector;
    double tolerance; /**< The default. */

    bool needs_solid;     /**< It is infinite in a sample that is all pore. */
    bool takes_materials; /**< Diffusivities and porosities; otherwise it ignores them. */
    bool has_matrix;      /**< For svx_property_assemble. */
    /** It needs a periodic grid. The first three columns are the tensor's row for the axis. */
    bool is_tensor;
    const struct svx_property *periodic;        /**< Its counterpart that is a tensor, or NULL. */
    const struct svx_property_methods *methods; /**< Private. */

    /** It is found once for a sample, from one face or from none, rather than along each axis. */
    bool has_one_result;
    unsigned settings;
    const svx_table *tables;   /**< Of its details. A NULL key ends them; may be NULL. */
    const svx_figure *figures; /**< A NULL caption ends them; may be NULL. */
} svx_property;

/** Each property in turn, and then NULL. They last as long as the program. */
SVX_API const svx_property *svx_property_at(size_t index);
SVX_API const svx_property *svx_property_find(const char *name); /**< NULL if there is none. */

/** Name the fields that you set. */
typedef struct svx_property_problem {
    size_t phases; /**< These four are as in svx_diffusion_problem. */
    const double *diffusivity, *porosity;
    svx_walls walls; /**< But here the default is SVX_WALLS_BOTH. */
    bool in_metres;  /**< The grid's spacing is. */
    int refine;      /**< As in svx_selection: results in voxels are in those of the scan. */
    /** The grid is a random part of a sample. If it lies within one pore, and the property is then
     * infinite, that is a result rather than an error. */
    bool is_subvolume;

    const char *const *names; /**< Of the phases, in UTF-8; NULL numbers them. */
    bool from_high_face;      /**< The inlet or the separator is at the high end of the axis. */
    double tension, angle;    /**< In N/m and degrees. A tension of 0 gives no pressures. */
    bool solves_fluids;       /**< For relative permeabilities and the resistivity index. */
} svx_property_problem;

/** What a solve can give besides. Name those that you want; fields are of SVX_F32 or SVX_F64. */
typedef struct svx_property_extras {
    bool profile;
    svx_field *scalar, *vector[3];
} svx_property_extras;

/** The answer as it stood after one iteration. */
typedef struct svx_iterate {
    double value, error_estimate;
} svx_iterate;

/** All in host memory, and the same on every rank. */
typedef struct svx_property_result {
    double values[SVX_MAX_COLUMNS]; /**< One for each column. */
    svx_warnings warnings;
    double setup_seconds, solve_seconds;
    size_t iterates, layers;
    const svx_iterate *history;                       /**< NULL for a tensor. */
    const svx_layer *profile;                         /**< NULL unless asked for. */
    double principal_values[3], principal_axes[3][3]; /**< Of a tensor. */
    const char *details; /**< A JSON object with its tables, if it `has_one_result`; else NULL. */
    /* The seconds and principal values of the second solve, if there is one. */
    double smooth_setup_seconds, smooth_solve_seconds;
    double smooth_principal_values[3], smooth_principal_axes[3][3];
} svx_property_result;

typedef struct svx_property_solver svx_property_solver;

/** Does the work that all axes share. Collective. Borrows `grid`, which must not change. On failure
 * `*out` is NULL. */
SVX_API svx_status svx_property_create(const svx_property *property, const svx_grid *grid,
                                       const svx_property_problem *problem,
                                       svx_property_solver **out);
/** Solves along `axis`. A tensor's first call solves for all three rows, and has all the seconds.
 * `extras` may be NULL. Collective. The result belongs to `solver`, and lasts until its next solve.
 */
SVX_API svx_status svx_property_solve(svx_property_solver *solver, svx_axis axis, double tolerance,
                                      const svx_property_extras *extras,
                                      const svx_property_result **out);
/** The system of that solve, as from svx_diffusion_assemble. Collective. */
SVX_API svx_status svx_property_assemble(const svx_property_solver *solver, svx_axis axis,
                                         svx_matrix **a, double **b);
SVX_API void svx_property_destroy(svx_property_solver *solver); /**< Accepts NULL. */

SVX_END_DECLS
#endif
