# Each package is installed outside the checkout, and runs the main job there. The builds that these
# tests start get this build's flags, so that a compiler cache has their objects.
polyglaze_add_test(packages ${CMAKE_COMMAND} -E env --unset=POLYGLAZE_PROBE
    POLYGLAZE_TEST_BUILD=${PROJECT_BINARY_DIR}
    "POLYGLAZE_TEST_CMAKE_ARGS=-DPOLYGLAZE_STRICT=${POLYGLAZE_STRICT} \
-DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE} '-DCMAKE_CXX_FLAGS_RELEASE=${CMAKE_CXX_FLAGS_RELEASE}'"
    CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} CCACHE_READONLY=1
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/python
    ${Python_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(packages PROPERTIES COST 80)

# Built here only for the linters to see.
add_executable(packaged_job_c EXCLUDE_FROM_ALL application/job.c)
add_executable(packaged_job_cpp EXCLUDE_FROM_ALL application/job.cpp)
target_link_libraries(packaged_job_c PRIVATE polyglaze)
target_link_libraries(packaged_job_cpp PRIVATE polyglaze)
