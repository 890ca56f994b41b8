#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "commands.hpp"
#include "errors.hpp"
#include "polyglaze/diagnostics.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

constexpr const char* program_examples = R"(Examples:
  polyglaze run in.jpg out.jpg unsharp sigma=2 exposure stops=0.3
  polyglaze filters
  polyglaze run --help

Exit status: 0, 1 for a failure, 2 for a wrong call.)";

constexpr const char* run_examples =
    R"(A step is a built-in filter's name or a .glsl file, then its key=value arguments.
With no steps the image is copied. OUT's extension chooses its format.

Examples:
  polyglaze run in.jpg out.jpg unsharp sigma=2 amount=0.8 saturation amount=1.2
  polyglaze run in.png out.png my_filter.glsl tint=1,0.5,0 mask=mask.png
  polyglaze run in.png out.tif --depth 16 --device gpu --explain blur sigma=8)";

constexpr const char* devices_examples = R"(Examples:
  polyglaze devices
  polyglaze devices --json)";

constexpr const char* filters_examples = R"(Examples:
  polyglaze filters
  polyglaze filters unsharp
  polyglaze filters my_filter.glsl)";

constexpr const char* compile_examples = R"(Examples:
  polyglaze compile my_filter.glsl
  polyglaze compile blur sigma=2 exposure --target opencl-cpu)";

constexpr const char* exec_examples =
    R"(The program and its arguments come after --. The exit status is the program's.

Examples:
  polyglaze exec -- clinfo -l
  polyglaze exec --device gpu --trace trace.json -- python3 script.py)";

constexpr const char* cache_examples = R"(Examples:
  polyglaze cache
  polyglaze cache clear)";

void add_device_options(CLI::App& command, RunRequest& request) {
    command
        .add_option("--device", request.device,
                    "auto, all, an id, gpu, cpu or part of a name; or a list with commas")
        ->type_name("DEVICE");
    command
        .add_option_function<std::string>(
            "--policy",
            [&request](const std::string& text) { request.policy = parse_policy(text); },
            "How several devices share the tiles; by default, by their measured speed")
        ->type_name("balanced|greedy|in-turn");
    command
        .add_option_function<std::string>(
            "--tile",
            [&request](const std::string& text) { request.max_tile_edge = parse_tile_edge(text); },
            "The longest edge of a tile, in pixels")
        ->type_name("N");
    command
        .add_option_function<std::string>(
            "--memory-limit",
            [&request](const std::string& text) { request.memory_limit = parse_byte_count(text); },
            "The device memory to work in, such as 64M or 2G")
        ->type_name("SIZE");
    command
        .add_option_function<std::string>(
            "--intermediates",
            [&request](const std::string& text) {
                request.intermediates = parse_depth("--intermediates", text);
            },
            "Bits per sample between passes; less than 32 is faster, coarser and clamped")
        ->type_name("8|16|32");
}

void add_file_options(CLI::App& command, RunRequest& request) {
    command.add_flag("--raw", request.raw, "Treat the files as plain data: no colour conversion");
    command
        .add_option_function<std::string>(
            "--depth",
            [&request](const std::string& text) { request.depth = parse_depth("--depth", text); },
            "OUT's bits per sample; 32 is float")
        ->type_name("8|16|32");
    command
        .add_option_function<std::string>(
            "--channels",
            [&request](const std::string& text) { request.channels = parse_channels(text); },
            "OUT's channels: grey, grey and alpha, RGB or RGBA")
        ->type_name("1|2|3|4");
}

void add_run(CLI::App& program) {
    // The options fill it in, and the command's callback keeps it alive.
    const auto request = std::make_shared<RunRequest>();
    CLI::App& command = *program.add_subcommand("run", "Run filters on an image file");
    command.add_option("IN", request->input, "The image to read")->required()->type_name("");
    command.add_option("OUT", request->output, "The image to write")->required()->type_name("");
    command.add_option("STEP", request->steps, "Filters and their arguments")->type_name("");
    add_device_options(command, *request);
    add_file_options(command, *request);
    command.add_flag("--explain", request->explain,
                     "Describe the passes, tiles, devices and times on standard error");
    command.add_option("--trace", request->trace_file, "Write a timeline as Chrome trace JSON")
        ->type_name("FILE");
    command.footer(run_examples);
    command.callback([request] { run_filters(*request); });
}

void add_devices(CLI::App& program) {
    CLI::App& command = *program.add_subcommand("devices", "List the devices, the preferred first");
    const CLI::Option* json =
        command.add_flag("--json")->description("Print an array of JSON objects");
    command.footer(devices_examples);
    command.callback([json] {
        if (json->count() != 0) {
            print_devices_as_json();
        } else {
            print_devices();
        }
    });
}

