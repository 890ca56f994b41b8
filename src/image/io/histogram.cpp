#include "image/io/histogram.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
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
    std::array<std::array<std::uint32_t, byte_levels>, period> tables{};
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

/// `bins_per_unit` is the inverse of a bin's width.
template <class Sample, class Decode, class Real>
void measure_samples(std::span<const Sample> samples, const Decode& decode, Real bins_per_unit,
                     Channels& channels) {
    for (std::size_t first = 0; first < channels.size(); ++first) {
        Histogram::Channel& channel = channels[first];
        const auto last_bin = static_cast<Real>(channel.counts.size() - 1);
        for (std::size_t index = first; index < samples.size(); index += channels.size()) {
            const Real value = decode(samples[index]);
            if (std::isnan(value)) {
                continue;
            }
            channel.least = std::min<double>(channel.least, value);
            channel.most = std::max<double>(channel.most, value);
            channel.sum += value;
            ++channel.counts[static_cast<std::size_t>(
                std::clamp<Real>(value * bins_per_unit, 0, last_bin))];
        }
    }
}

void count_pixels(const std::byte* pixels, std::size_t samples, const Packing& packing,
                  Channels& channels) {
    const std::span shorts(reinterpret_cast<const std::uint16_t*>(pixels), samples);
    const auto bins = static_cast<float>(packing.bins);
    switch (packing.format.type) {
        case SampleType::u8:
            return count_bytes({reinterpret_cast<const std::uint8_t*>(pixels), samples}, channels);
        case SampleType::u16:
            return measure_samples(shorts, std::identity(), bins / 65536.0, channels);
        case SampleType::f16: return measure_samples(shorts, float_from_half, bins, channels);
        case SampleType::f32:
            return measure_samples(std::span(reinterpret_cast<const float*>(pixels), samples),
                                   std::identity(), bins, channels);
        default:
            const SampleType type = packing.format.type;
            const std::vector<double> values =
                to_doubles({pixels, samples * sample_size(type)}, type);
            return measure_samples(std::span(values), std::identity(), static_cast<double>(bins),
                                   channels);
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
            count_pixels(from, samples, self->packing(), tile);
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
