#include "shared_options.hpp"

#include "values.hpp"

namespace polyglaze::cli {

CLI::Option* add_steps(CLI::App& command, std::vector<std::string>& words) {
    return command.add_option("STEP", words, "Filters and their arguments")->type_name("");
}

void add_device_options(CLI::App& command, RenderSettings& settings) {
    command
        .add_option("--device", settings.device,
                    "auto, all, an id, an API, gpu, cpu or part of a name; or a list with commas")
        ->type_name("DEVICE");
    add_parsed_option(command, "--threads", settings.threads, CountUpTo{1024},
                      "The threads of the native device; by default, one for each core")
        ->type_name("N");
    add_parsed_option(command, "--memory-limit", settings.memory_limit, parse_byte_count,
                      "The memory to work in on a device, and to read a file in, such as 64M or 2G")
        ->type_name("SIZE");
    add_parsed_option(command, "--intermediates", settings.intermediates, parse_intermediates,
                      "Bits per sample between passes; less than 32 is faster, coarser and clamped")
        ->type_name("8|16|32");
    command.add_flag("--raw", settings.raw, "Treat the pixels as plain data: no color conversion");
}

void add_render_options(CLI::App& command, RenderSettings& settings) {
    add_device_options(command, settings);
    add_parsed_option(command, "--policy", settings.policy, parse_policy,
                      "How several devices share the tiles; by default, by their measured speed")
        ->type_name("balanced|greedy|in-turn");
    add_parsed_option(command, "--tile", settings.max_tile_edge, parse_tile_edge,
                      "The longest edge of a tile, in pixels")
        ->type_name("N");
    command.add_flag("--explain", settings.explain,
                     "Describe the passes, tiles, devices and times on standard error");
    command.add_flag("--check", settings.check_reach,
                     "Fail at the first read beyond the reach that a filter of yours declares");
    command.add_option("--trace", settings.trace_file, "Write a timeline as Chrome trace JSON")
        ->type_name("FILE");
}

void add_decoder_options(CLI::App& command, std::optional<int>& page, RenderSettings& settings) {
    add_parsed_option(command, "--page", page, parse_page, "Just this page or frame, from 0")
        ->type_name("N");
    command.add_flag("--full-decode", settings.full_decode,
                     "Decode a JPEG at its full size, even if the first step shrinks it much");
}

void add_sample_options(CLI::App& command, OutputSettings& settings) {
    add_parsed_option(command, "--depth", settings.depth, parse_depth,
                      "The result's samples: 8, 10, 12 or 16 bits; f16, 32 or 64 for floats; "
                      "i8, i16, i32 or u32")
        ->type_name("DEPTH");
    add_parsed_option(command, "--channels", settings.channels, CountUpTo{4},
                      "The result's channels: grey, grey and alpha, RGB or RGBA")
        ->type_name("1|2|3|4");
    add_parsed_option(command, "--profile", settings.profile, parse_profile,
                      "The result's color space; by default, the input's")
        ->type_name("srgb|p3|FILE.icc");
}

void add_encoder_options(CLI::App& command, OutputSettings& settings) {
    add_parsed_option(command, "--metadata", settings.metadata, parse_metadata_policy,
                      "What is kept; by default, safe: all but the location and serial numbers, "
                      "which stay only if OUT is IN")
        ->type_name("all|safe|none");
    add_parsed_option(command, "--quality", settings.quality, CountUpTo{100},
                      "For JPEG, WebP, AVIF, HEIF and JPEG XL; by default, 92")
        ->type_name("1..100");
    command.add_flag("--lossless", settings.lossless, "Compress without loss, as WebP can");
    command.add_flag("--progressive", settings.progressive,
                     "Write a file that shows while it loads, as JPEG can");
    add_parsed_option(command, "--subsampling", settings.subsampling, parse_subsampling,
                      "The resolution of chroma; by default, 444 from quality 90 up")
        ->type_name("444|420");
}

}  // namespace polyglaze::cli
