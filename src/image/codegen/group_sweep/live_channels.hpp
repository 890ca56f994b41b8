#pragma once

#include <map>
#include <optional>
#include <vector>

#include "image/codegen/pass_builder.hpp"

// Finds the channels that a sweep's line buffers must hold. A channel takes no room if nothing
// reads it, if it is a constant, or if it always equals another, as those of a grey image do.

namespace polyglaze::image::codegen {

/// Converts between the colors that one loop computes and the *samples* that are buffered of them.
class LiveChannels {
public:
    /// Where a channel is found.
    struct Place {
        std::optional<std::size_t> sample;
        double constant = 0;  ///< If it has no sample.
    };

    /// `places` has the four channels of each of the loop's outputs in turn.
    LiveChannels(std::vector<PassKernel::Producer> outputs, std::vector<Place> places);

    std::size_t sample_count() const { return channel_of_sample_.size(); }

    /// Takes a color for each of the loop's outputs.
    Numbers samples_of(const std::vector<Color>& colors) const;
    Color color_of(PassBuilder& builder, PassKernel::Producer output, const Numbers& samples) const;

private:
    std::vector<PassKernel::Producer> outputs_;
    std::vector<Place> places_;
    std::map<std::size_t, std::size_t> channel_of_sample_;  // Gives an index into `places_`.
};

/// For each loop of the kernel's sweep but the last.
std::vector<LiveChannels> find_live_channels(const PassKernel& kernel);

}  // namespace polyglaze::image::codegen
