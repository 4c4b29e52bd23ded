set(sparvox $<TARGET_FILE:sparvox_command>)

# Keeps mpirun from waiting a second after each refusal.
list(APPEND SVX_TEST_ENVIRONMENT OMPI_MCA_odls_base_sigkill_timeout=0)
if(SPARVOX_SANITIZE)
    list(APPEND SVX_TEST_ENVIRONMENT SVX_SANITIZED=1)
endif()

function(add_command_test name backend ranks)
    add_test(NAME ${name}.${backend}.${ranks} COMMAND ${ARGN})
    set_tests_properties(${name}.${backend}.${ranks} PROPERTIES
        SKIP_RETURN_CODE 77 TIMEOUT 1800 PROCESSORS ${ranks} LABELS ${backend}
        ENVIRONMENT "${SVX_TEST_ENVIRONMENT}")
endfunction()

set(script ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_command.py)
foreach(backend cpu cuda)
    add_command_test(command ${backend} 1 ${script} ${backend} 1 ${sparvox})
    add_command_test(command ${backend} 3
        ${script} ${backend} 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${sparvox})
endforeach()
svx_add_reader_test(results test_results.py sparvox_command)
svx_add_reader_test(samples test_samples.py sparvox_command)
svx_add_reader_test(structure test_structure.py sparvox_command)
if(SPARVOX_READERS_PYTHON)
    add_command_test(structure cpu 7 ${SPARVOX_READERS_PYTHON} -B
        ${CMAKE_CURRENT_SOURCE_DIR}/test_structure.py
        cpu 7 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 7 ${sparvox})
endif()

set(script ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_solve.py)
foreach(backend cpu cuda)
    add_command_test(solve ${backend} 1 ${script} ${backend} 1 ${sparvox})
    add_command_test(solve ${backend} 3
        ${script} ${backend} 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${sparvox})
endforeach()

set(script ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_diffuse.py)
foreach(backend cpu cuda)
    add_command_test(diffuse ${backend} 1 ${script} ${backend} 1 ${sparvox})
    add_command_test(diffuse ${backend} 3
        ${script} ${backend} 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${sparvox})
endforeach()

set(script ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_scale.py)
foreach(backend cpu cuda)
    add_command_test(scale ${backend} 1 ${script} ${backend} 1 ${sparvox})
    add_command_test(scale ${backend} 3
        ${script} ${backend} 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${sparvox})
endforeach()
add_command_test(many_ranks cpu 64
    ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_many_ranks.py
    cpu 64 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 64 ${sparvox})
add_test(NAME limits
    COMMAND ${SPARVOX_READERS_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_limits.py ${sparvox})
set_tests_properties(limits PROPERTIES DISABLED $<NOT:$<BOOL:${SPARVOX_READERS_PYTHON}>>)

add_executable(failing_command failing_command.c $<TARGET_OBJECTS:sparvox_command>)
target_link_libraries(failing_command PRIVATE sparvox_cli sparvox
    -Wl,--wrap=malloc,--wrap=calloc,--wrap=open_memstream)
add_command_test(command_out_of_memory cpu 3
    ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_out_of_memory.py
    cpu 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:failing_command>)

add_library(cannot_reserve MODULE cannot_reserve.c)
foreach(backend cpu cuda)
    add_command_test(survival ${backend} 4
        ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_survival.py
        ${backend} 4 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 ${sparvox})
    set_property(TEST survival.${backend}.4 APPEND PROPERTY
        ENVIRONMENT CANNOT_RESERVE=$<TARGET_FILE:cannot_reserve>)
endforeach()

add_library(odd_file_system MODULE odd_file_system.c)
foreach(name ownership node_files)
    add_command_test(${name} cpu 3
        ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py
        cpu 3 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${sparvox})
endforeach()
set_property(TEST ownership.cpu.3 APPEND PROPERTY
    ENVIRONMENT ODD_FILE_SYSTEM=$<TARGET_FILE:odd_file_system>)
add_command_test(node_files_on_hosts cpu 4
    ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/cluster/test_node_files.py ${sparvox})

# Scans with independently computed answers. They belong to others, so they are kept elsewhere.
if(DEFINED ENV{SPARVOX_CASES})
    set(SPARVOX_CASES $ENV{SPARVOX_CASES} CACHE PATH "The folder of the reference cases" FORCE)
endif()
function(add_cases backend)
    foreach(ranks IN LISTS ARGN)
        add_command_test(cases ${backend} ${ranks} ${CMAKE_CURRENT_SOURCE_DIR}/cases ${SPARVOX_CASES}
            ${backend} "${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}" ${sparvox})
    endforeach()
endfunction()
if(SPARVOX_CASES)
    add_cases(cpu 1 2 3 7)
    add_cases(cuda 1 4)
    foreach(ranks 8 64)
        add_command_test(cases_waits cpu ${ranks} ${Python3_EXECUTABLE} -B
            ${CMAKE_CURRENT_SOURCE_DIR}/test_waits.py ${SPARVOX_CASES}/data/images ${ranks}
            ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${sparvox})
    endforeach()
endif()
