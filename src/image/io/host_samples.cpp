#include "image/io/host_samples.hpp"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "image/io/callback_exception.hpp"

namespace polyglaze::image {
namespace {

/// Floats hold every integer up to this one.
constexpr double largest_exact_integer = 1 << 24;

/// Calls `visit` with a zero of the type.
template <class Visit>
void with_host_type(SampleType type, const Visit& visit) {
    switch (type) {
        case SampleType::i8: return visit(std::int8_t{});
        case SampleType::i16: return visit(std::int16_t{});
        case SampleType::i32: return visit(std::int32_t{});
        case SampleType::u32: return visit(std::uint32_t{});
        default: return visit(double{});
    }
}

/// As a device stores integers: rounded to nearest and clamped, with 0 for NaN.
template <class Sample>
Sample nearest_sample(double value) {
    if constexpr (std::is_integral_v<Sample>) {
        using Limits = std::numeric_limits<Sample>;
        value = std::isnan(value) ? 0 : std::clamp<double>(value, Limits::min(), Limits::max());
        return static_cast<Sample>(std::llrint(value));
    } else {
        return value;
    }
}

/// The stored value that a filter sees as 1. Integers that are color or alpha stand for 0..1.
double unit_of(const PixelFormat& format, int channel) {
    const bool is_last = has_last_channel(format) && channel + 1 == format.channels;
    const bool is_scaled = is_last ? !has_band(format) : !is_data(*format.encoding);
    return is_scaled && !is_float(format.type) ? largest_integer(format.type) : 1;
}

/// Calls `visit(index, unit)` for each of the samples of an area.
template <class Visit>
void for_each_sample(const Packing& packing, const Size& size, const Visit& visit) {
    const std::int64_t pixels = size.pixels();
    const std::int64_t step = packing.planar ? 1 : packing.format.channels;
    for (int channel = 0; channel < packing.format.channels; ++channel) {
        const double unit = unit_of(packing.format, channel);
        const std::int64_t first = channel * (packing.planar ? pixels : 1);
        for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
            visit(first + pixel * step, unit);
        }
    }
}

[[noreturn]] void refuse_large_integer(std::string_view where, double value) {
    base::fail(ErrorCode::limit_exceeded,
               "{} has the value {:.0f}, and filters compute in floats, which hold every integer "
               "only up to {:.0f}; ask for a result in floats to have it rounded",
               where, value, largest_exact_integer);
}

template <class Sample>
void to_floats(const Sample* from, const Packing& packing, const Size& size,
               LargeIntegers large_integers, float* to) {
    const bool refuses = std::is_integral_v<Sample> && large_integers == LargeIntegers::refuse;
    for_each_sample(packing, size, [&](std::int64_t index, double unit) {
        const double value = unit == 1 ? from[index] : from[index] / unit;
        if (refuses && std::abs(value) > largest_exact_integer) {
            refuse_large_integer("an image", value);
        }
        if (std::abs(value) > std::numeric_limits<float>::max() && std::isfinite(value)) {
            base::fail(
                ErrorCode::limit_exceeded,
                "an image has the value {}, which is beyond the floats that filters compute in",
                value);
        }
        to[index] = static_cast<float>(value);
    });
}

template <class Sample>
void from_floats(const float* from, const Packing& packing, const Size& size, Sample* to) {
    for_each_sample(packing, size, [&](std::int64_t index, double unit) {
        to[index] = nearest_sample<Sample>(from[index] * unit);
        const auto stored = static_cast<double>(to[index]);
        // The limit itself may be its neighbor, rounded.
        if (std::is_integral_v<Sample> && std::abs(stored) >= largest_exact_integer * unit) {
            refuse_large_integer("the result", from[index]);
        }
    });
}

class FloatFeed final : public TileSource {
public:
    FloatFeed(std::shared_ptr<TileSource> source, PixelFormat format, LargeIntegers large_integers)
        : source_(std::move(source)), format_(std::move(format)), large_integers_(large_integers) {}

    TileReader reader(const Rect& area, const Packing& packing) override {
        const Packing own{format_, packing.planar};
        return [fill = source_->reader(area, own), own, size = area.size(),
                large_integers = large_integers_](std::byte* to) {
            with_host_type(own.format.type, [&]<class Sample>(Sample /*zero*/) {
                std::vector<Sample> samples(size.pixels() * own.format.channels);
                fill(reinterpret_cast<std::byte*>(samples.data()));
                auto* const floats = reinterpret_cast<float*>(to);
                run_callback([&] { to_floats(samples.data(), own, size, large_integers, floats); });
            });
        };
    }

    void forget_above(std::int64_t row) override { source_->forget_above(row); }

private:
    std::shared_ptr<TileSource> source_;
    PixelFormat format_;
    LargeIntegers large_integers_;
};

class FloatOutlet final : public TileSink {
public:
    FloatOutlet(std::shared_ptr<TileSink> sink, PixelFormat format)
        : sink_(std::move(sink)), format_(std::move(format)) {}

    TileWriter writer(const Rect& area, const Packing& packing) override {
        const Packing own{format_, packing.planar};
        return [drain = sink_->writer(area, own), own, size = area.size()](const std::byte* from) {
            with_host_type(own.format.type, [&]<class Sample>(Sample /*zero*/) {
                std::vector<Sample> samples(size.pixels() * own.format.channels);
                const auto* const floats = reinterpret_cast<const float*>(from);
                run_callback([&] { from_floats(floats, own, size, samples.data()); });
                drain(reinterpret_cast<const std::byte*>(samples.data()));
            });
        };
    }

    void complete_above(std::int64_t row) override { sink_->complete_above(row); }

private:
    std::shared_ptr<TileSink> sink_;
    PixelFormat format_;
};

}  // namespace

std::shared_ptr<TileSource> source_as_floats(std::shared_ptr<TileSource> source,
                                             const PixelFormat& format,
                                             LargeIntegers large_integers) {
    return std::make_shared<FloatFeed>(std::move(source), format, large_integers);
}

std::shared_ptr<TileSink> sink_from_floats(std::shared_ptr<TileSink> sink,
                                           const PixelFormat& format) {
    return std::make_shared<FloatOutlet>(std::move(sink), format);
}

std::vector<double> to_doubles(std::span<const std::byte> samples, SampleType type) {
    std::vector<double> values(samples.size() / sample_size(type));
    with_host_type(type, [&]<class Sample>(Sample /*zero*/) {
        std::copy_n(reinterpret_cast<const Sample*>(samples.data()), values.size(), values.begin());
    });
    return values;
}

std::vector<std::byte> from_doubles(std::span<const double> values, SampleType type) {
    std::vector<std::byte> samples(values.size() * sample_size(type));
    with_host_type(type, [&]<class Sample>(Sample /*zero*/) {
        std::ranges::transform(values, reinterpret_cast<Sample*>(samples.data()),
                               nearest_sample<Sample>);
    });
    return samples;
}

}  // namespace polyglaze::image
