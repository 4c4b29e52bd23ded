# What `cmake --install` gives, in the components library, command, development and manual. Each
# part finds the others by relative paths, so the tree may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET sparvox_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
# On a cluster, MPI and HDF5 lie where the loader does not look.
set_target_properties(sparvox sparvox_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS sparvox sparvox_static EXPORT SparvoxTargets
    LIBRARY COMPONENT library NAMELINK_COMPONENT development
    ARCHIVE COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS sparvox_command RUNTIME COMPONENT command)
install(DIRECTORY include/sparvox TYPE INCLUDE COMPONENT development)

set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/sparvox)
install(FILES LICENSE RENAME copyright DESTINATION ${documents} COMPONENT library)
# With all that the pages link to.
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${documents} COMPONENT manual)
install(DIRECTORY docs examples include jobs DESTINATION ${documents} COMPONENT manual
    USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

# Man pages and completion come from running the command.
find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT CMAKE_CROSSCOMPILING)
    set(manual ${PROJECT_BINARY_DIR}/manual)
    add_custom_command(OUTPUT ${manual}/completions/sparvox
        COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/write_manual.py
            $<TARGET_FILE:sparvox_command> ${manual}
        DEPENDS sparvox_command scripts/write_manual.py scripts/completion.bash
        COMMENT "Writing the man pages and the completion" VERBATIM)
    add_custom_target(sparvox_manual ALL DEPENDS ${manual}/completions/sparvox)
    install(DIRECTORY ${manual}/man/ TYPE MAN COMPONENT manual OPTIONAL)
    install(DIRECTORY ${manual}/completions DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion
        COMPONENT command OPTIONAL)
else()
    message(NOTICE "No man pages or completion: they need Python 3.9 and a command that runs here")
endif()

# find_package(Sparvox)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Sparvox)
write_basic_package_version_file(SparvoxConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT SparvoxTargets NAMESPACE Sparvox:: DESTINATION ${package_folder} COMPONENT development)
install(FILES cmake/SparvoxConfig.cmake cmake/Kernels.cmake cmake/Nvcc.cmake
    ${PROJECT_BINARY_DIR}/SparvoxConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)

# pkg-config
function(svx_write_pkg_config)
    get_target_property(needs sparvox_static INTERFACE_LINK_LIBRARIES)
    set(flags)
    foreach(library IN LISTS needs)
        if(library MATCHES "^(/.+)/lib([^/]+)\\.(so|a)$")
            list(APPEND flags -L${CMAKE_MATCH_1} -l${CMAKE_MATCH_2})
        elseif(IS_ABSOLUTE "${library}")
            list(APPEND flags ${library})
        else()
            list(APPEND flags -l${library})
        endif()
    endforeach()
    list(REMOVE_DUPLICATES flags)
    list(JOIN flags " " private_flags)
    file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/sparvox.pc.in sparvox.pc @ONLY)
endfunction()
svx_write_pkg_config()
install(FILES ${PROJECT_BINARY_DIR}/sparvox.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
