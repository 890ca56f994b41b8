add_executable(c_tests
    boundary_test.cpp compute_test.cpp embedding_test.cpp failover_test.cpp images_test.cpp
    pipeline_test.cpp ../common/allocation_counter.cpp)
target_link_libraries(c_tests PRIVATE gl_application test_harness ${CMAKE_DL_LIBS})

polyglaze_add_gl_test(c gl45 "^native|^opencl|^gl-compute.*OpenGL 4" ${no_leak_check}
    $<TARGET_FILE:c_tests> --gtest_filter=-CFailover.*)
polyglaze_spare_pocl(c)
polyglaze_add_test(example-c example_c)
polyglaze_add_test(c-failover ${CMAKE_COMMAND} -E env ${no_leak_check} MOCK_FAULTS=1 MOCK_GPU=1
    POLYGLAZE_OPENCL_VENDORS=$<TARGET_FILE:mock_opencl> $<TARGET_FILE:c_tests> --gtest_filter=CFailover.*)
