#include "image/codegen/histogram_counter.hpp"

#include <limits>

#include "image/codegen/buffer_pixels.hpp"

namespace polyglaze::image::codegen {
namespace {

using ir::Op;

// The places of a channel's statistics.
constexpr std::size_t negated_minimum_place = 0;
constexpr std::size_t maximum_place = 1;
constexpr std::size_t sum_place = 2;

Numbers of_no_samples(PassBuilder& builder) {
    const Number lowest = builder.real(-std::numeric_limits<double>::infinity());
    return {lowest, lowest, builder.real(0)};
}

Numbers merged_statistics(const Numbers& a, const Numbers& b) {
    return {max(a[negated_minimum_place], b[negated_minimum_place]),
            max(a[maximum_place], b[maximum_place]), a[sum_place] + b[sum_place]};
}

/// A word whose unsigned order is that of the float.
Number ordered_key(Number x) {
    constexpr std::uint32_t sign_bit = 0x80000000;
    const Number bits = float_bits(x);
    return bits ^ select(bits.is_below_unsigned(sign_bit), bits.literal(sign_bit), -1);
}

}  // namespace

HistogramCounter::HistogramCounter(PassBuilder& builder, const PassKernel& kernel)
    : builder_(builder),
      kernel_(kernel),
      channels_(std::ssize(kernel.output.components)),
      output_(builder.bound_array(ir::Space::buffer, kernel.output.buffer, ir::Scalar::i32,
                                  "histogram")),
      counters_(builder.shared_array(ir::Scalar::i32, kernel.histogram_counters, "counters")) {
    share_out(bins() * channels_,
              [&](Number index) { counters_.store(index, {builder.integer(0)}); });
    while (kernel.output.type != SampleType::u8 && std::ssize(statistics_) < channels_) {
        statistics_.emplace_back(of_no_samples(builder));
    }
    builder.ir_builder().barrier();
}

Number HistogramCounter::bins() const {
    return builder_.integers(kernel_.bins, "bins")[0];
}

/// The pixels of a patch count as invocations of their own, along the work group's second axis.
/// Only the first of each patch takes a share of the items.
void HistogramCounter::share_out(Number items, const std::function<void(Number)>& visit) const {
    only_if(builder_.invocation_id(1).equals(0), [&] {
        for_range(builder_.invocation_id(0), items, kernel_.blocks.invocations, visit);
    });
}

void HistogramCounter::count(const Color& color) {
    const Numbers samples = channels_of(color, kernel_.output);
    for (std::size_t channel = 0; channel < samples.size(); ++channel) {
        count_sample(channel, samples[channel]);
    }
}

void HistogramCounter::count_sample(std::size_t channel, Number sample) {
    const SampleType type = kernel_.output.type;
    if (type == SampleType::u8) {
        increment(channel, sample_code(sample, type));
    } else if (type == SampleType::u16) {
        const Number level = sample_code(sample, type);
        increment(channel, (level * bins()) >> 16);
        measure(channel, to_float(level));
    } else {
        const Number rounded = type == SampleType::f16 ? from_half_code(half_code(sample)) : sample;
        const Number scaled = rounded * to_float(bins());
        const Number bin = to_int(clamp(scaled, 0, to_float(bins() - 1)));
        only_if(rounded.equals(rounded), [&] {
            increment(channel, bin);
            measure(channel, rounded);
        });
    }
}

void HistogramCounter::increment(std::size_t channel, Number bin) const {
    counters_.atomic(Op::iadd, bins() * channel + bin, {builder_.integer(1)});
}

void HistogramCounter::measure(std::size_t channel, Number sample) {
    statistics_[channel].set(
        merged_statistics(statistics_[channel].get(), {-sample, sample, sample}));
}

void HistogramCounter::finish() {
    builder_.ir_builder().barrier();
    share_out(bins() * channels_, [&](Number index) {
        const Number count = counters_[index];
        only_if(!count.equals(0),
                [&] { output_.atomic(Op::iadd, index + HistogramLayout::counts, {count}); });
    });
    if (statistics_.empty()) {
        return;
    }
    builder_.ir_builder().barrier();
    const std::int64_t invocations = kernel_.blocks.invocations;
    const Number own = builder_.invocation_id(1) * invocations + builder_.invocation_id(0);
    for (std::int64_t channel = 0; channel < channels_; ++channel) {
        share(builder_.integer(channel), own, statistics_[channel].get());
    }
    builder_.ir_builder().barrier();
    share_out(builder_.integer(invocations * channels_), [&](Number item) {
        const Number channel = item / invocations;
        const Number patch = item % invocations;
        share(channel, patch, merge_shared(channel, patch, shared_columns(), invocations));
    });
    builder_.ir_builder().barrier();
    share_out(builder_.integer(channels_), [&](Number channel) {
        add_to_tile(channel, merge_shared(channel, builder_.integer(0), invocations, 1));
    });
}

/// Once the counts have been added up, their shared memory is reused. It then has a row for each
/// statistic of each channel, with a column for each pixel of each invocation's patch.
std::int64_t HistogramCounter::shared_columns() const {
    const PassKernel::Blocks& blocks = kernel_.blocks;
    return blocks.invocations * blocks.patch_width * blocks.patch_height;
}

Number HistogramCounter::shared_index(Number channel, std::int64_t statistic, Number column) const {
    return (channel * HistogramLayout::statistics + statistic) * shared_columns() + column;
}

void HistogramCounter::share(Number channel, Number column, const Statistics& statistics) const {
    for (std::int64_t i = 0; i < HistogramLayout::statistics; ++i) {
        counters_.store(shared_index(channel, i, column), {float_bits(statistics[i])});
    }
}

HistogramCounter::Statistics HistogramCounter::merge_shared(Number channel, Number first,
                                                            std::int64_t end,
                                                            std::int64_t step) const {
    ir::Variables all(of_no_samples(builder_));
    for_range(first, builder_.integer(end), step, [&](Number column) {
        Statistics shared;
        for (std::int64_t i = 0; i < HistogramLayout::statistics; ++i) {
            shared.push_back(float_from_bits(counters_[shared_index(channel, i, column)]));
        }
        all.set(merged_statistics(all.get(), shared));
    });
    return all.get();
}

void HistogramCounter::add_to_tile(Number channel, const Statistics& statistics) const {
    output_.atomic(Op::umax, channel + HistogramLayout::minima,
                   {ordered_key(statistics[negated_minimum_place])});
    output_.atomic(Op::umax, channel + HistogramLayout::maxima,
                   {ordered_key(statistics[maximum_place])});

    const Number group = builder_.group_id(0) + builder_.group_id(1) * 17;
    const Number set = group & (HistogramLayout::sets_of_sums - 1);
    add_to_float(set * 4 + channel + HistogramLayout::sums, statistics[sum_place]);
}

/// Devices need not have an atomic addition of floats, so this is a compare-and-swap loop.
void HistogramCounter::add_to_float(Number word, Number amount) const {
    ir::Variable expected(builder_.integer(0));
    repeat_until(builder_.ir_builder(), [&] {
        const Number old = expected.get();
        const Number wanted = float_bits(float_from_bits(old) + amount);
        const Number found = output_.atomic(Op::select, word, {wanted, old});
        expected.set(found);
        return found.equals(old);
    });
}

}  // namespace polyglaze::image::codegen
