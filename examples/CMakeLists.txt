add_executable(example_sharpen sharpen.cpp)
target_link_libraries(example_sharpen PRIVATE polyglaze::polyglaze)

# It reads its photograph with libvips, as the command does.
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(viewer)
endif()
