# A plain build never compiles these files, but must list them for clang-tidy.
if(NOT SPARVOX_SANITIZE)
    file(GLOB sources CONFIGURE_DEPENDS *.c ../support/sanitizer_settings.c)
    add_library(fuzz_for_lint OBJECT EXCLUDE_FROM_ALL ${sources})
    target_include_directories(fuzz_for_lint PRIVATE ..)
    target_link_libraries(fuzz_for_lint PRIVATE sparvox_internal)
    target_compile_options(fuzz_for_lint PRIVATE -UNDEBUG)
    return()
endif()

add_library(fuzz_support STATIC fuzz.c)
target_include_directories(fuzz_support PUBLIC ..)
target_link_libraries(fuzz_support PUBLIC sparvox_internal)
target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer)

# These share fuzz_image.c, and differ in their seeds.
set(image_formats raw metaimage nrrd avizo vtk mrc matlab png bmp)

# Builds fuzz_name.c, and tests it with `runs` inputs from a fixed seed. Guidance by comparisons is
# off there, since it takes in addresses, which differ from run to run.
function(svx_add_fuzzer name runs)
    set(source fuzz_${name}.c)
    if(name IN_LIST image_formats)
        set(source fuzz_image.c)
    endif()
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN} fuzz_support)
    add_test(NAME fuzz.${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
        $<TARGET_FILE:fuzz_${name}> -seed=1 -runs=${runs} -use_cmp=0 -reload=0 -verbosity=0)
    set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz TIMEOUT 600)
endfunction()

svx_add_fuzzer(options 50000 sparvox_cli -Wl,--wrap=cli_parse)
svx_add_fuzzer(csv 20000 sparvox_cli)
svx_add_fuzzer(description 10000)
svx_add_fuzzer(npy 20000)
svx_add_fuzzer(attributes 1000)
foreach(format IN LISTS image_formats)
    svx_add_fuzzer(${format} 2000)
endforeach()
svx_add_fuzzer(market 20000)
svx_add_fuzzer(checkpoint 1000)
