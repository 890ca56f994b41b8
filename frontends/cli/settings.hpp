#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/codec.hpp"
#include "metadata/policy.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/policy.hpp"

// The options that several commands share.

namespace polyglaze::cli {

struct RenderSettings {
    std::optional<std::string> device;
    Policy policy = Policy::balanced;
    std::optional<int> threads;
    std::int64_t max_tile_edge = 0;
    std::uint64_t memory_limit = 0;
    SampleType intermediates = SampleType::f32;
    std::optional<std::string> trace_file;
    bool raw = false;
    bool full_decode = false;
    bool explain = false;
    bool check_reach = false;
};

/// A sample type, and its bits in a file if those are fewer than the type has.
struct Depth {
    SampleType type = SampleType::u8;
    std::optional<int> bits = std::nullopt;

    bool operator==(const Depth& other) const = default;
};

/// How a result is stored. What is not set follows from the result, or from the file's format.
struct OutputSettings {
    std::optional<Depth> depth;
    std::optional<int> channels;
    ColorSpace profile;
    std::optional<MetadataPolicy> metadata;

    std::optional<int> quality;
    bool progressive = false;
    bool lossless = false;
    std::optional<ChromaSubsampling> subsampling;
};

}  // namespace polyglaze::cli
