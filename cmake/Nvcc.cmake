# Sets svx_found_nvcc if there is an nvcc that can build Sparvox's kernels, and looks further for it
# than enable_language does. This file is also installed.

set(svx_found_nvcc ON)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(SPARVOX_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
    set(svx_found_nvcc OFF)
    if(NOT SPARVOX_NVCC)
        return()
    endif()

    # Nobody asked for this one, so it must not stop the build. Its own headers refuse a host
    # compiler that is too new for it.
    set(svx_host_compiler ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
    list(TRANSFORM svx_host_compiler PREPEND -ccbin=)
    set(svx_probe ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/svx_probe.cu)
    file(WRITE ${svx_probe} "#if __CUDACC_VER_MAJOR__ < 12\n#error Sparvox needs CUDA 12.0 or later\n#endif\n")
    execute_process(COMMAND ${SPARVOX_NVCC} ${svx_host_compiler} -E ${svx_probe}
        RESULT_VARIABLE svx_failure OUTPUT_QUIET ERROR_VARIABLE svx_complaint)
    if(svx_failure)
        message(WARNING "${SPARVOX_NVCC} cannot be used, so there will be no GPU back end:\n${svx_complaint}")
    else()
        set(CMAKE_CUDA_COMPILER ${SPARVOX_NVCC} CACHE FILEPATH "CUDA compiler" FORCE)
        set(svx_found_nvcc ON)
    endif()
endif()
