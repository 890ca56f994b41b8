# The helper that tries a driver. The libraries look for it in their own folder.
add_executable(polyglaze_probe main.cpp self_test.cpp)
target_include_directories(polyglaze_probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(polyglaze_probe PRIVATE polyglaze Boost::headers fmt::fmt)
set_target_properties(polyglaze_probe PROPERTIES
    EXCLUDE_FROM_ALL FALSE  # A project that links only the library needs it too.
    OUTPUT_NAME polyglaze-probe RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
