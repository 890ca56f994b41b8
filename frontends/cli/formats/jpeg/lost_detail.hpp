#pragma once

#include <cstdint>
#include <vector>

namespace polyglaze::cli {

/// For each block of 8x8 pixels of a JPEG image, the variance of the detail that a reduced decoding
/// has lost, in 8-bit levels squared. It stands for the channel that has lost the most.
struct LostDetail {
    static constexpr std::int64_t block_edge = 8;

    LostDetail(std::int64_t width, std::int64_t height)
        : columns((width + block_edge - 1) / block_edge),
          rows((height + block_edge - 1) / block_edge),
          variances(columns * rows) {}

    std::int64_t columns;
    std::int64_t rows;
    std::vector<std::uint16_t> variances;
};

}  // namespace polyglaze::cli
