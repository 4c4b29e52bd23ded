/* sparvox/version.h: the version of these headers. svx_version gives that of the library. */
#ifndef SVX_VERSION_H
#define SVX_VERSION_H

#include <sparvox/core.h>

/* CMakeLists.txt and pyproject.toml read these lines. */
#define SVX_VERSION_MAJOR 0
#define SVX_VERSION_MINOR 2
#define SVX_VERSION_PATCH 0

#endif
