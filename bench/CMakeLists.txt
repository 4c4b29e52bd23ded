# svx_add_bench(file [INTERNAL] [LIBRARIES target...]) builds bench_<stem>. CUDA ones need nvcc.
function(svx_add_bench source)
    cmake_parse_arguments(PARSE_ARGV 1 bench "INTERNAL" "" "LIBRARIES")
    cmake_path(GET source STEM name)
    if(source MATCHES "\\.cu$" AND NOT SPARVOX_HAS_CUDA)
        return()
    endif()
    add_executable(bench_${name} ${source})
    target_include_directories(bench_${name} PRIVATE .)
    target_link_libraries(bench_${name} PRIVATE
        $<IF:$<BOOL:${bench_INTERNAL}>,sparvox_internal,sparvox> ${bench_LIBRARIES})
endfunction()

if(SPARVOX_HAS_CUDA)
    find_package(CUDAToolkit REQUIRED)
endif()

# Scan
svx_add_bench(scan.cu)

# Hash map
svx_add_bench(hash_map.cu)

# Sparse vector
svx_add_bench(sparse_vector.cu)

# Match counter
svx_add_bench(match_counter.cu)

# BiEllpack
svx_add_bench(spmv.cu INTERNAL LIBRARIES CUDA::cusparse)

# Checkpoints
svx_add_bench(checkpoint.c INTERNAL)
# Kernels
svx_add_bench(kernels.c INTERNAL)
svx_add_kernels(bench_kernels kernels.svx.h)
svx_compile_twice(bench_kernels by_hand_kernels.h)
target_compile_options(bench_kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>) # the same bits
svx_add_bench(seven_points.cu INTERNAL LIBRARIES CUDA::cusparse)
foreach(real double float)
    add_executable(bench_lattice_${real} lattice.c)
    target_link_libraries(bench_lattice_${real} PRIVATE sparvox)
    target_compile_definitions(bench_lattice_${real} PRIVATE REAL=${real})
    svx_add_kernels(bench_lattice_${real} ../examples/lattice_boltzmann.svx.h)
endforeach()

# Krylov methods
svx_add_bench(krylov.c INTERNAL)
# Reading
svx_add_bench(reading.c LIBRARIES TIFF::TIFF OpenMP::OpenMP_C m)

# Tortuosity
svx_add_bench(copy.cu)
svx_find_library(hypre HYPRE.h HYPRE)
if(TARGET hypre)
    add_executable(bench_hypre hypre.c) # not linked to Sparvox, which it checks
    target_link_libraries(bench_hypre PRIVATE hypre MPI::MPI_C TIFF::TIFF)
else()
    message(NOTICE "No hypre (libhypre-dev): bench/performance.py will have no peer on the CPU")
endif()
