cmake_minimum_required(VERSION 3.22)
project(Sparvox VERSION 0.1.0 LANGUAGES C)

option(SPARVOX_CUDA "Build the CUDA back end if nvcc is found" ON)
option(SPARVOX_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(SPARVOX_BENCH "Build the benchmarks" OFF)
option(SPARVOX_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

file(GLOB library_sources CONFIGURE_DEPENDS
    src/core/*.c kernels/*/*_cpu.c mpi/*.c src/containers/*.c src/grid/*.c src/solvers/*.c
    src/physics/*.c io/*.c)
file(GLOB cuda_sources CONFIGURE_DEPENDS kernels/*/*_cuda.cu)
file(GLOB single_source_kernels CONFIGURE_DEPENDS kernels/*/*_kernels.h)
file(GLOB field_kernels CONFIGURE_DEPENDS kernels/*/*.svx.h)

add_library(sparvox_objects OBJECT ${library_sources})
svx_compile_twice(sparvox_objects ${single_source_kernels})
svx_add_kernels(sparvox_objects ${field_kernels})
set_target_properties(sparvox_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(sparvox_objects PUBLIC include .)
target_compile_definitions(sparvox_objects PRIVATE SVX_VERSION="${PROJECT_VERSION}")
target_link_libraries(sparvox_objects PUBLIC
    MPI::MPI_C OpenMP::OpenMP_C HDF5::HDF5 PNG::PNG TIFF::TIFF jansson xxhash m)
if(SPARVOX_HAS_CUDA)
    target_sources(sparvox_objects PRIVATE ${cuda_sources})
    target_compile_definitions(sparvox_objects PUBLIC SVX_HAS_CUDA)
endif()

add_library(sparvox SHARED)
add_library(Sparvox::sparvox ALIAS sparvox)
target_include_directories(sparvox PUBLIC include)
target_link_libraries(sparvox PRIVATE sparvox_objects)
set_target_properties(sparvox PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Unlike the shared library, this one lets tests and benchmarks reach the internals.
add_library(sparvox_internal STATIC)
target_link_libraries(sparvox_internal PUBLIC sparvox_objects)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(sparvox_command ${command_sources})
set_target_properties(sparvox_command PROPERTIES OUTPUT_NAME sparvox)
target_include_directories(sparvox_command PRIVATE .)
target_link_libraries(sparvox_command PRIVATE sparvox PNG::PNG jansson xxhash m)

if(SPARVOX_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
endif()
if(SPARVOX_BENCH)
    add_subdirectory(bench)
endif()
