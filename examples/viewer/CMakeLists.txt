find_package(glfw3 REQUIRED)

add_executable(viewer main.cpp live_filter.cpp)
target_link_libraries(viewer PRIVATE polyglaze::polyglaze fmt::fmt glfw PkgConfig::vips)
