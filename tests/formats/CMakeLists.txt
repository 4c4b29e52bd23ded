# Tests of the image formats, on files from the libraries that usually write them. scripts/test puts
# those that Debian lacks into test-packages. A writer whose library is missing is skipped.
set(paths ${PROJECT_BINARY_DIR}/test-packages:${PROJECT_SOURCE_DIR}/tests/cli)
if(SPARVOX_SANITIZE)
    list(APPEND SVX_TEST_ENVIRONMENT SVX_SANITIZED=1)
endif()

function(add_format_test name ranks script)
    add_test(NAME ${name}
        COMMAND ${SPARVOX_READERS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 PROCESSORS ${ranks} LABELS cpu
        DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>> ENVIRONMENT
        "${SVX_TEST_ENVIRONMENT};OMPI_MCA_odls_base_sigkill_timeout=0;PYTHONPATH=${paths}")
endfunction()

set(sparvox $<TARGET_FILE:sparvox_command>)
add_format_test(formats.cpu.1 1 test_formats.py cpu 1 ${sparvox})
add_format_test(formats.cpu.3 3 test_formats.py
    cpu 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${sparvox})
if(TARGET sparvox_python)
    string(APPEND paths :${PROJECT_BINARY_DIR}/python)
    add_format_test(formats.python 1 test_readers.py)
endif()
