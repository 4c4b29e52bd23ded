# Tests of several hosts, their launchers and their schedulers.

# Runs `script`, whose arguments are the command `sparvox` and any that follow here.
function(add_cluster_test name script)
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}
        $<TARGET_FILE:sparvox_command> ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 PROCESSORS 3 LABELS cpu
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT};OMPI_MCA_odls_base_sigkill_timeout=0")
endfunction()

add_cluster_test(jobs test_jobs.py)
if(SPARVOX_READERS_PYTHON) # which draws the plot of scaling.sbatch
    set_property(TEST jobs APPEND PROPERTY ENVIRONMENT PYTHON=${SPARVOX_READERS_PYTHON})
endif()
add_cluster_test(three_nodes test_three_nodes.py)

add_executable(own_mpi own_mpi.c)
target_link_libraries(own_mpi PRIVATE sparvox MPI::MPI_C)
set(python)
if(TARGET sparvox_python AND SPARVOX_READERS_PYTHON AND NOT SPARVOX_SANITIZE)
    set(python ${SPARVOX_READERS_PYTHON} ${PROJECT_BINARY_DIR}/python)
endif()
add_cluster_test(launch test_launch.py
    $<TARGET_FILE:own_mpi> ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${python})

svx_add_test(./gpu_choice INTERNAL)
svx_add_test(./current_gpu)
target_link_libraries(test_current_gpu PRIVATE ${CMAKE_DL_LIBS} pthread)
if(SPARVOX_HAS_CUDA)
    # The mock's functions come first, and so replace those of the CUDA runtime.
    add_executable(test_several_gpus test_several_gpus.cu mock_cuda.c)
    target_include_directories(test_several_gpus SYSTEM PRIVATE
        ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
    target_link_libraries(test_several_gpus PRIVATE test_support sparvox_internal)
    target_link_options(test_several_gpus PRIVATE LINKER:--allow-multiple-definition)
    add_test(NAME several_gpus COMMAND
        ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:test_several_gpus> cpu)
    set_tests_properties(several_gpus PROPERTIES TIMEOUT 600 PROCESSORS 4 LABELS cpu
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")
endif()
