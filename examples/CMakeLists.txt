add_executable(example_sharpen sharpen.cpp)
target_link_libraries(example_sharpen PRIVATE polyglaze::polyglaze)

add_executable(example_stream stream.cpp)
target_link_libraries(example_stream PRIVATE polyglaze::polyglaze)

foreach(name IN ITEMS reduction prefix_sum matrix_product n_body)
    add_executable(example_${name} kernels/${name}.cpp)
    target_link_libraries(example_${name} PRIVATE polyglaze::polyglaze)
endforeach()

# It reads its photograph with libvips, as the command does.
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(viewer)
endif()
