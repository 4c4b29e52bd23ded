add_executable(app app.c)
target_link_libraries(app PRIVATE walk)
