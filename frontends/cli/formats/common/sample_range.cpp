#include "formats/common/sample_range.hpp"

#include <fmt/format.h>

#include <bit>
#include <stdexcept>

namespace polyglaze::cli {
namespace {

template <class Sample>
void rescale_samples_of(std::span<std::byte> samples, std::uint32_t from, std::uint32_t to) {
    for (std::size_t i = 0; i < samples.size() / sizeof(Sample); ++i) {
        const std::uint32_t value = load_sample<Sample>(samples.data(), i);
        if (value > from) {
            throw std::runtime_error(
                fmt::format("it has a sample of {}, above its maximum of {}", value, from));
        }
        store_sample(samples.data(), i, static_cast<Sample>((value * to + from / 2) / from));
    }
}

}  // namespace

void rescale_samples(std::span<std::byte> samples, SampleType type, std::uint32_t from,
                     std::uint32_t to) {
    if (from == to) {
        return;
    }
    if (type == SampleType::u8) {
        rescale_samples_of<std::uint8_t>(samples, from, to);
    } else {
        rescale_samples_of<std::uint16_t>(samples, from, to);
    }
}

void swap_big_endian(std::span<std::byte> samples, SampleType type) {
    if (type != SampleType::u16 || std::endian::native == std::endian::big) {
        return;
    }
    for (std::size_t i = 0; i < samples.size() / 2; ++i) {
        store_sample(samples.data(), i,
                     std::rotl(load_sample<std::uint16_t>(samples.data(), i), 8));
    }
}

std::span<std::byte> bytes_of_rows(const ImageView& rows) {
    const std::int64_t pixel = rows.format.channels * sample_size(rows.format.type);
    return {static_cast<std::byte*>(rows.data),
            static_cast<std::size_t>(rows.width * rows.height * pixel)};
}

}  // namespace polyglaze::cli
