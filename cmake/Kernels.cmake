# Compiling kernels that are written once for both back ends.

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

# For the library's own headers; see kernels/launch/launch.h.
function(svx_compile_twice target)
    foreach(header IN LISTS ARGN)
        svx_emit(${target} ${header} cpu.c source)
        if(SPARVOX_HAS_CUDA)
            svx_emit(${target} ${header} cuda.cu source)
        endif()
    endforeach()
endfunction()

# A parent project sees none of this folder's variables or imported targets, so this one carries what
# its kernels need.
add_library(sparvox_kernel_needs INTERFACE)
target_link_libraries(sparvox_kernel_needs INTERFACE OpenMP::OpenMP_C m)
set_target_properties(sparvox_kernel_needs PROPERTIES
    _has_cuda ${SPARVOX_HAS_CUDA} _architectures "${CMAKE_CUDA_ARCHITECTURES}")

# Products are never fused with sums. Compilers choose that loop by loop, so a voxel's bits would
# depend on where in a rank it lies.
function(svx_emit_kernels target has_cuda)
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
    target_link_libraries(${target} PRIVATE sparvox_kernel_needs)
    target_compile_features(${target} PRIVATE c_std_11)
    if(has_cuda)
        target_compile_features(${target} PRIVATE cuda_std_17)
        get_target_property(architectures ${target} CUDA_ARCHITECTURES)
        if(NOT architectures)
            get_target_property(architectures sparvox_kernel_needs _architectures)
            set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
        endif()
    endif()
endfunction()

# svx_add_kernels(target header...) builds the SVX_KERNELs in the headers into `target`. It is a macro
# because a function cannot enable a language for its caller.
macro(svx_add_kernels target)
    get_target_property(svx_has_cuda sparvox_kernel_needs _has_cuda)
    if(NOT CMAKE_C_COMPILER_LOADED)
        enable_language(C)
    endif()
    if(svx_has_cuda AND NOT CMAKE_CUDA_COMPILER_LOADED)
        enable_language(CUDA)
    endif()
    svx_emit_kernels(${target} ${svx_has_cuda} ${ARGN})
endmacro()
