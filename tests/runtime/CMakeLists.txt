add_executable(runtime_tests
    blob_store_test.cpp
    cache_test.cpp
    device_list_test.cpp
    fake_driver.cpp
    gl_test.cpp
    glsl_test.cpp
    memory_pool_test.cpp
    opencl_test.cpp
    program_cache_test.cpp
    scheduler_test.cpp
    task_graph_test.cpp)
target_compile_options(runtime_tests PRIVATE $<$<CONFIG:Release>:-O1>)
find_library(rapidcheck_library rapidcheck REQUIRED)
target_link_libraries(runtime_tests PRIVATE
    polyglaze_objects GTest::gmock GTest::gtest_main ${rapidcheck_library})

# Run by hand, the property takes a new seed each time.
polyglaze_add_test(runtime
    ${CMAKE_COMMAND} -E env "RC_PARAMS=seed=1 max_success=500" $<TARGET_FILE:runtime_tests>)
polyglaze_add_gl_test(runtime-es20 es20 "" $<TARGET_FILE:runtime_tests> --gtest_filter=*GlDraw*)
