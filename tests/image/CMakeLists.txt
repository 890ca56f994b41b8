# The planner and the tiler, on devices that exist only as limits.
add_executable(planner_tests planner_test.cpp planning.cpp tiler_test.cpp unroll_test.cpp)
target_link_libraries(planner_tests PRIVATE polyglaze_objects GTest::gtest_main)
polyglaze_add_test(planner planner_tests)
