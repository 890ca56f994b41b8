#include "shared_options.hpp"

#include "values.hpp"

namespace polyglaze::cli {

CLI::Option* add_steps(CLI::App& command, std::vector<std::string>& words) {
    return command.add_option("STEP", words, "Filters and their arguments")->type_name("");
}

void add_render_options(CLI::App& command, RenderSettings& settings) {
    command
        .add_option("--device", settings.device,
                    "auto, all, an id, an API, gpu, cpu or part of a name; or a list with commas")
        ->type_name("DEVICE");
    add_parsed_option(command, "--policy", settings.policy, parse_policy,
                      "How several devices share the tiles; by default, by their measured speed")
        ->type_name("balanced|greedy|in-turn");
    add_parsed_option(command, "--tile", settings.max_tile_edge, parse_tile_edge,
                      "The longest edge of a tile, in pixels")
        ->type_name("N");
    add_parsed_option(command, "--memory-limit", settings.memory_limit, parse_byte_count,
                      "The device memory to work in, such as 64M or 2G")
        ->type_name("SIZE");
    add_parsed_option(command, "--intermediates", settings.intermediates, parse_depth,
                      "Bits per sample between passes; less than 32 is faster, coarser and clamped")
        ->type_name("8|16|32");
    command.add_flag("--raw", settings.raw, "Treat the pixels as plain data: no colour conversion");
    command.add_flag("--explain", settings.explain,
                     "Describe the passes, tiles, devices and times on standard error");
    command.add_option("--trace", settings.trace_file, "Write a timeline as Chrome trace JSON")
        ->type_name("FILE");
}

void add_sample_options(CLI::App& command, OutputSettings& settings) {
    add_parsed_option(command, "--depth", settings.depth, parse_depth,
                      "The result's bits per sample; 32 is float")
        ->type_name("8|16|32");
    add_parsed_option(command, "--channels", settings.channels, CountUpTo{4},
                      "The result's channels: grey, grey and alpha, RGB or RGBA")
        ->type_name("1|2|3|4");
}

void add_quality_option(CLI::App& command, OutputSettings& settings) {
    add_parsed_option(command, "--quality", settings.quality, CountUpTo{100},
                      "For JPEG, WebP, AVIF, HEIF and JPEG XL; by default, 92")
        ->type_name("1..100");
}

}  // namespace polyglaze::cli
