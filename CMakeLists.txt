cmake_minimum_required(VERSION 3.22)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/sparvox/version.h)
file(STRINGS include/sparvox/version.h version REGEX "^#define SVX_VERSION_[A-Z]+ [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(Sparvox VERSION ${version} LANGUAGES C
    DESCRIPTION "Computing on sparse 3D grids, on GPUs or CPUs, across MPI ranks")

option(SPARVOX_CUDA "Build the CUDA back end if nvcc is found" ON)
option(SPARVOX_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(SPARVOX_INSTALL "Offer installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(SPARVOX_PYTHON "Build the Python package" ${PROJECT_IS_TOP_LEVEL})
option(SPARVOX_BENCH "Build the benchmarks" OFF)
option(SPARVOX_WERROR "Treat warnings as errors" OFF)
option(SPARVOX_SANITIZE "Build with AddressSanitizer and UBSan, and build the fuzzers" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)
include(cmake/Symbols.cmake)
if(SPARVOX_SANITIZE)
    include(cmake/Sanitizers.cmake)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS core/*.c kernels/*_cpu.c mpi/*.c src/*.c io/*.c)
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS kernels/*_cuda.cu)
file(GLOB_RECURSE single_source_kernels CONFIGURE_DEPENDS kernels/*_kernels.h)
file(GLOB_RECURSE field_kernels CONFIGURE_DEPENDS kernels/*.svx.h)

add_library(sparvox SHARED)
add_library(Sparvox::sparvox ALIAS sparvox)
target_include_directories(sparvox PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(sparvox PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION 1 # goes up whenever a public struct grows
    # What svx_add_kernels needs to know in a project that sees none of our variables.
    SVX_HAS_CUDA ${SPARVOX_HAS_CUDA} SVX_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}"
    SVX_CPU_FLAGS "${SPARVOX_CPU_FLAGS}"
    EXPORT_PROPERTIES "SVX_HAS_CUDA;SVX_CUDA_ARCHITECTURES;SVX_CPU_FLAGS")

add_library(sparvox_objects OBJECT ${library_sources})
svx_compile_twice(sparvox_objects ${single_source_kernels})
svx_add_kernels(sparvox_objects ${field_kernels})
set_target_properties(sparvox_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(sparvox_objects PUBLIC include .)
target_compile_definitions(sparvox_objects PRIVATE SVX_VERSION="${PROJECT_VERSION}")
target_link_libraries(sparvox_objects PUBLIC
    MPI::MPI_C OpenMP::OpenMP_C HDF5::HDF5 PNG::PNG TIFF::TIFF ZLIB::ZLIB expat jansson xxhash m)
if(SPARVOX_HAS_CUDA)
    target_sources(sparvox_objects PRIVATE ${cuda_sources})
    target_compile_definitions(sparvox_objects PUBLIC SVX_HAS_CUDA)
endif()

target_link_libraries(sparvox PRIVATE sparvox_objects)
svx_export_only_the_api(sparvox)
svx_add_sealed_archive(sparvox_static sparvox_objects)
target_link_libraries(sparvox_static INTERFACE ${ZLIB_LIBRARIES} ${expat_LIBRARY})
add_library(Sparvox::sparvox_static ALIAS sparvox_static)

# Unlike those two, this one lets tests and benchmarks reach the internals.
add_library(sparvox_internal STATIC)
target_link_libraries(sparvox_internal PUBLIC sparvox_objects)

# The command as a function, which the Python package links too. Its users choose which Sparvox.
set(process_sources cli/main.c cli/processor.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} cli/*.c)
list(REMOVE_ITEM cli_sources ${process_sources})
add_library(sparvox_cli OBJECT ${cli_sources})
set_target_properties(sparvox_cli PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(sparvox_cli PUBLIC include .)
target_link_libraries(sparvox_cli PUBLIC jansson xxhash m)

add_executable(sparvox_command ${process_sources})
set_target_properties(sparvox_command PROPERTIES OUTPUT_NAME sparvox)
target_link_libraries(sparvox_command PRIVATE sparvox_cli sparvox)

if(SPARVOX_INSTALL)
    include(cmake/Install.cmake)
endif()
if(SPARVOX_INSTALL AND PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
endif()
if(SPARVOX_PYTHON)
    add_subdirectory(python)
endif()
if(SPARVOX_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
endif()
if(SPARVOX_BENCH)
    add_subdirectory(bench)
endif()
