# Keeping all but the SVX_API functions out of a program's sight. Hidden visibility does most of it;
# the filter by name removes the C++ templates that CUDA code instantiates with default visibility.

function(svx_export_only_the_api target)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# The libraries that Sparvox was compiled for, as files or names. They are recorded, not searched
# for again by the program's project, where another MPI or HDF5 might turn up.
function(svx_list_needs out)
    set(needs)
    foreach(library IN LISTS HDF5_C_LIBRARIES MPI_C_LIBRARIES PNG_LIBRARIES TIFF_LIBRARIES
            jansson_LIBRARY xxhash_LIBRARY)
        if(TARGET ${library})
            get_target_property(library ${library} LOCATION)
        endif()
        if(IS_ABSOLUTE "${library}")
            list(APPEND needs ${library})
        endif()
    endforeach()
    list(REMOVE_DUPLICATES needs)
    list(APPEND needs ${OpenMP_C_LIB_NAMES} m)
    if(SPARVOX_HAS_CUDA)
        list(APPEND needs stdc++ rt dl)
    endif()
    set(${out} ${needs} PARENT_SCOPE)
endfunction()

# A static library ignores visibility, so this one holds a single object, linked in advance, in which
# the rest is local. Like the shared library it has its own CUDA runtime, and needs no toolkit.
function(svx_add_sealed_archive target objects)
    set(sealed ${CMAKE_CURRENT_BINARY_DIR}/sparvox.o)
    set(runtime)
    if(SPARVOX_HAS_CUDA)
        list(TRANSFORM CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE runtime)
        list(APPEND runtime -lcudart_static)
    endif()
    set(seal ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/seal)
    set(linker ${CMAKE_LINKER})
    if(linker MATCHES "lld[^/]*$") # CMake's choice for clang, but it cannot dissolve groups
        set(linker ld.bfd)
    endif()
    add_custom_command(OUTPUT ${sealed}
        COMMAND ${CMAKE_COMMAND} -E env LD=${linker} NM=${CMAKE_NM} OBJCOPY=${CMAKE_OBJCOPY}
            ${seal} ${sealed} $<TARGET_OBJECTS:${objects}> ${runtime}
        DEPENDS ${seal} ${objects} $<TARGET_OBJECTS:${objects}>
        COMMENT "Sealing the static library" COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${target} STATIC ${sealed})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME sparvox LINKER_LANGUAGE C)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    svx_list_needs(needs)
    target_link_libraries(${target} INTERFACE ${needs})
endfunction()
