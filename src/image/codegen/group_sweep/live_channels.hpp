#pragma once

#include <map>
#include <optional>
#include <vector>

#include "image/codegen/pass_builder.hpp"

// Finds the channels that a sweep's line buffers must hold. A channel takes no room if nothing
// reads it, if it is the same in every pixel, or if it always equals another, as those of a grey
// image do.

namespace polyglaze::image::codegen {

/// Converts between the colors that one loop computes and the *samples* that are buffered of them.
class LiveChannels {
public:
    /// Takes the sample, if there is one, for the four channels of each of the loop's outputs in
    /// turn.
    explicit LiveChannels(std::vector<std::optional<std::size_t>> sample_of_channel);

    std::size_t sample_count() const { return channel_of_sample_.size(); }

    /// Takes a color for each of the loop's outputs.
    Numbers samples_of(const std::vector<Color>& colors) const;

    /// The color of one output. The channels without a sample come from any pixel's `colors`.
    Color color_of(std::size_t output, const Numbers& samples,
                   const std::vector<Color>& colors) const;

private:
    std::vector<std::optional<std::size_t>> sample_of_channel_;
    std::map<std::size_t, std::size_t> channel_of_sample_;
};

/// Whether a sweep's version for opaque pixels takes the alpha of a producer as 1 in that loop.
bool is_taken_as_opaque(const PassKernel& kernel, std::size_t loop, PassKernel::Producer producer);

/// For each loop of the kernel's sweep but the last.
std::vector<LiveChannels> find_live_channels(const PassKernel& kernel, bool assumes_opaque);

}  // namespace polyglaze::image::codegen
