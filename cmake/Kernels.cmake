# Compiling kernels that are written once for both back ends. This file is also installed.

# Adds to `target` a source that emits the header's kernels. `suffix` is cpu.c or cuda.cu.
function(svx_emit target header suffix source_variable)
    cmake_path(ABSOLUTE_PATH header NORMALIZE)
    cmake_path(GET header FILENAME name)
    string(REGEX REPLACE "\\.h$" "" name ${name})
    # Headers of one name from different folders get a source each.
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/twins/${name})
    get_property(owner GLOBAL PROPERTY svx_header_of_${stem})
    if(NOT owner)
        set_property(GLOBAL PROPERTY svx_header_of_${stem} ${header})
    elseif(NOT owner STREQUAL header)
        string(MD5 hash ${header})
        string(APPEND stem _${hash})
    endif()
    set(source ${stem}_${suffix})
    file(CONFIGURE OUTPUT ${source} CONTENT "#define SVX_EMIT\n#include \"${header}\"\n")
    target_sources(${target} PRIVATE ${source})
    set(${source_variable} ${source} PARENT_SCOPE)
endfunction()

# For the library's own headers; see kernels/backend/launch/launch.h.
function(svx_compile_twice target)
    foreach(header IN LISTS ARGN)
        svx_emit(${target} ${header} cpu.c source)
        if(SPARVOX_HAS_CUDA)
            svx_emit(${target} ${header} cuda.cu source)
        endif()
    endforeach()
endfunction()

# Links privately. target_link_libraries would refuse a target that has used its plain signature.
function(svx_link target)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${ARGN})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
        list(TRANSFORM ARGN REPLACE ".+" "$<LINK_ONLY:\\0>" OUTPUT_VARIABLE passed_on)
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${passed_on})
    endif()
endfunction()

# CMake adds these only in a folder where CUDA is enabled, but an archive may be linked in any.
function(svx_pass_on_cuda_runtime target)
    get_target_property(type ${target} TYPE)
    get_target_property(kind ${target} CUDA_RUNTIME_LIBRARY)
    string(TOLOWER "${kind}" kind)
    if(NOT type MATCHES "^(STATIC|OBJECT)_LIBRARY$" OR kind STREQUAL "none")
        return()
    endif()
    set(name cudart_static)
    if(kind STREQUAL "shared")
        set(name cudart)
    endif()
    find_library(svx_${name} ${name} HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} NO_CMAKE_PATH
        NO_CMAKE_ENVIRONMENT_PATH NO_CACHE REQUIRED)
    svx_link(${target} ${svx_${name}} stdc++ rt dl pthread)
endfunction()

# Products are never fused with sums. Compilers choose that loop by loop, so a voxel's bits would
# depend on where in a rank it lies.
function(svx_emit_kernels target has_cuda)
    if(NOT DEFINED SPARVOX_CPU_FLAGS)
        get_target_property(SPARVOX_CPU_FLAGS Sparvox::sparvox SVX_CPU_FLAGS)
    endif()
    string(REPLACE " " ";" cpu_flags "${SPARVOX_CPU_FLAGS}")
    foreach(header IN LISTS ARGN)
        svx_emit(${target} ${header} cpu.c source)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES COMPILE_OPTIONS
            "-O3;-ffp-contract=off;-fno-fast-math;-fno-math-errno;-fno-trapping-math;${cpu_flags}")
        if(has_cuda)
            set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES
                COMPILE_DEFINITIONS SVX_KERNELS_HAVE_CUDA)
            svx_emit(${target} ${header} cuda.cu source)
            # The second lets C's fmin(x, 1) through, which C++ makes a constexpr template.
            set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES
                COMPILE_OPTIONS "--fmad=false;--expt-relaxed-constexpr")
        endif()
    endforeach()
    svx_link(${target} OpenMP::OpenMP_C m)
    target_compile_features(${target} PRIVATE c_std_11)
    if(has_cuda)
        target_compile_features(${target} PRIVATE cuda_std_17)
        svx_pass_on_cuda_runtime(${target})
        get_target_property(architectures ${target} CUDA_ARCHITECTURES)
        if(NOT architectures)
            get_target_property(architectures Sparvox::sparvox SVX_CUDA_ARCHITECTURES)
            set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
        endif()
    endif()
endfunction()

# Sets svx_has_cuda if the library has its CUDA back end and there is an nvcc to match it with,
# unless the project turns SPARVOX_CUDA off.
function(svx_choose_kernel_back_ends)
    get_target_property(library_has_cuda Sparvox::sparvox SVX_HAS_CUDA)
    set(svx_has_cuda OFF PARENT_SCOPE)
    if(NOT library_has_cuda OR (DEFINED SPARVOX_CUDA AND NOT SPARVOX_CUDA))
        return()
    endif()
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Nvcc.cmake)
    if(NOT svx_found_nvcc)
        message(NOTICE "No nvcc: this project's Sparvox kernels will run on the CPU only")
        return()
    endif()
    set(svx_has_cuda ON PARENT_SCOPE)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        get_target_property(architectures Sparvox::sparvox SVX_CUDA_ARCHITECTURES)
        set(CMAKE_CUDA_ARCHITECTURES "${architectures}" PARENT_SCOPE)
    endif()
endfunction()

# A program whose kernels cannot run on a GPU must not be given one by SVX_BACKEND_AUTO.
function(svx_keep_to_the_cpu target)
    get_target_property(library_has_cuda Sparvox::sparvox SVX_HAS_CUDA)
    if(library_has_cuda)
        target_compile_definitions(${target} PUBLIC SVX_KERNELS_LACK_CUDA)
    endif()
endfunction()

# svx_add_kernels(target header...) builds the SVX_KERNELs in the headers into `target`. It is a macro
# because a function cannot enable a language for its caller.
macro(svx_add_kernels target)
    if(NOT CMAKE_C_COMPILER_LOADED)
        enable_language(C)
    endif()
    if(NOT TARGET OpenMP::OpenMP_C)
        find_package(OpenMP REQUIRED COMPONENTS C)
        # `target` may belong to another folder.
        set_property(TARGET OpenMP::OpenMP_C PROPERTY IMPORTED_GLOBAL TRUE)
    endif()
    svx_choose_kernel_back_ends()
    if(NOT svx_has_cuda)
        svx_keep_to_the_cpu(${target})
    elseif(NOT CMAKE_CUDA_COMPILER_LOADED)
        enable_language(CUDA)
    endif()
    svx_emit_kernels(${target} ${svx_has_cuda} ${ARGN})
endmacro()
