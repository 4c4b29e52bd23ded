# Tests of several hosts, their launchers and their schedulers.

# Runs `script`, whose arguments are the command `sparvox` and any that follow here.
function(add_cluster_test name script)
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}
        $<TARGET_FILE:sparvox_command> ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 PROCESSORS 3 LABELS cpu
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT};OMPI_MCA_odls_base_sigkill_timeout=0")
endfunction()

add_cluster_test(jobs ../jobs/test_jobs.py)
