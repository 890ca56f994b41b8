# The IR, its optimization passes and its back ends. These tests use the library's internals, so
# they take only the objects of the harness, and not the shared library that it links.
add_executable(compiler_tests
    backends_test.cpp conversions_test.cpp gpu_samples_test.cpp inline_test.cpp ir_test.cpp ptx_test.cpp run_on_device.cpp
    memory_model_test.cpp spirv_test.cpp subgroups_test.cpp types_test.cpp
    narrow_test.cpp parallel_loops_test.cpp unroll_test.cpp vectorize_test.cpp verifier_test.cpp ../compute/random_program.cpp
    $<TARGET_OBJECTS:test_harness>)
target_link_libraries(compiler_tests PRIVATE polyglaze_objects GTest::gmock GTest::gtest_main)
polyglaze_add_device_tests(compiler compiler_tests)
polyglaze_add_vulkan_test(compiler-vulkan-minimal minimal
    $<TARGET_FILE:compiler_tests> --gtest_filter=Devices.*:On/*)
