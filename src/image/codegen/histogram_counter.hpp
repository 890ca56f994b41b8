#pragma once

#include "image/codegen/pass_builder.hpp"

// Code for a pass whose output is a histogram. A work group counts its pixels in shared memory, and
// at the end adds what it has found to the tile's buffer, which `HistogramLayout` describes.

namespace polyglaze::image::codegen {

class HistogramCounter {
public:
    /// Appends the code that clears the work group's counters.
    HistogramCounter(PassBuilder& builder, const PassKernel& kernel);

    /// Counts a pixel, rounded as if it had been stored. NaN is left out.
    void count(const Color& color);

    /// Adds the work group's counts and statistics to the tile's. Every invocation must run this.
    void finish();

private:
    /// The minimum, the maximum and the sum of some samples of one channel. The minimum is kept as
    /// the maximum of the negated samples, as in the tile's buffer.
    using Statistics = Numbers;

    Number bins() const;
    void share_out(Number items, const std::function<void(Number)>& visit) const;
    void count_sample(std::size_t channel, Number sample);
    void increment(std::size_t channel, Number bin) const;
    void measure(std::size_t channel, Number sample);
    std::int64_t shared_columns() const;
    Number shared_index(Number channel, std::int64_t statistic, Number column) const;
    void share(Number channel, Number column, const Statistics& statistics) const;
    Statistics merge_shared(Number channel, Number first, std::int64_t end,
                            std::int64_t step) const;
    void add_to_tile(Number channel, const Statistics& statistics) const;
    void add_to_float(Number word, Number amount) const;

    PassBuilder& builder_;
    const PassKernel& kernel_;
    std::int64_t channels_;
    ir::ArrayRef output_;
    ir::ArrayRef counters_;
    // For each channel, what the invocation has seen. Those of bytes follow from the bins instead.
    std::vector<ir::Variables> statistics_;
};

}  // namespace polyglaze::image::codegen
