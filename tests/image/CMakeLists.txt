add_library(random_schedules OBJECT random_schedules.cpp)
target_link_libraries(random_schedules PUBLIC polyglaze_objects)

# Shapes, schedules, plans and tilings, on devices that exist only as descriptions.
add_executable(planner_tests
    column_cuts_test.cpp
    fit_plan_test.cpp
    graph_shape_test.cpp
    narrow_passes_test.cpp
    pass_kernel_test.cpp
    patch_passes_test.cpp
    planner_test.cpp
    planning.cpp
    schedule_test.cpp
    sliding_windows_test.cpp
    sweep_passes_test.cpp
    sweep_test.cpp
    tiler_test.cpp
    tuning_test.cpp
    ../common/allocation_counter.cpp)
target_link_libraries(planner_tests PRIVATE
    random_schedules polyglaze_objects GTest::gmock GTest::gtest_main)
polyglaze_add_test(planner planner_tests)

# Random schedules on every device.
add_executable(schedule_tests device_patches_test.cpp device_schedule_test.cpp
    device_sweeps_test.cpp)
target_link_libraries(schedule_tests PRIVATE random_schedules polyglaze_objects GTest::gtest_main)
polyglaze_add_device_tests(schedules schedule_tests)
