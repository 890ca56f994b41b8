#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "polyglaze/pixels.hpp"
#include "polyglaze/policy.hpp"

// One function for each command. They print their results, and raise their failures.

namespace polyglaze::cli {

struct RunRequest {
    std::string input;
    std::string output;
    std::vector<std::string> steps;
    std::optional<std::string> device;
    Policy policy = Policy::balanced;
    std::int64_t max_tile_edge = 0;
    std::uint64_t memory_limit = 0;
    SampleType intermediates = SampleType::f32;
    std::optional<SampleType> depth;
    std::optional<int> channels;
    std::optional<std::string> trace_file;
    bool raw = false;
    bool explain = false;
};

struct CompileRequest {
    std::vector<std::string> steps;
    std::string target = "opencl";
};

struct ExecRequest {
    std::vector<std::string> program;  ///< And its arguments.
    std::optional<std::string> device;
    std::optional<std::string> policy;
    std::optional<std::string> trace_file;
};

void run_filters(const RunRequest& request);

void print_generated_code(const CompileRequest& request);

/// The program takes the place of this process.
[[noreturn]] void exec_on_platform(ExecRequest request);

void print_devices();
void print_devices_as_json();

void print_builtin_filters();
void print_filter(const std::string& name_or_path);

void print_cache();
void empty_cache();

}  // namespace polyglaze::cli
