# Tests of the image formats, on files from the libraries that usually write them. scripts/test puts
# those that Debian lacks into test-packages. A writer whose library is missing is skipped.
set(paths ${PROJECT_BINARY_DIR}/test-packages:${PROJECT_SOURCE_DIR}/tests/cli)
if(SPARVOX_SANITIZE)
    list(APPEND SVX_TEST_ENVIRONMENT SVX_SANITIZED=1)
endif()

function(add_format_test name ranks)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 PROCESSORS ${ranks} LABELS cpu
        DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>> ENVIRONMENT
        "${SVX_TEST_ENVIRONMENT};OMPI_MCA_odls_base_sigkill_timeout=0;PYTHONPATH=${paths}")
endfunction()

set(python ${SPARVOX_READERS_PYTHON} -B)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
set(sparvox $<TARGET_FILE:sparvox_command>)
add_format_test(formats.cpu.1 1 ${python} ${here}/test_formats.py cpu 1 ${sparvox})
add_format_test(formats.cpu.3 3 ${python} ${here}/test_formats.py cpu 3 ${launcher} ${sparvox})

# A module that is built with sanitizers does not load into a plain interpreter.
if(TARGET sparvox_python AND NOT SPARVOX_SANITIZE)
    string(APPEND paths :${PROJECT_BINARY_DIR}/python)
    add_format_test(formats.python.1 1 ${python} ${here}/test_readers.py)
    execute_process(COMMAND ${python} -c "import mpi4py" RESULT_VARIABLE lacks_mpi4py ERROR_QUIET)
    if(NOT lacks_mpi4py)
        add_format_test(formats.python.3 3 ${launcher} ${python} -m mpi4py ${here}/test_slabs.py)
    endif()
endif()
