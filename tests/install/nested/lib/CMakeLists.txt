add_library(walk STATIC ../../project/walk.c)
target_compile_definitions(walk PRIVATE main=take_a_walk)
target_link_libraries(walk Sparvox::sparvox) # the plain signature, which cannot be mixed
svx_add_kernels(walk ../../project/walk.svx.h)
