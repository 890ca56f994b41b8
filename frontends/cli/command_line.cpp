#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "commands.hpp"
#include "errors.hpp"
#include "help_footers.hpp"
#include "polyglaze/device.hpp"
#include "polyglaze/diagnostics.hpp"
#include "shared_options.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

/// Prints a help footer verbatim. From version 2.5, CLI11 would reflow the examples in it.
class HelpFormatter final : public CLI::Formatter {
public:
    std::string make_footer(const CLI::App* /*command*/) const override { return {}; }

    std::string make_help(const CLI::App* command, std::string name,
                          CLI::AppFormatMode mode) const override {
        const std::string help = Formatter::make_help(command, std::move(name), mode);
        return help + Formatter::make_footer(command);
    }
};

void add_run(CLI::App& program) {
    // The options fill the request in, and the command's callback keeps it alive.
    const auto request = std::make_shared<RunRequest>();
    CLI::App& command = *program.add_subcommand("run", "Run filters on an image file");
    command.add_option("IN", request->input, "The image to read")->required()->type_name("");
    command.add_option("OUT", request->output, "The image to write")->required()->type_name("");
    add_steps(command, request->steps);
    add_render_options(command, request->render);
    add_decoder_options(command, request->page, request->render);
    add_sample_options(command, request->storage);
    add_encoder_options(command, request->storage);
    command.footer(footers::run);
    command.callback([request] { run_filters(*request); });
}

void add_batch_options(CLI::App& command, BatchRequest& request) {
    command
        .add_option("--format", request.format,
                    "The outputs' extension, such as webp; by default, each input's")
        ->type_name("EXTENSION");
    add_parsed_option(
        command, "--jobs", request.jobs, CountUpTo{64},
        "How many files to process at once; by default, one for each core, from 3 to 8")
        ->type_name("N");
    add_render_options(command, request.render);
    add_decoder_options(command, request.page, request.render);
    add_sample_options(command, request.storage);
    add_encoder_options(command, request.storage);
}

/// Parses the words after a batch's `--`. They have their own parser, so that options may appear
/// among the steps, as they may for `run`.
void parse_batch_steps(const std::vector<std::string>& words, BatchRequest& request) {
    CLI::App parser;
    add_steps(parser, request.steps);
    add_batch_options(parser, request);
    parser.parse(std::vector(words.rbegin(), words.rend()));
}

void add_batch(CLI::App& program, const std::vector<std::string>& step_words) {
    const auto request = std::make_shared<BatchRequest>();
    CLI::App& command = *program.add_subcommand("batch", "Run filters on many image files");
    command.add_option("FILE", request->inputs, "The images to read, or folders of them")
        ->required()
        ->type_name("");
    command.add_option("--out-dir", request->folder, "The folder to write to; it is created")
        ->required()
        ->type_name("DIR");
    add_batch_options(command, *request);
    command.footer(footers::batch);
    command.callback([request, step_words] {
        parse_batch_steps(step_words, *request);
        run_batch(*request);
    });
}

void add_stream(CLI::App& program) {
    const auto request = std::make_shared<StreamRequest>();
    CLI::App& command = *program.add_subcommand("stream", "Run filters on raw video frames");
    add_steps(command, request->steps);
    add_parsed_option(command, "--size", request->size, parse_frame_size, "The input frames' size")
        ->required()
        ->type_name("WxH");
    add_parsed_option(command, "--format", request->format, parse_frame_format,
                      frame_format_names())
        ->required()
        ->type_name("FORMAT");
    add_parsed_option(command, "--out-format", request->out_format, parse_frame_format,
                      "The output's format; by default, the input's")
        ->type_name("FORMAT");
    add_parsed_option(command, "--matrix", request->matrix, parse_matrix,
                      "For nv12 and yuv420p; by default, bt601")
        ->type_name("bt601|bt709");
    command.add_flag("--full-range", request->full_range,
                     "For nv12 and yuv420p: luma from 0 to 255, not from 16 to 235");
    add_render_options(command, request->render);
    command.footer(footers::stream);
    command.callback([request] { run_stream(*request); });
}

void add_stats(CLI::App& program) {
    const auto request = std::make_shared<StatsRequest>();
    CLI::App& command = *program.add_subcommand("stats", "Measure each channel of an image file");
    command.add_option("FILE", request->input, "The image to read")->required()->type_name("");
    add_steps(command, request->steps);
    command.add_flag("--json", request->json, "Print a JSON object, with the histograms");
    command.add_flag("--histogram", request->histogram, "Print the histograms too");
    add_parsed_option(command, "--bins", request->bins, CountUpTo{1024},
                      "The same, with this many bins instead of 256")
        ->type_name("N");
    add_render_options(command, request->render);
    add_decoder_options(command, request->page, request->render);
    add_sample_options(command, request->storage);
    command.footer(footers::stats);
    command.callback([request] { print_statistics(*request); });
}

void add_tune(CLI::App& program) {
    const auto request = std::make_shared<TuneRequest>();
    CLI::App& command =
        *program.add_subcommand("tune", "Find the fastest way to run filters on this device");
    add_steps(command, request->steps)->required();
    add_parsed_option(command, "--seconds", request->seconds, parse_seconds,
                      "How long to search; by default, 10")
        ->type_name("N");
    CLI::Option* input =
        command
            .add_option("--input", request->input, "An image like those that the steps will get")
            ->type_name("FILE");
    add_parsed_option(command, "--size", request->size, parse_frame_size,
                      "Without a file, the size of the image; by default, 1920x1080")
        ->type_name("WxH")
        ->excludes(input);
    add_parsed_option(command, "--format", request->format, parse_frame_format,
                      "Its format, as for stream; by default, rgba")
        ->type_name("FORMAT")
        ->excludes(input);
    add_device_options(command, request->render);
    add_decoder_options(command, request->page, request->render);
    add_sample_options(command, request->storage);
    for (const char* name : {"--page", "--full-decode", "--depth", "--channels", "--profile"}) {
        command.get_option(name)->needs(input);
    }
    command.footer(footers::tune);
    command.callback([request] { tune_steps(*request); });
}

