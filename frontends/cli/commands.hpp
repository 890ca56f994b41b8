#pragma once

#include <optional>
#include <string>
#include <vector>

#include "settings.hpp"
#include "stream/frame_layout.hpp"

// One request struct and one function for each subcommand. The functions print their results, and
// raise their failures.

namespace polyglaze::cli {

struct RunRequest {
    std::string input;
    std::string output;
    std::optional<int> page;
    std::vector<std::string> steps;
    RenderSettings render;
    OutputSettings storage;
};

struct BatchRequest {
    std::vector<std::string> inputs;  ///< Files, and folders of files.
    std::string folder;
    std::optional<std::string> format;  ///< An extension, with or without its dot.
    std::optional<int> jobs;
    std::optional<int> page;
    std::vector<std::string> steps;
    RenderSettings render;
    OutputSettings storage;
};

struct StreamRequest {
    FrameSize size;
    FrameFormat format;
    std::optional<FrameFormat> out_format;
    std::string matrix = "bt601";
    bool full_range = false;
    std::vector<std::string> steps;
    RenderSettings render;
};

struct StatsRequest {
    std::string input;
    std::optional<int> page;
    std::optional<int> bins;
    bool histogram = false;
    bool json = false;
    std::vector<std::string> steps;
    RenderSettings render;
    OutputSettings storage;
};

struct TuneRequest {
    std::vector<std::string> steps;
    double seconds = 10;

    /// Without a file, the steps run on noise of this size and format.
    std::optional<std::string> input;
    FrameSize size{1920, 1080};
    FrameFormat format{rgba8};

    std::optional<int> page;
    RenderSettings render;
    OutputSettings storage;
};

struct FiltersRequest {
    std::optional<std::string> filter;  ///< A name or a path; by default, every built-in.
    bool json = false;
};

struct CompileRequest {
    std::vector<std::string> steps;
    std::string target = "opencl";
};

struct ExecRequest {
    std::vector<std::string> program;  ///< The program and its arguments.
    std::optional<std::string> device;
    std::optional<std::string> policy;
    std::optional<std::string> trace_file;
};

void run_filters(const RunRequest& request);
void run_batch(const BatchRequest& request);
void run_stream(const StreamRequest& request);

void print_statistics(const StatsRequest& request);

void tune_steps(const TuneRequest& request);

void print_generated_code(const CompileRequest& request);

/// Replaces this process with the program.
[[noreturn]] void exec_on_platform(const ExecRequest& request);

void print_devices();
void print_devices_as_json();

void print_filters(const FiltersRequest& request);

void print_cache();
void empty_cache();

}  // namespace polyglaze::cli
