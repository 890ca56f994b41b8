foreach(name IN ITEMS color sharpen slider stream video)
    add_executable(example_${name} ${name}.cpp)
    target_link_libraries(example_${name} PRIVATE polyglaze::polyglaze)
endforeach()

foreach(name IN ITEMS reduction prefix_sum matrix_product n_body compaction)
    add_executable(example_${name} kernels/${name}.cpp)
    target_link_libraries(example_${name} PRIVATE polyglaze::polyglaze)
endforeach()

# An ordinary OpenCL program: all that it needs from Polyglaze is the extension's header.
find_package(OpenCL REQUIRED)
add_executable(example_split opencl/split.cpp)
target_include_directories(example_split PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(example_split PRIVATE OpenCL::OpenCL)

# The viewer reads its photograph with libvips, as the command does.
if(POLYGLAZE_BUILD_CLI)
    add_subdirectory(viewer)
endif()

add_subdirectory(swapchain)

add_executable(example_c c/sharpen.c)
target_link_libraries(example_c PRIVATE polyglaze::polyglaze)
target_compile_options(example_c PRIVATE -Wpedantic)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
