#include "image/io/histogram.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "base/fail.hpp"
#include "image/io/host_samples.hpp"

namespace polyglaze::image {
namespace {

using Channels = std::vector<Histogram::Channel>;

constexpr std::int64_t byte_levels = 256;

Channels empty_channels(const Packing& packing) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return Channels(packing.format.channels,
                    {infinity, -infinity, 0, std::vector<std::uint64_t>(packing.bins)});
}

float float_from_half(std::uint16_t bits) {
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
    const bool is_finite = (bits & 0x7c00U) != 0x7c00U;
    const float size = is_finite ? std::bit_cast<float>(magnitude) * 0x1p112F
                                 : std::bit_cast<float>(magnitude | 0x7f800000U);
    return (bits & 0x8000U) != 0 ? -size : size;
}

float float_from_key(std::uint32_t key) {
    return std::bit_cast<float>(key ^ (key < 0x80000000U ? 0xffffffffU : 0x80000000U));
}

void read_tally(const std::uint32_t* words, Channels& channels) {
    const std::uint32_t* counts = words + HistogramLayout::counts;
    for (std::int64_t index = 0; index < std::ssize(channels); ++index) {
        Histogram::Channel& channel = channels[index];
        std::copy_n(counts + index * std::ssize(channel.counts), channel.counts.size(),
                    channel.counts.begin());
        channel.least = -float_from_key(words[HistogramLayout::minima + index]);
        channel.most = float_from_key(words[HistogramLayout::maxima + index]);
        for (std::int64_t set = 0; set < HistogramLayout::sets_of_sums; ++set) {
            channel.sum += std::bit_cast<float>(words[HistogramLayout::sums + 4 * set + index]);
        }
    }
}

/// Neighboring samples go to different tables, since they often have the same level, and each
/// increment of a counter waits for the one before.
void count_bytes(std::span<const std::uint8_t> samples, Channels& channels) {
    constexpr std::size_t period = 12;  // Holds whole pixels of any size.
    constexpr std::size_t padding = 8;  // Keeps the counters of one level from being 4 KiB apart.
    std::array<std::array<std::uint32_t, byte_levels + padding>, period> tables{};
    for (; samples.size() >= period; samples = samples.subspan(period)) {
#pragma GCC unroll 12
        for (std::size_t place = 0; place < period; ++place) {
            ++tables[place][samples[place]];
        }
    }
    for (std::size_t place = 0; place < samples.size(); ++place) {
        ++tables[place][samples[place]];
    }
    for (std::size_t place = 0; place < period; ++place) {
        std::vector<std::uint64_t>& counts = channels[place % channels.size()].counts;
        std::ranges::transform(counts, tables[place], counts.begin(), std::plus());
    }
}

// Unlike `std::min` and `std::max` these return values, which GCC needs to vectorize them. Both
// give the first operand if the second is NaN.
auto lesser(auto a, auto b) {
    return b < a ? b : a;
}
auto greater(auto a, auto b) {
    return b > a ? b : a;
}

/// The bin of a level of 16 bits.
std::uint16_t bin_of(std::uint16_t level, std::uint16_t bins) {
    return static_cast<std::uint16_t>((std::uint32_t{level} * bins) >> 16);
}

/// NaN goes to a spare bin after the last.
template <std::floating_point Real>
std::int32_t bin_of(Real value, std::uint16_t bins) {
    const auto count = static_cast<Real>(bins);
    const Real bin = lesser(count - 1, greater(Real{0}, value * count));
    return static_cast<std::int32_t>(bin) + (std::isnan(value) ? bins : 0);
}

/// Measures samples in rounds of a fixed length, with separate totals for each place in a round, so
/// that the compiler can use vectors for all but the counting.
template <class Number>
class SampleMeter {
public:
    static constexpr std::size_t round_length = 48;  // Holds whole pixels, and whole vectors.

    explicit SampleMeter(std::size_t bins)
        : bins_(static_cast<std::uint16_t>(bins)), counts_(tables * (bins + 1)) {
        using Limits = std::numeric_limits<Number>;
        least_.fill(Limits::has_infinity ? Limits::infinity() : Limits::max());
        most_.fill(Limits::has_infinity ? -Limits::infinity() : 0);
    }

    /// `length` is at most that of a round. The loops are fastest if its type makes it a constant.
    void add_round(const auto* samples, auto length, const auto& decode) {
        std::array<Number, round_length> values;
        std::array<decltype(bin_of(Number{}, bins_)), round_length> bins;
        for (std::size_t place = 0; place < length; ++place) {
            values[place] = decode(samples[place]);
        }
        for (std::size_t place = 0; place < length; ++place) {
            const Number value = values[place];
            least_[place] = lesser(least_[place], value);
            most_[place] = greater(most_[place], value);
            bins[place] = bin_of(value, bins_);
            values[place] = std::isnan(value) ? Number{0} : value;
        }
        for (std::size_t place = 0; place < length; ++place) {
            sums_[place] += values[place];
        }
        std::uint32_t* const counts = counts_.data();
#pragma GCC unroll 48
        for (std::size_t place = 0; place < round_length; ++place) {
            if (place < length) {
                ++counts[static_cast<std::size_t>(bins[place]) * tables + place % tables];
            }
        }
    }

