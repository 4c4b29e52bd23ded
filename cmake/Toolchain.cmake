# Languages, warnings and code generation. Sets SPARVOX_HAS_CUDA.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

set(SPARVOX_HAS_CUDA OFF)
if(SPARVOX_CUDA)
    include(${CMAKE_CURRENT_LIST_DIR}/Nvcc.cmake)
    if(svx_found_nvcc)
        if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
            set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
            enable_language(CUDA)
            # The oldest card that this compiler knows. Volta's code also runs on Turing.
            if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
                list(PREPEND CMAKE_CUDA_ARCHITECTURES 70-real)
                add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>)
            else()
                list(PREPEND CMAKE_CUDA_ARCHITECTURES 75-real)
            endif()
        else()
            enable_language(CUDA)
        endif()
        set(SPARVOX_HAS_CUDA ON)
        if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
            message(FATAL_ERROR "Sparvox needs CUDA 12.0 or later, not ${CMAKE_CUDA_COMPILER_VERSION}")
        endif()
        if(CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)[1-6][0-9]($|;|-)")
            message(FATAL_ERROR "Sparvox needs CMAKE_CUDA_ARCHITECTURES of 70 or more")
        endif()
    else()
        message(STATUS "No usable nvcc: building the CPU back end only")
    endif()
endif()

# AVX2 rather than -march=native: a cluster's login node is often newer than its compute nodes.
include(CheckCSourceRuns)
check_c_source_runs(
    "int main(void) { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"bmi2\")); }"
    SPARVOX_HOST_HAS_AVX2)
if(SPARVOX_HOST_HAS_AVX2)
    set(default_cpu_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
endif()
set(SPARVOX_CPU_FLAGS "${default_cpu_flags}" CACHE STRING "Instruction set of the CPU back end")
string(REPLACE " " ";" cpu_flags "${SPARVOX_CPU_FLAGS}")

set(c_options -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
    -fno-math-errno -fno-trapping-math ${cpu_flags})
set(cuda_options --extended-lambda -Xcompiler=-Wall,-Wextra)
if(SPARVOX_WERROR)
    list(APPEND c_options -Werror)
    list(APPEND cuda_options -Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:${c_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
# A parent project that names no build type would otherwise get unoptimised kernels.
add_compile_options($<$<CONFIG:>:-O3>)
