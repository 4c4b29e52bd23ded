# A user's project with its kernels in a library. Only lib/ comes to know of CUDA and OpenMP.
cmake_minimum_required(VERSION 3.22)
project(nested C)
find_package(Sparvox 0.1 REQUIRED)
add_subdirectory(lib)
add_subdirectory(app)
