# One suite for every device. It uses only the public API and reads no file of the source tree, so
# the executable and the library can be carried to another machine.
add_executable(device_tests
    bitmap.cpp expressions.cpp harness.cpp reference.cpp
    builtins_test.cpp errors_test.cpp formats_test.cpp functions_test.cpp graphs_test.cpp
    guarantees_test.cpp language_test.cpp pragmas_test.cpp tiling_test.cpp)
target_link_libraries(device_tests PRIVATE polyglaze fmt::fmt GTest::gtest_main)
# GoogleTest's macros take much longer to optimise further than they take to run.
target_compile_options(device_tests PRIVATE $<$<CONFIG:Release>:-O1>)
polyglaze_add_test(device device_tests)
