# The built-in filters against references in float64. Like device_tests, it uses only the public API
# and reads no file of the source tree.
add_executable(filter_tests
    arguments_test.cpp blending.cpp channels_test.cpp color_test.cpp colorimetry.cpp
    combining_test.cpp convert_test.cpp lut_test.cpp matrix.cpp moving_test.cpp
    neighborhood_test.cpp resampling.cpp not_a_number_test.cpp photograph_test.cpp
    resize_test.cpp support.cpp video_test.cpp warp_test.cpp windows_test.cpp)
target_link_libraries(filter_tests PRIVATE test_harness)

polyglaze_add_device_tests(filters filter_tests)
if(avx512_vbmi IN_LIST instruction_sets)
    polyglaze_add_native_test(filters avx512 $<TARGET_FILE:filter_tests>)  # It cannot permute bytes.
endif()
set_tests_properties(filters-opencl PROPERTIES COST 60)

if(POLYGLAZE_BUILD_CLI)
    polyglaze_add_test(filters-opencv
        ${CMAKE_COMMAND} -E env ${no_leak_check} POLYGLAZE_DEVICE=native
        ${POLYGLAZE_CLIENTS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/opencv_test.py
        $<TARGET_FILE:polyglaze_cli>)
    polyglaze_add_test(filters-page
        ${PROJECT_SOURCE_DIR}/scripts/document_filters.py --check $<TARGET_FILE:polyglaze_cli>)
endif()
