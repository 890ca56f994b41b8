find_package(OpenCL REQUIRED)

add_executable(polyglaze_bench polyglaze_bench.cpp)
target_link_libraries(polyglaze_bench PRIVATE polyglaze::polyglaze fmt::fmt)

add_executable(api_bench api_bench.cpp)
target_link_libraries(api_bench PRIVATE polyglaze::polyglaze fmt::fmt)

add_executable(kernel_bench kernel_bench.cpp)
target_link_libraries(kernel_bench PRIVATE polyglaze::polyglaze fmt::fmt OpenCL::OpenCL)

add_executable(pipeline_bench pipeline_bench.cpp)
target_link_libraries(pipeline_bench PRIVATE polyglaze::polyglaze fmt::fmt OpenCL::OpenCL)

add_executable(sharing_bench sharing_bench.cpp)
target_link_libraries(sharing_bench PRIVATE polyglaze::polyglaze fmt::fmt)

# launch_bench links the library's objects, because its plain GL calls use the internal GL loader.
add_executable(launch_bench launch_bench.cpp)
target_link_libraries(launch_bench PRIVATE polyglaze_objects OpenCL::OpenCL)

# platform_bench is an ordinary OpenCL program. It runs without libpolyglaze and libfmt.
add_executable(platform_bench
    platform_bench.cpp platform_costs.cpp platform_devices.cpp platform_scaling.cpp)
target_include_directories(platform_bench PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(platform_bench PRIVATE fmt::fmt-header-only OpenCL::OpenCL)
