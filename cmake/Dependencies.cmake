# The libraries that Sparvox builds on. One message names all that are missing.

# Imports a plain C library as the target `name`, without asking for pkg-config. Environment
# modules announce theirs in CPATH and LIBRARY_PATH, which CMake would not search.
function(svx_find_library name header)
    find_path(${name}_INCLUDE_DIR ${header} HINTS ENV CPATH PATH_SUFFIXES ${name})
    find_library(${name}_LIBRARY NAMES ${name} ${ARGN} HINTS ENV LIBRARY_PATH)
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        add_library(${name} UNKNOWN IMPORTED)
        set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    endif()
endfunction()

set(missing "")
macro(svx_need what package)
    if(NOT (${ARGN}))
        string(APPEND missing "  ${what} (Debian and Ubuntu: ${package})\n")
    endif()
endmacro()

# The same for a `library` whose `header` must pass the preprocessor's `test`.
include(CheckCSourceCompiles)
function(svx_need_version what package library header test)
    string(MAKE_C_IDENTIFIER "SPARVOX_HAS_${header}" is_recent)
    if(TARGET ${library})
        set(CMAKE_REQUIRED_LIBRARIES ${library})
        set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS})
        set(CMAKE_REQUIRED_QUIET ON)
        check_c_source_compiles(
            "#include <${header}>\n#if !(${test})\n#error\n#endif\nint main(void) { return 0; }"
            ${is_recent})
    endif()
    svx_need("${what}" ${package} ${is_recent})
    if(NOT ${is_recent})
        unset(${is_recent} CACHE) # the next run may be given another
    endif()
    set(missing "${missing}" PARENT_SCOPE)
endfunction()

# A conda environment's compiler goes with that environment's libraries, and not the system's.
if(DEFINED ENV{CONDA_PREFIX})
    string(FIND "${CMAKE_C_COMPILER}" "$ENV{CONDA_PREFIX}/" position)
    if(position EQUAL 0)
        list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
    endif()
endif()

find_package(MPI COMPONENTS C)
svx_need_version("MPI 3.0 or later" libopenmpi-dev MPI::MPI_C mpi.h "MPI_VERSION >= 3")
find_package(OpenMP COMPONENTS C)
svx_need("A C compiler with OpenMP 4.5" gcc OpenMP_C_FOUND AND NOT OpenMP_C_SPEC_DATE LESS 201511)
find_package(TIFF 4.1)
svx_need("libtiff 4.1 or later" libtiff-dev TIFF_FOUND)
# HDF5 2 tells CMake that it is parallel in a new way, so its header is asked.
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 COMPONENTS C)
svx_need_version("Parallel HDF5 1.10.7 or later" libhdf5-openmpi-dev HDF5::HDF5 hdf5.h
    "defined H5_HAVE_PARALLEL && H5_VERSION_GE(1, 10, 7)")
svx_find_library(jansson jansson.h)
svx_need_version("Jansson 2.13 or later" libjansson-dev jansson jansson.h
    "JANSSON_VERSION_HEX >= 0x020d00")

find_package(PNG 1.6)
svx_need("libpng 1.6 or later" libpng-dev PNG_FOUND)
find_package(ZLIB)
svx_need("zlib" zlib1g-dev ZLIB_FOUND)
svx_find_library(expat expat.h)
svx_need("Expat" libexpat1-dev TARGET expat)
svx_find_library(xxhash xxhash.h)
svx_need_version("xxHash 0.8 or later" libxxhash-dev xxhash xxhash.h "XXH_VERSION_NUMBER >= 800")

if(SPARVOX_TESTS)
    svx_find_library(cmocka cmocka.h)
    svx_need("cmocka, for the tests" libcmocka-dev TARGET cmocka)
    find_package(Python3 3.9 COMPONENTS Interpreter)
    svx_need("Python 3.9 or later, for the tests" python3 Python3_FOUND)

    # The first Python on PATH often does not see the distribution's packages.
    set(SPARVOX_READERS_PYTHON NOTFOUND)
    foreach(python /usr/bin/python3 ${Python3_EXECUTABLE})
        execute_process(COMMAND ${python} -c "import h5py, scipy, tifffile, vtkmodules, xxhash"
            RESULT_VARIABLE lacks_readers OUTPUT_QUIET ERROR_QUIET)
        if(NOT lacks_readers)
            set(SPARVOX_READERS_PYTHON ${python})
        endif()
    endforeach()
    if(NOT SPARVOX_READERS_PYTHON)
        message(NOTICE "No Python has h5py, SciPy, tifffile, VTK and xxhash: some tests are disabled")
    endif()
endif()

if(missing)
    message(FATAL_ERROR "Sparvox cannot find:\n${missing}"
        "Install them, load their modules, or add their folders to CMAKE_PREFIX_PATH.")
endif()
