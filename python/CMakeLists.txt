# The Python package. One module on the stable ABI serves every Python from 3.11 on.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    set(lack "needs Python 3.11 or later with its headers (Debian and Ubuntu: python3-dev)")
    if(SKBUILD)
        message(FATAL_ERROR "The package ${lack}")
    endif()
    message(NOTICE "Leaving out the Python package, which ${lack}")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(sparvox_python MODULE ${sources})
set_target_properties(sparvox_python PROPERTIES
    OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY sparvox INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(sparvox_python PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sparvox_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_link_libraries(sparvox_python PRIVATE sparvox_cli Python::Module MPI::MPI_C ${CMAKE_DL_LIBS})

if(SKBUILD)
    # With the library inside it, a wheel cannot meet another version that is installed.
    target_link_libraries(sparvox_python PRIVATE sparvox_static)
    target_link_options(sparvox_python PRIVATE LINKER:--exclude-libs,ALL)
    install(TARGETS sparvox_python LIBRARY DESTINATION sparvox)
else()
    # This folder of the build tree serves as a PYTHONPATH.
    target_link_libraries(sparvox_python PRIVATE sparvox)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} sparvox/*.py*
        sparvox/py.typed)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/sparvox)
    foreach(file IN LISTS files)
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file}
            SYMBOLIC)
    endforeach()
endif()
