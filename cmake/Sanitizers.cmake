# SPARVOX_SANITIZE: AddressSanitizer and UBSan on all C code. Any finding ends the program.

if(SPARVOX_HAS_CUDA OR NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "SPARVOX_SANITIZE needs -DCMAKE_C_COMPILER=clang and -DSPARVOX_CUDA=OFF")
endif()

add_compile_options(-fsanitize=address,undefined -fno-omit-frame-pointer -Wno-pass-failed
    -O1 -gline-tables-only -UNDEBUG)
add_link_options(-fsanitize=address,undefined)

# Only the parsers tell libFuzzer of their branches: in the kernels, that would slow every test.
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS io/*.c cli/*.c)
set_property(SOURCE ${parsers} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)

# Every program gets the sanitizers' settings, so that it behaves the same when run by hand.
add_library(sanitizer_settings OBJECT tests/support/sanitizer_settings.c)
target_link_libraries(sanitizer_settings PRIVATE MPI::MPI_C)
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
link_libraries($<${is_program}:$<TARGET_OBJECTS:sanitizer_settings>>
    "$<${is_program}:${MPI_C_LIBRARIES}>")
