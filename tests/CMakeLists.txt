# Lets the tests run as root and on fewer cores than ranks and threads, with Open MPI or MPICH. UCX
# must not share memory through files, whose size some tests limit.
set(SVX_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMP_WAIT_POLICY=passive UCX_TLS=self,sysv
    MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16)

# Any test may read private headers, to look into an object or to make an allocation fail.
add_library(test_support STATIC support/test.c support/box.c support/failing.c support/folder.c
    support/ranks.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC cmocka m MPI::MPI_C OpenMP::OpenMP_C HDF5::HDF5 TIFF::TIFF)
target_compile_definitions(test_support PUBLIC $<$<BOOL:${SPARVOX_HAS_CUDA}>:SVX_HAS_CUDA>)
# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
target_compile_options(test_support PUBLIC $<$<COMPILE_LANGUAGE:C>:-Wno-deprecated-declarations>)

# svx_add_test(folder/name [INTERNAL] [CUDA] [RANKS n...] [SOURCES file...])
# Builds folder/test_name.c and runs it on each back end and rank count. It links the library that we
# ship, unless it is INTERNAL and calls hidden functions.
# CUDA tests are folder/test_name.cu, for what only the GPU offers.
function(svx_add_test path)
    cmake_parse_arguments(PARSE_ARGV 1 test "INTERNAL;CUDA" "" "RANKS;SOURCES")
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path FILENAME name)
    set(source ${folder}/test_${name}.c)
    set(backends cpu cuda)
    if(test_CUDA)
        if(NOT SPARVOX_HAS_CUDA)
            return()
        endif()
        string(APPEND source u)
        set(backends cuda)
    endif()
    if(NOT test_RANKS)
        set(test_RANKS 1)
    endif()

    add_executable(test_${name} ${source} ${test_SOURCES})
    target_link_libraries(test_${name} PRIVATE
        test_support $<IF:$<BOOL:${test_INTERNAL}>,sparvox_internal,sparvox>)
    foreach(backend IN LISTS backends)
        foreach(ranks IN LISTS test_RANKS)
            set(launcher)
            if(ranks GREATER 1)
                set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
            endif()
            add_test(NAME ${name}.${backend}.${ranks}
                COMMAND ${launcher} $<TARGET_FILE:test_${name}> ${backend})
            set_tests_properties(${name}.${backend}.${ranks} PROPERTIES
                SKIP_RETURN_CODE 77 TIMEOUT 600 PROCESSORS ${ranks} LABELS ${backend}
                ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")
        endforeach()
    endforeach()
endfunction()

# Runs a script that reads output back, on each back end and on 1 and 3 ranks. Its arguments are the
# back end, the rank count, and the command that starts `target`.
function(svx_add_reader_test name script target)
    foreach(backend cpu cuda)
        foreach(ranks 1 3)
            set(launcher)
            if(ranks GREATER 1)
                set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
            endif()
            add_test(NAME ${name}.${backend}.${ranks} COMMAND ${SPARVOX_READERS_PYTHON} -B
                ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${backend} ${ranks} ${launcher}
                $<TARGET_FILE:${target}>)
            set_tests_properties(${name}.${backend}.${ranks} PROPERTIES
                SKIP_RETURN_CODE 77 TIMEOUT 600 PROCESSORS ${ranks} LABELS ${backend}
                ENVIRONMENT "${SVX_TEST_ENVIRONMENT};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support"
                DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>>)
        endforeach()
    endforeach()
endfunction()

add_executable(test_skip support/test_skip.c)
target_link_libraries(test_skip PRIVATE test_support sparvox)
add_test(NAME skip COMMAND test_skip cpu)
set_tests_properties(skip PROPERTIES ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")

svx_add_test(core/context RANKS 1 3)
svx_add_test(core/arena INTERNAL)
svx_add_test(mpi/collective INTERNAL RANKS 1 3)
add_executable(test_lifetime mpi/test_lifetime.c)
target_link_libraries(test_lifetime PRIVATE sparvox MPI::MPI_C)
foreach(mpi ours theirs)
    add_test(NAME lifetime.${mpi}
        COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_lifetime> ${mpi})
    set_tests_properties(lifetime.${mpi} PROPERTIES TIMEOUT 600 PROCESSORS 2 LABELS cpu
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")
endforeach()
# Once MPI has ended, its handles can no longer be freed.
set_property(TEST lifetime.theirs APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
svx_add_test(mpi/sums INTERNAL RANKS 1 5)
svx_add_test(mpi/union INTERNAL RANKS 1 3)
svx_add_test(mpi/exchange INTERNAL RANKS 4 SOURCES physics/exact.c grid/model.c)
svx_add_test(mpi/timings INTERNAL RANKS 1 2 4)
svx_add_test(core/not_finite SOURCES io/stack.c)
svx_add_test(core/out_of_memory INTERNAL RANKS 3 SOURCES io/saved.c io/stack.c)
target_link_options(test_out_of_memory PRIVATE -Wl,--wrap=calloc)
add_subdirectory(fuzz)

# Scan
svx_add_test(containers/scan)
svx_add_test(containers/offsets INTERNAL)
svx_add_test(containers/scan_global RANKS 1 2 3)
svx_add_test(containers/scan_device CUDA)
svx_add_test(containers/scan_huge CUDA)
if(SPARVOX_HAS_CUDA)
    set_tests_properties(scan_huge.cuda.1 PROPERTIES RUN_SERIAL ON)
endif()

# Hash map
svx_add_test(containers/hash_map)
svx_compile_twice(test_hash_map ${CMAKE_CURRENT_SOURCE_DIR}/containers/hash_user_kernels.h)

# Sparse vector
svx_add_test(containers/sparse_vector)
svx_compile_twice(test_sparse_vector ${CMAKE_CURRENT_SOURCE_DIR}/containers/sparse_user_kernels.h)
svx_add_test(containers/sparse_vector_blocks CUDA)
svx_add_test(containers/sparse_vector_huge CUDA)
if(SPARVOX_HAS_CUDA)
    set_tests_properties(sparse_vector_huge.cuda.1 PROPERTIES RUN_SERIAL ON)
endif()
svx_add_test(containers/sparse_vector_model)

# Match counter
svx_add_test(containers/match_counter RANKS 1 2 3)
svx_add_test(containers/match_queue INTERNAL)
svx_add_test(containers/match_view CUDA)
svx_add_test(grid/largest RANKS 1 3 SOURCES grid/model.c)

# BiEllpack
svx_add_test(containers/segments)
svx_add_test(containers/segments_device CUDA)
svx_add_test(containers/local_matrix)

# Grid and solvers
svx_add_test(grid/grid INTERNAL RANKS 1 2 7)
svx_add_test(grid/sources RANKS 1 3 SOURCES grid/model.c)
svx_add_test(grid/changes RANKS 1 3 SOURCES grid/model.c grid/story.c)
svx_add_test(grid/histories RANKS 1 2 3 7 SOURCES grid/model.c grid/story.c)
svx_add_kernels(test_changes grid/wishes.svx.h)
svx_add_kernels(test_histories grid/wishes.svx.h)
svx_add_test(grid/components INTERNAL RANKS 1 3 7)
svx_add_test(physics/diffusion RANKS 1 3 SOURCES physics/exact.c)
svx_add_test(physics/diffusion_extras RANKS 1 3 SOURCES physics/exact.c grid/model.c)
svx_add_test(physics/job INTERNAL RANKS 1 3)
svx_add_test(physics/property RANKS 1 3)
svx_add_test(physics/walls RANKS 1 3 SOURCES physics/exact.c)
svx_add_test(physics/sample RANKS 1 3)
svx_add_test(physics/tensor RANKS 1 3 SOURCES physics/exact.c)
svx_add_test(physics/diffusion_matrix RANKS 1 3 SOURCES physics/exact.c)
svx_add_test(physics/permeability RANKS 1 3 SOURCES physics/exact.c grid/model.c)
svx_add_test(physics/transient RANKS 1 3 SOURCES physics/exact.c grid/model.c)
svx_add_test(solvers/interrupt RANKS 1 3)
svx_add_test(solvers/poisson RANKS 1 3 SOURCES physics/exact.c grid/model.c)
svx_add_test(solvers/network INTERNAL RANKS 1 3)
svx_add_test(solvers/cavity)

# Matrices
svx_add_test(solvers/matrix RANKS 1 2 3)
svx_add_test(solvers/matrix_stencil RANKS 1 3)
svx_add_test(solvers/krylov RANKS 1 3)
svx_add_test(solvers/krylov_monitor INTERNAL RANKS 1 3)
svx_add_test(solvers/implicit RANKS 1 3 SOURCES physics/exact.c grid/model.c)
svx_add_kernels(test_implicit solvers/operators.svx.h)
svx_add_test(io/market RANKS 1 3)

# Kernels
svx_add_test(grid/kernels RANKS 1 2 3)
svx_add_kernels(test_kernels grid/probes.svx.h)
target_compile_options(test_kernels PRIVATE $<$<COMPILE_LANGUAGE:C>:-ffp-contract=off>) # as kernels are
svx_add_test(grid/stencils RANKS 1 2 3 7)
svx_add_kernels(test_stencils grid/stencils.svx.h)
target_compile_options(test_stencils PRIVATE $<$<COMPILE_LANGUAGE:C>:-ffp-contract=off>)
svx_add_test(grid/totals RANKS 1 3)
svx_add_kernels(test_totals grid/totals.svx.h)
svx_add_test(grid/halo RANKS 1 3)

# Files and the command
svx_add_test(io/image RANKS 1 2 3 SOURCES io/stack.c)
svx_add_test(io/inspection RANKS 1 3 7 SOURCES io/stack.c)
svx_add_test(io/sections RANKS 1 3 SOURCES io/stack.c)
svx_add_test(io/refusals RANKS 1 3 SOURCES io/stack.c)
svx_add_test(io/spheres RANKS 1 2 SOURCES io/stack.c)
svx_add_test(io/hdf5_writer INTERNAL RANKS 1 3)
add_executable(write_fields io/write_fields.c)
target_link_libraries(write_fields PRIVATE test_support sparvox)
svx_add_reader_test(output io/test_output.py write_fields)
add_executable(write_huge_stack io/write_huge_stack.c)
target_link_libraries(write_huge_stack PRIVATE test_support sparvox_internal)
add_test(NAME huge_stack COMMAND ${SPARVOX_READERS_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/io/test_huge_stack.py $<TARGET_FILE:write_huge_stack>)
set_tests_properties(huge_stack PROPERTIES LABELS cpu
    DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>>)
svx_add_test(io/array RANKS 1 3)
svx_add_test(io/locale SOURCES io/stack.c)
if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/commas/LC_NUMERIC)
    execute_process(COMMAND localedef -i tr_TR -f ISO-8859-9 ${CMAKE_CURRENT_BINARY_DIR}/commas
        ERROR_QUIET)
endif()
set_property(TEST locale.cpu.1 locale.cuda.1
    APPEND PROPERTY ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
svx_add_test(io/checkpoint RANKS 1 7 SOURCES io/saved.c)
target_compile_definitions(test_checkpoint PRIVATE
    VERSION_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/io/checkpoint_v1.h5")
svx_add_test(io/checkpoint_damage RANKS 1 3 SOURCES io/saved.c)
set_property(TEST checkpoint_damage.cpu.1 checkpoint_damage.cpu.3 APPEND PROPERTY
    ENVIRONMENT LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/io/damaged_hdf5.supp)
add_test(NAME checkpoint_recipe
    COMMAND ${SPARVOX_READERS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/io/test_checkpoint_recipe.py)
set_tests_properties(checkpoint_recipe PROPERTIES DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>>)
svx_add_reader_test(files cli/test_files.py sparvox_command)
add_subdirectory(cli)
add_subdirectory(cluster)
add_subdirectory(io/formats)
add_subdirectory(python)
add_subdirectory(docs)
add_subdirectory(install)
foreach(backend cpu cuda)
    add_test(NAME simulations.${backend} COMMAND ${SPARVOX_READERS_PYTHON} -B
        ${CMAKE_CURRENT_SOURCE_DIR}/examples/test_simulations.py ${backend}
        ${PROJECT_BINARY_DIR}/examples ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
    set_tests_properties(simulations.${backend} PROPERTIES
        SKIP_RETURN_CODE 77 TIMEOUT 900 PROCESSORS 7 LABELS ${backend}
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT};PYTHONPATH=${PROJECT_SOURCE_DIR}/examples"
        DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>>)
endforeach()
add_test(NAME validation COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/bench/validation.py
    --build ${PROJECT_BINARY_DIR} --backend cpu)
set_tests_properties(validation PROPERTIES TIMEOUT 600 ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")
add_test(NAME bench COMMAND ${SPARVOX_READERS_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_bench.py ${PROJECT_SOURCE_DIR}/bench/performance.py)
execute_process(COMMAND ${SPARVOX_READERS_PYTHON} -c "import matplotlib"
    RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
set_tests_properties(bench PROPERTIES DISABLED $<NOT:$<STREQUAL:${failure},0>>)
add_test(NAME api COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/api/test_promised.py
    $<TARGET_FILE:sparvox>)
add_test(NAME layers COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_layers.py)
set_tests_properties(layers PROPERTIES ENVIRONMENT CC=${CMAKE_C_COMPILER})
add_test(NAME circles COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/check_circles.py
    $<TARGET_OBJECTS:sparvox_objects> $<TARGET_OBJECTS:sparvox_cli>
    $<TARGET_OBJECTS:sparvox_command> COMMAND_EXPAND_LISTS)
add_test(NAME outside COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples/test_outside.py
    ${SPARVOX_HAS_CUDA} ${CMAKE_COMMAND} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
    "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
