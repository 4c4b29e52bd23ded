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

find_package(MPI COMPONENTS C)
svx_need("MPI" libopenmpi-dev MPI_C_FOUND)
find_package(OpenMP COMPONENTS C)
svx_need("A C compiler with OpenMP" gcc OpenMP_C_FOUND)
find_package(TIFF 4.1)
svx_need("libtiff 4.1 or later" libtiff-dev TIFF_FOUND)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 COMPONENTS C)
svx_need("Parallel HDF5" libhdf5-openmpi-dev HDF5_FOUND AND HDF5_IS_PARALLEL)
svx_find_library(jansson jansson.h)
svx_need("Jansson" libjansson-dev TARGET jansson)

find_package(PNG)
svx_need("libpng" libpng-dev PNG_FOUND)
svx_find_library(xxhash xxhash.h)
svx_need("xxHash" libxxhash-dev TARGET xxhash)

if(SPARVOX_TESTS)
    svx_find_library(cmocka cmocka.h)
    svx_need("cmocka, for the tests" libcmocka-dev TARGET cmocka)
    find_package(Python3 3.9 COMPONENTS Interpreter)
    svx_need("Python 3.9 or later, for the tests" python3 Python3_FOUND)

    # The first Python on PATH often does not see the distribution's packages.
    set(SPARVOX_READERS_PYTHON NOTFOUND)
    foreach(python /usr/bin/python3 ${Python3_EXECUTABLE})
        execute_process(COMMAND ${python} -c "import h5py, tifffile, vtkmodules, xxhash"
            RESULT_VARIABLE lacks_readers OUTPUT_QUIET ERROR_QUIET)
        if(NOT lacks_readers)
            set(SPARVOX_READERS_PYTHON ${python})
        endif()
    endforeach()
    if(NOT SPARVOX_READERS_PYTHON)
        message(NOTICE "No Python has h5py, tifffile, VTK and xxhash: some tests are disabled")
    endif()
endif()

if(missing)
    message(FATAL_ERROR "Sparvox cannot find:\n${missing}"
        "Install them, load their modules, or add their folders to CMAKE_PREFIX_PATH.")
endif()
