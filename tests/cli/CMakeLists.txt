find_package(GIF REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(cli_tests
    alpha_test.cpp batch_test.cpp color_test.cpp commands_test.cpp exr_test.cpp failures_test.cpp
    files_test.cpp large_files_test.cpp measurements_test.cpp metadata_test.cpp pages_test.cpp
    photo_damage_test.cpp photo_formats_test.cpp photo_frames_test.cpp raster_formats_test.cpp
    reduced_decoding_test.cpp stats_test.cpp steps_test.cpp stream_test.cpp support.cpp tiff_test.cpp
    tune_test.cpp)
target_link_libraries(cli_tests PRIVATE
    GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json GIF::GIF ZLIB::ZLIB
    PkgConfig::codecs PkgConfig::lcms PkgConfig::metadata PkgConfig::vips)
target_compile_definitions(cli_tests PRIVATE
    POLYGLAZE_PROGRAM="$<TARGET_FILE:polyglaze_cli>"
    MOCK_DRIVER="$<TARGET_FILE:mock_opencl>"
    WITHOUT_NATIVE="${without_native}"
    POLYGLAZE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    POLYGLAZE_VERSION="${PROJECT_VERSION}")
add_dependencies(cli_tests polyglaze_cli polyglaze_probe mock_opencl library_without_native)

polyglaze_add_test(cli cli_tests)
set_tests_properties(cli PROPERTIES COST 50)
polyglaze_spare_pocl(cli)
