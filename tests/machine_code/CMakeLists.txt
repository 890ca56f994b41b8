# The LLVM back end and the compiler behind it, for each instruction set that this machine runs or
# emulates. These tests need no device.
add_executable(machine_code_tests
    arithmetic_test.cpp binary_test.cpp cpu_kernel.cpp emulator.cpp memory_test.cpp)
target_link_libraries(machine_code_tests PRIVATE polyglaze_objects GTest::gmock GTest::gtest_main)
add_dependencies(machine_code_tests polyglaze_native)

execute_process(COMMAND ${POLYGLAZE_LLVM_CONFIG} --bindir
    OUTPUT_VARIABLE llvm_tools OUTPUT_STRIP_TRAILING_WHITESPACE)
target_compile_definitions(machine_code_tests PRIVATE LLVM_TOOLS="${llvm_tools}")
polyglaze_add_test(machine-code $<TARGET_FILE:machine_code_tests>)
