add_executable(c_tests boundary_test.cpp compute_test.cpp embedding_test.cpp images_test.cpp)
target_link_libraries(c_tests PRIVATE gl_application test_harness)

polyglaze_add_gl_test(c gl45 "^opencl|^gl-compute.*OpenGL 4" ${no_leak_check} $<TARGET_FILE:c_tests>)
polyglaze_spare_pocl(c)
polyglaze_add_test(example-c example_c)