    void add_to(Channels& channels) const {
        for (std::size_t place = 0; place < round_length; ++place) {
            Histogram::Channel& channel = channels[place % channels.size()];
            channel.least = std::min<double>(channel.least, least_[place]);
            channel.most = std::max<double>(channel.most, most_[place]);
            channel.sum += static_cast<double>(sums_[place]);
        }
        for (std::size_t index = 0; index < tables * bins_; ++index) {
            channels[index % channels.size()].counts[index / tables] += counts_[index];
        }
    }

private:
    static constexpr std::size_t tables = 12;  // See `count_bytes`.

    std::uint16_t bins_;
    std::array<Number, round_length> least_{};
    std::array<Number, round_length> most_{};
    std::array<std::conditional_t<std::integral<Number>, std::uint64_t, double>, round_length>
        sums_{};
    std::vector<std::uint32_t> counts_;  // For each bin, a counter in each of the tables.
};

template <class Sample, class Decode = std::identity>
void measure_samples(std::span<const Sample> samples, Channels& channels, Decode decode = {}) {
    using Meter = SampleMeter<std::remove_cvref_t<decltype(decode(samples[0]))>>;
    Meter meter(channels[0].counts.size());
    constexpr std::integral_constant<std::size_t, Meter::round_length> whole_round;
    for (; samples.size() >= whole_round; samples = samples.subspan(whole_round)) {
        meter.add_round(samples.data(), whole_round, decode);
    }
    meter.add_round(samples.data(), samples.size(), decode);
    meter.add_to(channels);
}

void count_pixels(const std::byte* pixels, std::size_t samples, SampleType type,
                  Channels& channels) {
    const std::span shorts(reinterpret_cast<const std::uint16_t*>(pixels), samples);
    switch (type) {
        case SampleType::u8:
            return count_bytes({reinterpret_cast<const std::uint8_t*>(pixels), samples}, channels);
        case SampleType::u16: return measure_samples(shorts, channels);
        case SampleType::f16: return measure_samples(shorts, channels, float_from_half);
        case SampleType::f32:
            return measure_samples(std::span(reinterpret_cast<const float*>(pixels), samples),
                                   channels);
        default:
            const std::vector<double> values =
                to_doubles({pixels, samples * sample_size(type)}, type);
            return measure_samples(std::span(values), channels);
    }
}

/// Derives the extremes, the sum and the wanted bins of 8-bit samples from a count for each level.
Histogram::Channel from_levels(const std::vector<std::uint64_t>& levels, std::int64_t bins) {
    Histogram::Channel channel{.least = byte_levels, .counts = std::vector<std::uint64_t>(bins)};
    for (std::int64_t level = 0; level < byte_levels; ++level) {
        if (levels[level] != 0) {
            channel.most = static_cast<double>(level);
            channel.least = std::min(channel.least, channel.most);
            channel.sum += static_cast<double>(level * levels[level]);
            channel.counts[level * bins / byte_levels] += levels[level];
        }
    }
    return channel;
}

ChannelStatistics summary_of(const Histogram::Channel& channel, double full_scale) {
    const auto count =
        static_cast<double>(std::reduce(channel.counts.begin(), channel.counts.end()));
    const double scale = count == 0 ? std::numeric_limits<double>::quiet_NaN() : full_scale;
    return {channel.least / scale, channel.most / scale, channel.sum / (count * scale),
            channel.counts};
}

}  // namespace

Histogram::Histogram(PixelFormat format, std::int64_t bins)
    : format_(std::move(format)), bins_(bins) {
    if (bins < 1 || bins > HistogramLayout::most_bins) {
        base::fail(ErrorCode::invalid_argument, "a histogram has 1 to {} bins, not {}",
                   HistogramLayout::most_bins, bins);
    }
    channels_ = empty_channels(packing());
}

Packing Histogram::packing() const {
    return {.format = format_, .bins = format_.type == SampleType::u8 ? byte_levels : bins_};
}

TileWriter Histogram::writer(const Rect& area, const Packing& packing) {
    const std::size_t samples = area.size().pixels() * format_.channels;
    return [self = shared_from_this(), samples,
            is_histogram = packing.is_histogram()](const std::byte* from) {
        Channels tile = empty_channels(self->packing());
        if (is_histogram) {
            read_tally(reinterpret_cast<const std::uint32_t*>(from), tile);
        } else {
            count_pixels(from, samples, self->format_.type, tile);
        }
        self->add(tile);
    };
}

void Histogram::add(const std::vector<Channel>& tile) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t index = 0; index < tile.size(); ++index) {
        Channel& all = channels_[index];
        all.least = std::min(all.least, tile[index].least);
        all.most = std::max(all.most, tile[index].most);
        all.sum += tile[index].sum;
        std::ranges::transform(all.counts, tile[index].counts, all.counts.begin(), std::plus());
    }
}

std::vector<ChannelStatistics> Histogram::statistics() const {
    const std::scoped_lock lock(mutex_);
    std::vector<ChannelStatistics> all;
    for (const Channel& channel : channels_) {
        if (format_.type == SampleType::u8) {
            all.push_back(summary_of(from_levels(channel.counts, bins_), 255));
        } else {
            all.push_back(summary_of(channel, format_.type == SampleType::u16 ? 65535 : 1));
        }
    }
    return all;
}

}  // namespace polyglaze::image
