add_executable(example_sharpen sharpen.cpp)
target_link_libraries(example_sharpen PRIVATE polyglaze::polyglaze)