void add_filters(CLI::App& program) {
    CLI::App& command = *program.add_subcommand("filters", "Describe filters and their parameters");
    const CLI::Option* filter = command.add_option(
        "FILTER", "A built-in's name or a .glsl file; by default, all built-ins");
    command.footer(filters_examples);
    command.callback([filter] {
        if (filter->empty()) {
            print_builtin_filters();
        } else {
            print_filter(filter->as<std::string>());
        }
    });
}

void add_compile(CLI::App& program) {
    const auto request = std::make_shared<CompileRequest>();
    CLI::App& command = *program.add_subcommand("compile", "Print the code that filters become");
    command.add_option("STEP", request->steps, "Filters and their arguments, as for run")
        ->required()
        ->type_name("");
    command
        .add_option("--target", request->target,
                    "opencl (the default), opencl-cpu, spirv, gl-compute, gles-compute, "
                    "gl-fragment, gl2-fragment, gles3-fragment or gles2-fragment")
        ->type_name("TARGET");
    command.footer(compile_examples);
    command.callback([request] { print_generated_code(*request); });
}

void add_exec(CLI::App& program, const std::vector<std::string>& words) {
    const auto request = std::make_shared<ExecRequest>(words);
    CLI::App& command =
        *program.add_subcommand("exec", "Run an OpenCL program on the Polyglaze platform");
    command
        .add_option("--device", request->device,
                    "The devices behind the virtual one: all (the default), or as for run")
        ->envname("POLYGLAZE_DEVICE")
        ->type_name("DEVICE");
    command
        .add_option("--policy", request->policy,
                    "How they share the launches; by default, by their measured speed")
        ->envname("POLYGLAZE_OPENCL_POLICY")
        ->type_name("balanced|greedy|in-turn");
    command.add_option("--trace", request->trace_file, "Write a timeline as Chrome trace JSON")
        ->type_name("FILE");
    command.footer(exec_examples);
    command.callback([request] {
        if (request->policy) {
            parse_policy(*request->policy);
        }
        if (request->program.empty()) {
            throw wrong_call("a program is required, after --; see 'polyglaze exec --help'");
        }
        exec_on_platform(*request);
    });
}

/// Where our own arguments end. Those of a program must reach it untouched by any parser.
int count_own_arguments(std::span<const char* const> words) {
    const bool is_exec = words.size() > 1 && std::string_view(words[1]) == "exec";
    const auto end = is_exec ? std::ranges::find(words, std::string_view("--")) : words.end();
    return static_cast<int>(end - words.begin());
}

void add_cache(CLI::App& program) {
    CLI::App& command = *program.add_subcommand("cache", "Inspect or clear the program cache");
    command.footer(cache_examples);
    command.require_subcommand(0, 1);
    command.add_subcommand("info", "Print its folder, size and limit (the default)");
    const CLI::App* clear = command.add_subcommand("clear", "Remove every compiled program");
    command.callback([clear] {
        if (clear->parsed()) {
            empty_cache();
        } else {
            print_cache();
        }
    });
}

/// The call that prints the help for the command that was being parsed.
std::string help_call(const CLI::App& program) {
    const auto commands = program.get_subcommands();
    if (commands.empty()) {
        return "polyglaze --help";
    }
    return fmt::format("polyglaze {} --help", commands.front()->get_name());
}

}  // namespace

void run_command_line(int argc, const char* const* argv) {
    CLI::App program("Runs GLSL image filters on the GPU or the CPU.", "polyglaze");
    program.set_version_flag("--version", fmt::format("polyglaze {}", version()));
    program.footer(program_examples);
    // With one command at most, a file may have the name of another.
    program.require_subcommand(0, 1);
    add_run(program);
    add_devices(program);
    add_filters(program);
    add_compile(program);
    add_cache(program);
    const int own = count_own_arguments(std::span(argv, argc));
    add_exec(program, {argv + std::min(own + 1, argc), argv + argc});

    try {
        program.parse(own, argv);
    } catch (const CLI::Success& help_or_version) {
        program.exit(help_or_version);
        return;
    } catch (const CLI::ParseError& error) {
        throw wrong_call("{}; see '{}'", error.what(), help_call(program));
    }
    if (program.get_subcommands().empty()) {
        throw wrong_call("a command is required; see '{}'", help_call(program));
    }
}

}  // namespace polyglaze::cli
