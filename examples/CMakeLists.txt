# On its own, as where it is installed, this folder is a project that uses an installed Sparvox.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    cmake_minimum_required(VERSION 3.22)
    project(SparvoxExamples C)
    find_package(Sparvox 0.1 REQUIRED)
    svx_choose_kernel_back_ends()
    set(SPARVOX_HAS_CUDA ${svx_has_cuda})
    if(SPARVOX_HAS_CUDA)
        enable_language(CUDA)
        set(CMAKE_CUDA_STANDARD 17)
        add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
    endif()
    enable_testing()
endif()

# svx_add_example(file PRINTS regex [ARGS argument...]) builds an example, and tests that its output
# matches. A CUDA example exits with 77 where there is no GPU, after printing "skipped:".
function(svx_add_example source)
    cmake_parse_arguments(PARSE_ARGV 1 example "" "PRINTS" "ARGS")
    cmake_path(GET source STEM name)
    if(source MATCHES "\\.cu$" AND NOT SPARVOX_HAS_CUDA)
        return()
    endif()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE Sparvox::sparvox)
    add_test(NAME example.${name} COMMAND ${name} ${example_ARGS})
    set_tests_properties(example.${name} PROPERTIES LABELS example
        PASS_REGULAR_EXPRESSION "${example_PRINTS}" SKIP_REGULAR_EXPRESSION "^skipped:"
        FAIL_REGULAR_EXPRESSION "Sanitizer") # a test of the output ignores the exit status
endfunction()

# Scan
svx_add_example(row_offsets.c PRINTS "^offsets: 0 3 3 5 5 9\nrows in use: 0 2 4\n$")
svx_add_example(recurrence.cu PRINTS "^x goes from 5.95 to 100.00\n$")

# Hash map
svx_add_example(block_neighbours.c
    PRINTS "^block 0 is followed by block 3\nblock 2 is followed by block 0\n$")
svx_add_example(sums_of_squares.cu PRINTS "^1105 in 4 ways\n1625 in 4 ways\n1885 in 4 ways\n$")

# Sparse vector
svx_add_example(deposit_mass.c PRINTS "^3: 10, 7: 5\n3: 10.5, 5: 4\n$")

# Match counter
svx_add_example(similar_samples.c
    PRINTS "^sample 2 scores 3\nsample 0 scores 2\nsample 3 scores 2\n$")

# BiEllpack
svx_add_example(spring_forces.c PRINTS "^forces: -4 0 0 4\n$")
svx_add_example(steepest_drop.cu PRINTS "^drops at nodes 0, 1, 10 and 99: 499 0 19 9301\n$")

# Matrices. The parabola i (100 - i) / 2 has the norm sqrt((100^5 - 100) / 120).
svx_add_example(heated_rod.c PRINTS "^cg took 50 iterations; the temperatures have the norm 9128.71\n$")

# Grids
svx_add_example(open_shape.c PRINTS "^voxels: 2040, parts: 1\nvoxels: 2000, parts: 2\n$")

# Poisson. The middle is f L^2 / 8 a above the faces.
svx_add_example(heated_plate.c PRINTS "^1 MW/m.3: 83.8 in the middle\n2 MW/m.3: 147.5 in the middle\n$")

# Tortuosity
svx_add_example(tortuosity.c PRINTS "^porosity 0.400, D_eff 0.1958, tortuosity 2.042") # as by hypre

# Simulations. tests/examples checks their results.
foreach(name gray_scott level_set lattice_boltzmann dissolving_rock cahn_hilliard tracer)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE Sparvox::sparvox)
    svx_add_kernels(${name} ${name}.svx.h)
    # With sanitizers their kernels take minutes to compile and to run.
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL $<BOOL:${SPARVOX_SANITIZE}>)
endforeach()
