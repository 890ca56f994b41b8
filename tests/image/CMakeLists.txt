# The planner and the tiler, on devices that exist only as limits.
add_executable(planner_tests
    graph_shape_test.cpp planner_test.cpp planning.cpp random_schedules.cpp schedule_test.cpp
    tiler_test.cpp)
target_link_libraries(planner_tests PRIVATE polyglaze_objects GTest::gmock GTest::gtest_main)
polyglaze_add_test(planner planner_tests)
