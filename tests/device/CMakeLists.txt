# One suite for every device. It uses only the public API and reads no file of the source tree, so
# the executable and the library can be carried to another machine.
add_library(test_harness OBJECT bitmap.cpp harness.cpp reference.cpp)
target_link_libraries(test_harness PUBLIC polyglaze fmt::fmt GTest::gtest_main)
target_compile_options(test_harness PRIVATE $<$<CONFIG:Release>:-O1>)  # For the references.

add_executable(device_tests
    builtins_test.cpp errors_test.cpp expressions.cpp formats_test.cpp frames_test.cpp
    functions_test.cpp graphs_test.cpp guarantees_test.cpp language_test.cpp plans_test.cpp
    pragmas_test.cpp streaming_test.cpp tiling_test.cpp)
target_link_libraries(device_tests PRIVATE test_harness)

set(suite $<TARGET_FILE:device_tests>)
polyglaze_add_test(device-opencl ${CMAKE_COMMAND} -E env POLYGLAZE_TEST_DEVICES=^opencl ${suite})
polyglaze_add_gl_test(device-gl45-compute gl45 "^gl-compute.*llvmpipe.*OpenGL 4" ${suite})
polyglaze_add_gl_test(device-es31-compute es31 "^gl-compute.*llvmpipe.*ES 3.1" ${suite})
polyglaze_add_gl_test(device-gl45-fragment gl45 "^gl-fragment.*llvmpipe.*OpenGL 4" ${suite})
polyglaze_add_gl_test(device-gl21-fragment gl21 "^gl-fragment.*llvmpipe.*OpenGL 2.1" ${suite})
polyglaze_add_gl_test(device-es30-fragment es30 "^gl-fragment.*llvmpipe.*ES 3.0" ${suite})
polyglaze_add_gl_test(device-es20-fragment es20 "^gl-fragment.*llvmpipe.*ES 2.0" ${suite})
# The longest tests start first.
set_tests_properties(device-opencl PROPERTIES COST 100)
polyglaze_spare_pocl(device-opencl)
