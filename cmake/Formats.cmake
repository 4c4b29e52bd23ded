# The libraries that only image formats need.
find_package(ZLIB)
svx_find_library(expat expat.h)
if(NOT ZLIB_FOUND OR NOT TARGET expat)
    message(FATAL_ERROR "Sparvox cannot find zlib and Expat (Debian and Ubuntu: zlib1g-dev and "
        "libexpat1-dev). Install them, load their modules, or add their folders to CMAKE_PREFIX_PATH.")
endif()

# As for the other parsers, in Sanitizers.cmake.
if(SPARVOX_SANITIZE)
    file(GLOB format_parsers CONFIGURE_DEPENDS io/formats/*.c)
    set_property(SOURCE ${format_parsers} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
