add_executable(process_client client.cpp client_scene.cpp)
target_link_libraries(process_client PRIVATE polyglaze::polyglaze fmt::fmt)

add_library(mock_opencl MODULE mock_opencl.cpp)
target_include_directories(mock_opencl PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mock_opencl PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

# A locale with a decimal comma, since few machines have one installed.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
find_program(localedef_program localedef REQUIRED)
add_custom_command(
    OUTPUT ${locales}/de_DE/LC_NUMERIC
    COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
    COMMAND ${localedef_program} -i de_DE -f ISO-8859-1 ${locales}/de_DE
    VERBATIM)

add_executable(process_tests
    application_test.cpp cache_test.cpp child.cpp trouble_test.cpp
    ${locales}/de_DE/LC_NUMERIC)
add_dependencies(process_tests process_client mock_opencl)
target_include_directories(process_tests PRIVATE ..)
target_compile_definitions(process_tests PRIVATE
    CLIENT_PROGRAM="$<TARGET_FILE:process_client>"
    MOCK_DRIVER="$<TARGET_FILE:mock_opencl>"
    POLYGLAZE_LIBRARY="$<TARGET_FILE:polyglaze>"
    LOCALE_FOLDER="${locales}"
    READELF_PROGRAM="${CMAKE_READELF}")
target_link_libraries(process_tests PRIVATE GTest::gmock GTest::gtest_main)

polyglaze_add_test(process process_tests)
set_tests_properties(process PROPERTIES COST 30)
polyglaze_spare_pocl(process)
