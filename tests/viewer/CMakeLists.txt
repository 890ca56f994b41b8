find_package(Python3 REQUIRED)
polyglaze_add_test(viewer Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/viewer_test.py $<TARGET_FILE:viewer>)
