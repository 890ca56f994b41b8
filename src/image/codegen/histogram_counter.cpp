#include "image/codegen/histogram_counter.hpp"

#include <limits>

#include "image/codegen/buffer_pixels.hpp"

namespace polyglaze::image::codegen {
namespace {

using ir::Op;

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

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
    for_each_counter([&](Number index) { counters_.store(index, {builder.integer(0)}); });
    while (kernel.output.type != SampleType::u8 && std::ssize(statistics_) < channels_) {
        const Number lowest = builder.real(minus_infinity);
        statistics_.push_back(
            {ir::Variable(lowest), ir::Variable(lowest), ir::Variable(builder.real(0))});
    }
    builder.ir_builder().barrier();
}

Number HistogramCounter::bins() const {
    return builder_.integers(kernel_.bins, "bins")[0];
}

/// The invocations share the counters out among themselves.
void HistogramCounter::for_each_counter(const std::function<void(Number)>& visit) const {
    const Number first = builder_.invocation_id(0);
    for_range(first, bins() * channels_, kernel_.blocks.invocations, visit);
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
    auto& [negated_minimum, maximum, sum] = statistics_[channel];
    negated_minimum.set(max(negated_minimum.get(), -sample));
    maximum.set(max(maximum.get(), sample));
    sum.set(sum.get() + sample);
}

void HistogramCounter::finish() {
    builder_.ir_builder().barrier();
    for_each_counter([&](Number index) {
        const Number count = counters_[index];
        only_if(!count.equals(0),
                [&] { output_.atomic(Op::iadd, index + HistogramLayout::counts, {count}); });
    });
    if (statistics_.empty()) {
        return;
    }
    builder_.ir_builder().barrier();
    share_statistics();
    builder_.ir_builder().barrier();
    const Number first = builder_.invocation_id(0);
    for_range(first, builder_.integer(channels_), kernel_.blocks.invocations,
              [this](Number channel) { reduce_statistics(channel); });
}

/// Once the counts have been added up, their shared memory is reused. It then has a row for each of
/// the three statistics and each channel, with a column for each invocation.
Number HistogramCounter::shared_index(int statistic, Number channel, Number invocation) const {
    return (channel + 4 * statistic) * kernel_.blocks.invocations + invocation;
}

void HistogramCounter::share_statistics() const {
    const Number invocation = builder_.invocation_id(0);
    for (std::int64_t channel = 0; channel < channels_; ++channel) {
        const auto share = [&](int statistic, const ir::Variable& variable) {
            const Number index = shared_index(statistic, builder_.integer(channel), invocation);
            counters_.store(index, {float_bits(variable.get())});
        };
        share(0, statistics_[channel].negated_minimum);
        share(1, statistics_[channel].maximum);
        share(2, statistics_[channel].sum);
    }
}

/// Combines what all invocations have seen of a channel, and adds that to the tile's statistics.
void HistogramCounter::reduce_statistics(Number channel) const {
    ir::Variable negated_minimum(builder_.real(minus_infinity));
    ir::Variable maximum(builder_.real(minus_infinity));
    ir::Variable sum(builder_.real(0));
    const Number first = builder_.integer(0);
    for_range(first, builder_.integer(kernel_.blocks.invocations), 1, [&](Number invocation) {
        const auto shared = [&](int statistic) {
            return float_from_bits(counters_[shared_index(statistic, channel, invocation)]);
        };
        negated_minimum.set(max(negated_minimum.get(), shared(0)));
        maximum.set(max(maximum.get(), shared(1)));
        sum.set(sum.get() + shared(2));
    });
    output_.atomic(Op::umax, channel + HistogramLayout::minima,
                   {ordered_key(negated_minimum.get())});
    output_.atomic(Op::umax, channel + HistogramLayout::maxima, {ordered_key(maximum.get())});

    const Number group = builder_.group_id(0) + builder_.group_id(1) * 17;
    const Number set = group & (HistogramLayout::sets_of_sums - 1);
    add_to_float(set * 4 + channel + HistogramLayout::sums, sum.get());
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
