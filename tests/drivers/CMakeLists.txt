# The driver interface, on every driver of the registry and on the fake one.
add_executable(driver_tests
    command_list_test.cpp
    defaults_test.cpp
    driver_case.cpp
    external_test.cpp
    own_context_test.cpp
    ../common/allocation_counter.cpp
    ../runtime/fake_driver.cpp)
target_link_libraries(driver_tests PRIVATE polyglaze_objects GTest::gtest_main)

set(suite ${no_leak_check} $<TARGET_FILE:driver_tests>)
polyglaze_add_gl_test(drivers gl45 "" "POCL_DEVICES=pthread pthread" ${suite})
polyglaze_add_gl_test(drivers-es20 es20 "" ${suite} --gtest_filter=*Drawing*)
