#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "formats/codec.hpp"
#include "formats/jpeg/lost_detail.hpp"

// Estimates how much a reduced decoding changes the result of shrinking an image. The estimate is
// made for cells of whole blocks, each at least as large as a pixel of the result. It is a model,
// not a proof: its weights are set so that the manual's tolerance holds, with a margin, on
// photographs and on thousands of random hard patterns.

namespace polyglaze::cli {

class ReductionError {
public:
    /// The pixels are 8-bit grey or RGB. They and `detail` are filled in later, from the top.
    ReductionError(ConstImageView pixels, const LostDetail& detail, const Reduction& reduction);

    /// Whether the tolerance holds for the first `rows` reduced rows, which must be complete.
    bool is_tolerable(std::int64_t rows);

    /// One channel of a cell, in 8-bit levels.
    struct Levels {
        float lowest = 255;
        float highest = 0;
        float mean = 0;  ///< The root mean square, which is close to the mean in linear light.
    };

    struct Cell {
        std::array<Levels, 3> channels;
        float deviation = 0;       ///< The standard deviation of the lost detail.
        float peak_deviation = 0;  ///< The same for the block that has lost the most.
        std::int64_t blocks = 0;
    };

private:
    void measure_detail(std::int64_t row);
    void measure_levels(std::int64_t row);
    void estimate(std::int64_t row);
    Levels widest_levels_around(std::int64_t x, std::int64_t y, int channel) const;

    ConstImageView pixels_;
    const LostDetail& detail_;
    Reduction reduction_;
    std::int64_t blocks_across_;  // In one cell.
    std::int64_t blocks_down_;
    std::int64_t columns_;  // Of cells.
    std::int64_t rows_;

    std::array<std::vector<Cell>, 3> latest_;  // Row y of cells is at y % 3.
    std::int64_t measured_rows_ = 0;

    // The sum and the count take each channel of each block once.
    double sum_ = 0;
    std::int64_t large_errors_ = 0;
    float largest_ = 0;
};

}  // namespace polyglaze::cli
