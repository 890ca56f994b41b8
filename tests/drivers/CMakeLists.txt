# The driver interface, on every driver of the registry and on the fake one.
add_executable(driver_tests
    command_list_test.cpp
    defaults_test.cpp
    driver_case.cpp
    external_test.cpp
    own_context_test.cpp
    vulkan_test.cpp
    ../common/allocation_counter.cpp
    ../runtime/fake_driver.cpp)
target_link_libraries(driver_tests PRIVATE polyglaze_objects GTest::gtest_main)
find_program(glslang_program glslangValidator REQUIRED)
set(compile_kernel ${glslang_program} --quiet -V ${CMAKE_CURRENT_SOURCE_DIR}/double_and_add.comp)
add_custom_command(TARGET driver_tests POST_BUILD
    COMMAND ${compile_kernel} -o $<TARGET_FILE_DIR:driver_tests>/double_and_add.spv
    COMMAND ${compile_kernel} -DMANY_VALUES -o $<TARGET_FILE_DIR:driver_tests>/double_and_add_last.spv
    VERBATIM)

set(suite ${no_leak_check} $<TARGET_FILE:driver_tests>)
polyglaze_add_gl_test(drivers gl45 "" "POCL_DEVICES=pthread pthread" ${suite})
polyglaze_add_gl_test(drivers-es20 es20 "" ${suite} --gtest_filter=*Drawing*)
# The layers allocate in every call.
polyglaze_add_validated_test(drivers-vulkan ${CMAKE_COMMAND} -E env GALLIVM_PERF=nopt
    ${suite} --gtest_filter=*Computing*:*Vulkan*-*Allocate*Warm*)

# Every validated test depends on this one, which passes only if the layers are there and watching.
find_package(Vulkan REQUIRED)
add_executable(missing_barrier missing_barrier.cpp)
target_link_libraries(missing_barrier PRIVATE Vulkan::Vulkan)
polyglaze_add_vulkan_test(vulkan-validation full ${no_leak_check} $<TARGET_FILE:missing_barrier>)
set_tests_properties(vulkan-validation PROPERTIES FIXTURES_SETUP vulkan_validation
    PASS_REGULAR_EXPRESSION "Validation Error: . SYNC-HAZARD-WRITE-AFTER-WRITE")
set_property(TEST vulkan-validation PROPERTY FAIL_REGULAR_EXPRESSION)
set_property(TEST vulkan-validation PROPERTY FIXTURES_REQUIRED)
