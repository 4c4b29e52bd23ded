# Sets svx_found_nvcc, and looks further for it than enable_language does. This file is also installed.

set(svx_found_nvcc ON)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(SPARVOX_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
    if(SPARVOX_NVCC)
        set(CMAKE_CUDA_COMPILER ${SPARVOX_NVCC} CACHE FILEPATH "CUDA compiler" FORCE)
    else()
        set(svx_found_nvcc OFF)
    endif()
endif()
