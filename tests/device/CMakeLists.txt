# One suite for every device. It uses only the public API and reads no file of the source tree, so
# the executable and the library can be carried to another machine.
add_library(test_harness OBJECT bitmap.cpp harness.cpp reference.cpp)
target_include_directories(test_harness PUBLIC .)
target_link_libraries(test_harness PUBLIC polyglaze fmt::fmt GTest::gtest_main)
target_compile_options(test_harness PRIVATE $<$<CONFIG:Release>:-O1>)  # Speeds up the references.

add_executable(device_tests
    budgets_test.cpp
    builtins_test.cpp color_spaces_test.cpp declarations_test.cpp errors_test.cpp expressions.cpp
    formats_test.cpp frames_test.cpp functions_test.cpp graphs_test.cpp guarantees_test.cpp
    known_filters_test.cpp language_test.cpp maps_test.cpp measurements_test.cpp plans_test.cpp pragmas_test.cpp
    far_reads_test.cpp long_loops_test.cpp pipeline_test.cpp ../common/allocation_counter.cpp
    profiles.cpp sampling_test.cpp statistics_test.cpp streaming_test.cpp tiling_test.cpp
    repeats_test.cpp wide_blur_test.cpp)
target_link_libraries(device_tests PRIVATE test_harness GTest::gmock PkgConfig::lcms)

polyglaze_add_device_tests(device device_tests)
# The longest tests start first.
set_tests_properties(device-opencl PROPERTIES COST 100)
set_tests_properties(device-vulkan PROPERTIES COST 50)

# The validation layers allocate in every call, so the tests that count allocations run without them.
set(counting *Prepared.*Allocat*)
set_property(TEST device-vulkan APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-${counting})
polyglaze_add_test(device-vulkan-allocations
    ${on_lavapipe} ${vulkan_full} $<TARGET_FILE:device_tests> --gtest_filter=Devices.*:${counting})
polyglaze_add_vulkan_test(device-vulkan-minimal minimal
    $<TARGET_FILE:device_tests> --gtest_filter=Devices.*:*Formats.*:*Functions.*)