void add_devices(CLI::App& program) {
    CLI::App& command = *program.add_subcommand("devices", "List the devices, the preferred first");
    const CLI::Option* json =
        command.add_flag("--json")->description("Print an array of JSON objects");
    const CLI::Option* again = command.add_flag("--probe-again")
                                   ->description("Test every driver again, even those that failed");
    command.footer(footers::devices);
    command.callback([json, again] {
        if (again->count() != 0) {
            Device::set_probing(Probing::again);
        }
        if (json->count() != 0) {
            print_devices_as_json();
        } else {
            print_devices();
        }
    });
}

void add_filters(CLI::App& program) {
    const auto request = std::make_shared<FiltersRequest>();
    CLI::App& command = *program.add_subcommand("filters", "Describe filters and their parameters");
    command
        .add_option("FILTER", request->filter,
                    "A built-in's name or a .glsl file; by default, all built-ins in brief")
        ->type_name("");
    command.add_flag("--json", request->json, "Print an array of JSON objects");
    command.footer(footers::filters);
    command.callback([request] { print_filters(*request); });
}

void add_compile(CLI::App& program) {
    const auto request = std::make_shared<CompileRequest>();
    CLI::App& command = *program.add_subcommand("compile", "Print the code that filters become");
    add_steps(command, request->steps)->required();
    command
        .add_option(
            "--target", request->target,
            "opencl (the default), opencl-cpu, cuda, cuda-minimal, vulkan, vulkan-minimal, native, "
            "native-avx2, native-sse2, native-neon, ir, spirv, "
            "gl-compute, gles-compute, gl-fragment, gl2-fragment, gles3-fragment or "
            "gles2-fragment")
        ->type_name("TARGET");
    command.footer(footers::compile);
    command.callback([request] { print_generated_code(*request); });
}

void add_exec(CLI::App& program, const std::vector<std::string>& words) {
    const auto request = std::make_shared<ExecRequest>(words);
    CLI::App& command =
        *program.add_subcommand("exec", "Run an OpenCL program on the Polyglaze platform");
    command
        .add_option("--device", request->device,
                    "The devices behind the virtual one: all (the default), or as for run")
        ->type_name("DEVICE");
    command
        .add_option("--policy", request->policy,
                    "How they share the launches; by default, by their measured speed")
        ->envname("POLYGLAZE_OPENCL_POLICY")
        ->type_name("balanced|greedy|in-turn");
    command.add_option("--trace", request->trace_file, "Write a timeline as Chrome trace JSON")
        ->type_name("FILE");
    command.footer(footers::exec);
    command.callback([request] {
        if (request->policy) {
            parse_policy("--policy", *request->policy);
        }
        if (request->program.empty()) {
            throw usage_error("a program is required, after --; see 'polyglaze exec --help'");
        }
        exec_on_platform(*request);
    });
}

void add_cache(CLI::App& program) {
    CLI::App& command = *program.add_subcommand("cache", "Inspect or clear the program cache");
    command.footer(footers::cache);
    command.require_subcommand(0, 1);
    command.add_subcommand("info", "Print its folder, size and limit (the default)");
    const CLI::App* clear = command.add_subcommand(
        "clear",
        "Remove every compiled program and tuned schedule, and the drivers' probe results");
    command.callback([clear] {
        if (clear->parsed()) {
            empty_cache();
        } else {
            print_cache();
        }
    });
}

/// How many words the main parser should see. For `batch` and `exec` it stops at `--`: it would
/// take a batch's steps for files, and a program's arguments must be passed on untouched.
int count_own_arguments(std::span<const char* const> words) {
    const std::string_view command = words.size() > 1 ? words[1] : "";
    const bool has_tail = command == "batch" || command == "exec";
    const auto end = has_tail ? std::ranges::find(words, std::string_view("--")) : words.end();
    return static_cast<int>(end - words.begin());
}

/// The command line that prints the help for the subcommand that was being parsed.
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
    program.formatter(std::make_shared<HelpFormatter>());
    program.footer(footers::program);
    // Allow at most one subcommand, so that a file may be named like another subcommand.
    program.require_subcommand(0, 1);
    const int own = count_own_arguments(std::span(argv, argc));
    const std::vector<std::string> tail(argv + std::min(own + 1, argc), argv + argc);
    add_run(program);
    add_batch(program, tail);
    add_stream(program);
    add_stats(program);
    add_tune(program);
    add_devices(program);
    add_filters(program);
    add_compile(program);
    add_cache(program);
    add_exec(program, tail);

    try {
        program.parse(own, argv);
    } catch (const CLI::Success& help_or_version) {
        program.exit(help_or_version);
        return;
    } catch (const CLI::ParseError& error) {
        throw usage_error("{}; see '{}'", error.what(), help_call(program));
    }
    if (program.get_subcommands().empty()) {
        throw usage_error("a command is required; see '{}'", help_call(program));
    }
}

}  // namespace polyglaze::cli
