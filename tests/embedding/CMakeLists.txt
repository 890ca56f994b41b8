# The tests play the application, so they link the APIs that the library only loads.
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
find_package(OpenCL REQUIRED)

add_library(gl_application OBJECT gl_application.cpp)
target_link_libraries(gl_application PUBLIC test_harness OpenGL::OpenGL OpenGL::EGL)

add_executable(embedding_tests
    gl_lifetime_test.cpp gl_state_test.cpp gl_surfaces_test.cpp opencl_test.cpp
    gl_drivers_test.cpp gl_pipeline_test.cpp wrapped_memory_test.cpp ../common/allocation_counter.cpp)
target_link_libraries(embedding_tests PRIVATE gl_application test_harness OpenCL::OpenCL)

set(suite ${no_leak_check} $<TARGET_FILE:embedding_tests>)
polyglaze_add_test(embedding ${CMAKE_COMMAND} -E env "POCL_DEVICES=pthread pthread" ${suite})
polyglaze_add_gl_test(embedding-gl21 gl21 "" ${suite} --gtest_filter=*/GlFragment)
polyglaze_add_gl_test(embedding-es30 es30 "" ${suite} --gtest_filter=*/EsFragment)
polyglaze_add_gl_test(embedding-es20 es20 "" ${suite} --gtest_filter=*/EsFragment)

add_executable(cuda_embedding_tests cuda_application.cpp cuda_test.cpp)
target_link_libraries(cuda_embedding_tests PRIVATE test_harness ${CMAKE_DL_LIBS})

# The tests of Vulkan in C are here too, since they need the same application.
find_package(Vulkan REQUIRED)
add_executable(vulkan_embedding_tests
    vulkan_application.cpp vulkan_device_test.cpp vulkan_ordering_test.cpp vulkan_surfaces_test.cpp
    ../c/vulkan_frame.c ../c/vulkan_test.cpp)
target_link_libraries(vulkan_embedding_tests PRIVATE test_harness Vulkan::Vulkan)
polyglaze_add_validated_test(embedding-vulkan
    ${CMAKE_COMMAND} -E env GALLIVM_PERF=nopt POLYGLAZE_DEVICE=vulkan ${no_leak_check}
    $<TARGET_FILE:vulkan_embedding_tests>)
