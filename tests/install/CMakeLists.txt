list(JOIN SPARVOX_CPU_FLAGS " " flags)
list(JOIN MPI_C_INCLUDE_DIRS : mpi_includes)
list(APPEND SVX_TEST_ENVIRONMENT SVX_BUILD=${PROJECT_BINARY_DIR} SVX_CMAKE=${CMAKE_COMMAND}
    SVX_CC=${CMAKE_C_COMPILER} SVX_MPIEXEC=${MPIEXEC_EXECUTABLE} SVX_HAS_CUDA=${SPARVOX_HAS_CUDA}
    SVX_CPU_FLAGS=${flags} SVX_MPI_INCLUDES=${mpi_includes})

foreach(name installed fetched)
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")
endforeach()
set_tests_properties(installed PROPERTIES DISABLED $<NOT:$<BOOL:${SPARVOX_INSTALL}>>)

if(TARGET sparvox_python)
    get_directory_property(python DIRECTORY ${PROJECT_SOURCE_DIR}/python DEFINITION Python_EXECUTABLE)
    add_test(NAME wheel COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_wheel.py)
    set_tests_properties(wheel PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 PROCESSORS 2
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT};SPARVOX_CASES=${SPARVOX_CASES}")
endif()
