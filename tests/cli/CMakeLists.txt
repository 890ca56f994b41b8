find_package(nlohmann_json REQUIRED)

add_executable(cli_tests
    batch_test.cpp commands_test.cpp failures_test.cpp files_test.cpp large_files_test.cpp
    alpha_test.cpp color_test.cpp measurements_test.cpp pages_test.cpp
    stats_test.cpp steps_test.cpp stream_test.cpp support.cpp)
target_link_libraries(cli_tests PRIVATE
    GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json PkgConfig::lcms PkgConfig::vips)
target_sources(cli_tests PRIVATE exr_test.cpp raster_formats_test.cpp tiff_test.cpp)
target_link_libraries(cli_tests PRIVATE PkgConfig::raster_codecs)
find_package(ZLIB REQUIRED)
target_sources(cli_tests PRIVATE metadata_test.cpp)
target_link_libraries(cli_tests PRIVATE PkgConfig::metadata ZLIB::ZLIB)
target_compile_definitions(cli_tests PRIVATE
    POLYGLAZE_PROGRAM="$<TARGET_FILE:polyglaze_cli>"
    MOCK_DRIVER="$<TARGET_FILE:mock_opencl>"
    POLYGLAZE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    POLYGLAZE_VERSION="${PROJECT_VERSION}")
add_dependencies(cli_tests polyglaze_cli polyglaze_probe mock_opencl)

polyglaze_add_test(cli cli_tests)
set_tests_properties(cli PROPERTIES COST 50)
polyglaze_spare_pocl(cli)

find_package(GIF REQUIRED)
find_package(ZLIB REQUIRED)
target_sources(cli_tests PRIVATE photo_formats_test.cpp photo_frames_test.cpp)
target_link_libraries(cli_tests PRIVATE GIF::GIF PkgConfig::photo_codecs ZLIB::ZLIB)
