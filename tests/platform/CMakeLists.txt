# An ordinary OpenCL program, which finds our platform through the system's loader.
find_package(OpenCL REQUIRED)

add_executable(platform_tests
    buffers_test.cpp devices_test.cpp events_test.cpp images_test.cpp kernels_test.cpp
    lifetime_test.cpp programs_test.cpp random_commands_test.cpp scheduling_test.cpp)
add_dependencies(platform_tests polyglaze_opencl)
target_include_directories(platform_tests PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(platform_tests PRIVATE
    GTest::gmock GTest::gtest_main OpenCL::OpenCL Threads::Threads)

set(alone ${CMAKE_COMMAND} -E env OCL_ICD_VENDORS=$<TARGET_FILE:polyglaze_opencl>)
polyglaze_add_test(platform ${alone} POLYGLAZE_OPENCL_VENDORS=pocl.icd
    POLYGLAZE_TEST_OPENCL_DEVICES=1 $<TARGET_FILE:platform_tests>)

# Two devices of one vendor and one of another. They all get work, since POLYGLAZE_DEVICE names
# them.
polyglaze_add_test(platform-together ${alone} ${no_leak_check} POLYGLAZE_OPENCL_VENDORS=pocl.icd
    "POCL_DEVICES=basic pthread" POLYGLAZE_OPENCL_LIBRARIES=libRusticlOpenCL.so.1
    RUSTICL_ENABLE=llvmpipe POLYGLAZE_DEVICE=opencl:0,opencl:1,opencl:2
    POLYGLAZE_TEST_OPENCL_DEVICES=3 $<TARGET_FILE:platform_tests>)

# A program that links the library too. It clears its cache, so that is a folder of its own.
add_executable(shared_runtime_tests shared_runtime_test.cpp)
add_dependencies(shared_runtime_tests polyglaze_opencl)
target_link_libraries(shared_runtime_tests PRIVATE
    polyglaze GTest::gmock GTest::gtest_main OpenCL::OpenCL Threads::Threads)
polyglaze_add_test(platform-shared-runtime ${alone} POLYGLAZE_OPENCL_VENDORS=pocl.icd
    POLYGLAZE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache $<TARGET_FILE:shared_runtime_tests>)
