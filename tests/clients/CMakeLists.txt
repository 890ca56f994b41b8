# Other people's programs, unmodified, on our OpenCL platform. They cannot load a sanitized library,
# so every test's name starts with "clients-", by which a sanitized run leaves them out.
find_package(OpenCL REQUIRED)
find_package(Boost REQUIRED)

# Debian installs PyOpenCL and OpenCV for its own Python, which need not be the first on the path.
set(POLYGLAZE_CLIENTS_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with PyOpenCL and OpenCV")
set(POLYGLAZE_PIGLIT_DIR /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/piglit CACHE PATH "piglit's folder")

add_executable(boost_compute_client programs/boost_compute.cpp)
target_link_libraries(boost_compute_client PRIVATE Boost::headers OpenCL::OpenCL Threads::Threads)

foreach(name IN ITEMS cache example exec installed libraries piglit_api piglit_kernels trace)
    string(REPLACE _ - test_name ${name})
    polyglaze_add_test(clients-${test_name} ${CMAKE_COMMAND} -E env
        POLYGLAZE_TEST_COMMAND=$<TARGET_FILE:polyglaze_cli>
        POLYGLAZE_TEST_PLATFORM=$<TARGET_FILE:polyglaze_opencl>
        POLYGLAZE_TEST_BOOST_COMPUTE=$<TARGET_FILE:boost_compute_client>
        POLYGLAZE_TEST_SPLIT_EXAMPLE=$<TARGET_FILE:example_split>
        POLYGLAZE_TEST_PIGLIT=${POLYGLAZE_PIGLIT_DIR}
        ${POLYGLAZE_CLIENTS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
endforeach()
polyglaze_spare_pocl(clients-piglit-api clients-piglit-kernels)
set_tests_properties(clients-piglit-api clients-piglit-kernels PROPERTIES COST 40)
