# A user's project. It names C++ alone, so svx_add_kernels must enable the other languages.
cmake_minimum_required(VERSION 3.22)
project(outside CXX)
set(CMAKE_CXX_STANDARD 17)

if(SPARVOX_URL)
    include(FetchContent)
    FetchContent_Declare(Sparvox GIT_REPOSITORY ${SPARVOX_URL} GIT_TAG main)
    FetchContent_MakeAvailable(Sparvox)
else()
    find_package(Sparvox 0.1 REQUIRED)
endif()

find_package(MPI REQUIRED COMPONENTS CXX)
add_executable(halves halves.cpp)
target_link_libraries(halves PRIVATE Sparvox::sparvox MPI::MPI_CXX)
svx_add_kernels(halves walk.svx.h)

foreach(library sparvox sparvox_static)
    add_executable(walk_${library} walk.c)
    target_link_libraries(walk_${library} PRIVATE Sparvox::${library})
    svx_add_kernels(walk_${library} walk.svx.h)
endforeach()
