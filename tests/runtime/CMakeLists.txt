set(scheduler_tests
    fake_driver.cpp interop_test.cpp placement_test.cpp scheduler_test.cpp staging_test.cpp
    task_graph_test.cpp thread_pool_test.cpp)

add_executable(runtime_tests
    ${scheduler_tests}
    blob_store_test.cpp
    cache_test.cpp
    device_list_test.cpp
    fork_test.cpp
    gl_test.cpp
    glsl_test.cpp
    launch_list_test.cpp
    memory_pool_test.cpp
    no_threads_test.cpp
    opencl_test.cpp
    platform_binary_test.cpp
    program_cache_test.cpp
    signal_guard_test.cpp
    ../common/allocation_counter.cpp
    ${PROJECT_SOURCE_DIR}/frontends/opencl/programs/binary_format.cpp
    ${PROJECT_SOURCE_DIR}/frontends/opencl/dispatch/status.cpp)
target_include_directories(runtime_tests PRIVATE ${PROJECT_SOURCE_DIR}/frontends/opencl)
find_library(rapidcheck_library rapidcheck REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS EGL)
target_link_libraries(runtime_tests PRIVATE
    polyglaze_objects OpenGL::EGL GTest::gmock GTest::gtest_main ${rapidcheck_library})

# Run by hand, the property takes a new seed each time.
polyglaze_add_test(runtime
    ${CMAKE_COMMAND} -E env "RC_PARAMS=seed=1 max_success=500" $<TARGET_FILE:runtime_tests>)
polyglaze_add_gl_test(runtime-es20 es20 "" $<TARGET_FILE:runtime_tests> --gtest_filter=*GlDraw*)

# The scheduler on the fake driver, and the thread pool, once more under ThreadSanitizer. That cannot
# be combined with the other sanitizers.
if(NOT CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    file(GLOB_RECURSE scheduler_sources CONFIGURE_DEPENDS ../../src/base/*.cpp ../../src/os/*.cpp
         ../../src/hal/*.cpp ../../src/runtime/*.cpp ../../src/drivers/native/thread_pool.cpp)
    list(FILTER scheduler_sources EXCLUDE REGEX "/(cache|device_list|probe|process|selection|helper_process)[.]cpp$")
    list(FILTER scheduler_sources EXCLUDE REGEX "/os/posix/command/")
    add_executable(race_tests ${scheduler_tests} ${scheduler_sources})
    target_include_directories(race_tests PRIVATE ../../src ../../include)
    target_compile_options(race_tests PRIVATE -g1 -fsanitize=thread)
    target_link_options(race_tests PRIVATE -fsanitize=thread)
    target_link_libraries(race_tests PRIVATE
        Boost::headers fmt::fmt xxhash GTest::gtest_main ${rapidcheck_library} ${CMAKE_DL_LIBS})
    polyglaze_add_test(races
        ${CMAKE_COMMAND} -E env "RC_PARAMS=seed=1 max_success=100" $<TARGET_FILE:race_tests>)
endif()
