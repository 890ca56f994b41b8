find_package(Python3 REQUIRED)
polyglaze_add_test(viewer ${CMAKE_COMMAND} -E env ${no_leak_check}
    ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/viewer_test.py $<TARGET_FILE:viewer>)
polyglaze_add_validated_test(swapchain ${on_lavapipe} ${vulkan_full} ${no_leak_check}
    ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/swapchain_test.py $<TARGET_FILE:example_swapchain>)
