# Compiling kernels that are written once for both back ends.

# Adds to `target` a source that emits the header's kernels. `suffix` is cpu.c or cuda.cu.
function(svx_emit target header suffix source_variable)
    cmake_path(ABSOLUTE_PATH header)
    cmake_path(GET header FILENAME name)
    string(REGEX REPLACE "\\.h$" "" name ${name})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/twins/${name}_${suffix})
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

# svx_add_kernels(target header...) builds the SVX_KERNELs in the headers into `target`.
# Products are never fused with sums. Compilers choose that loop by loop, so a voxel's bits would
# depend on where in a rank it lies.
function(svx_add_kernels target)
    string(REPLACE " " ";" cpu_flags "${SPARVOX_CPU_FLAGS}")
    foreach(header IN LISTS ARGN)
        svx_emit(${target} ${header} cpu.c source)
        set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=off
            -fno-fast-math -fno-math-errno -fno-trapping-math ${cpu_flags})
        if(SPARVOX_HAS_CUDA)
            set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS SVX_KERNELS_HAVE_CUDA)
            svx_emit(${target} ${header} cuda.cu source)
            # The second lets C's fmin(x, 1) through, which C++ makes a constexpr template.
            set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS
                --fmad=false --expt-relaxed-constexpr)
        endif()
    endforeach()
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C m)
endfunction()
