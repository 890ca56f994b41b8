find_package(glfw3 REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(example_swapchain gpu.cpp main.cpp swapchain.cpp)
target_link_libraries(example_swapchain PRIVATE polyglaze::polyglaze glfw Vulkan::Vulkan)
