find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET GLOBAL vips-cpp>=8.12)

add_executable(polyglaze_cli
    batch_command.cpp
    batch_files.cpp
    cache_command.cpp
    command_line.cpp
    compile_command.cpp
    devices_command.cpp
    exec_command.cpp
    file_format.cpp
    file_set.cpp
    file_target.cpp
    filters_command.cpp
    frame_filter.cpp
    frame_layout.cpp
    frame_pipe.cpp
    frame_relay.cpp
    input_file.cpp
    kept_inputs.cpp
    libvips.cpp
    main.cpp
    output_file.cpp
    progress_bar.cpp
    rendering.cpp
    replacement_file.cpp
    row_pipe.cpp
    run_command.cpp
    shared_options.cpp
    stats_command.cpp
    steps.cpp
    stored_image.cpp
    stream_command.cpp
    streamed_inputs.cpp
    temporary_folder.cpp
    upright_rows.cpp
    values.cpp)
target_link_libraries(polyglaze_cli PRIVATE
    polyglaze CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::vips)
add_dependencies(polyglaze_cli polyglaze_opencl)
target_compile_definitions(polyglaze_cli PRIVATE
    POLYGLAZE_PLATFORM_FROM_COMMAND="../lib/$<TARGET_FILE_NAME:polyglaze_opencl>")
set_target_properties(polyglaze_cli PROPERTIES OUTPUT_NAME polyglaze)
