#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "polyglaze/pixels.hpp"
#include "polyglaze/policy.hpp"

// The options that several commands share.

namespace polyglaze::cli {

struct RenderSettings {
    std::optional<std::string> device;
    Policy policy = Policy::balanced;
    std::int64_t max_tile_edge = 0;
    std::uint64_t memory_limit = 0;
    SampleType intermediates = SampleType::f32;
    std::optional<std::string> trace_file;
    bool raw = false;
    bool explain = false;
};

/// How a result is stored. What is not given follows the result, or the file's format.
struct OutputSettings {
    std::optional<SampleType> depth;
    std::optional<int> channels;
    std::optional<int> quality;
};

}  // namespace polyglaze::cli
