# find_package(Sparvox) gives the targets Sparvox::sparvox and Sparvox::sparvox_static, and
# svx_add_kernels(target header...).
if(CMAKE_VERSION VERSION_LESS 3.22)
    set(Sparvox_FOUND FALSE)
    set(Sparvox_NOT_FOUND_MESSAGE "Sparvox needs CMake 3.22 or later")
    return()
endif()

cmake_policy(VERSION 3.22) # find_package confines this to our own functions
include(${CMAKE_CURRENT_LIST_DIR}/SparvoxTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake)
