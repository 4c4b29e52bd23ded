# A module that is built with sanitizers does not load into a plain interpreter.
if(NOT TARGET sparvox_python OR SPARVOX_SANITIZE)
    return()
endif()

foreach(module numpy mpi4py)
    execute_process(
        COMMAND ${SPARVOX_READERS_PYTHON} -c "import sys, ${module}; assert sys.version_info >= (3, 11)"
        RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
    set(lacks_${module} $<NOT:$<STREQUAL:${failure},0>>)
endforeach()

set(python ${SPARVOX_READERS_PYTHON} -B)
set(mpiexec ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(here ${CMAKE_CURRENT_SOURCE_DIR})

function(add_python_test name label ranks lacking)
    add_test(NAME python.${name} COMMAND ${ARGN})
    set_tests_properties(python.${name} PROPERTIES
        SKIP_RETURN_CODE 77 TIMEOUT 900 PROCESSORS ${ranks} LABELS "python;${label}"
        DISABLED ${lacking} ENVIRONMENT "${SVX_TEST_ENVIRONMENT};PYTHONPATH=${PROJECT_BINARY_DIR}/python"
        ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR})
endfunction()

foreach(backend cpu cuda)
    foreach(name arrays libraries solves inspection failures command)
        set(test ${python} ${here}/test_${name}.py ${backend})
        add_python_test(${name}.${backend}.1 ${backend} 1 ${lacks_numpy} ${test})
        if(NOT name STREQUAL command)
            add_python_test(${name}.${backend}.3 ${backend} 3 ${lacks_mpi4py} ${mpiexec} 3 ${test} mpi)
        endif()
    endforeach()
endforeach()
add_python_test(results cpu 1 ${lacks_numpy} ${python} ${here}/test_results.py cpu)
add_python_test(process cpu 2 ${lacks_numpy} ${python} ${here}/test_process.py ${mpiexec})
