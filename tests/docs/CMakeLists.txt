function(add_manual_test name script)
    add_test(NAME docs.${name} COMMAND ${SPARVOX_READERS_PYTHON} -B
        ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR} ${ARGN})
    set_tests_properties(docs.${name} PROPERTIES TIMEOUT 600 PROCESSORS 2 LABELS docs
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT}" DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>>)
endfunction()

add_manual_test(check test_check.py)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${pages})
    cmake_path(GET page STEM name)
    add_manual_test(${name} check.py ${page})
endforeach()
