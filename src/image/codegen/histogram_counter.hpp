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
    /// What one invocation has seen of one channel. The minimum is kept as the maximum of the
    /// negated samples, as in the tile's buffer.
    struct Statistics {
        ir::Variable negated_minimum;
        ir::Variable maximum;
        ir::Variable sum;
    };

    Number bins() const;
    void for_each_counter(const std::function<void(Number)>& visit) const;
    void count_sample(std::size_t channel, Number sample);
    void increment(std::size_t channel, Number bin) const;
    void measure(std::size_t channel, Number sample);
    Number shared_index(int statistic, Number channel, Number invocation) const;
    void share_statistics() const;
    void reduce_statistics(Number channel) const;
    void add_to_float(Number word, Number amount) const;

    PassBuilder& builder_;
    const PassKernel& kernel_;
    std::int64_t channels_;
    ir::ArrayRef output_;
    ir::ArrayRef counters_;
    std::vector<Statistics> statistics_;  // Empty for bytes, whose statistics follow from the bins.
};

}  // namespace polyglaze::image::codegen
