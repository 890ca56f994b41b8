#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "polyglaze/pixels.hpp"

// Helpers for samples whose range or byte order in a file differs from that of their type.

namespace polyglaze::cli {

constexpr std::uint32_t max_of_bits(int bits) {
    return static_cast<std::uint32_t>((std::uint64_t{1} << bits) - 1);
}

/// Whether the type is `u8` or `u16`, whose samples stand for 0 to 1.
constexpr bool stands_for_fraction(SampleType type) {
    return type == SampleType::u8 || type == SampleType::u16;
}

/// The value that stands for 1 in `u8` or `u16`.
constexpr std::uint32_t max_of_type(SampleType type) {
    return type == SampleType::u8 ? 255 : 65535;
}

/// These two functions accept any alignment.
template <class Sample>
Sample load_sample(const std::byte* samples, std::size_t index) {
    Sample value;
    std::memcpy(&value, samples + index * sizeof value, sizeof value);
    return value;
}

template <class Sample>
void store_sample(std::byte* samples, std::size_t index, Sample value) {
    std::memcpy(samples + index * sizeof value, &value, sizeof value);
}

/// Calls `action` with a zero of the unsigned integer type of `size` bytes.
template <class Action>
void with_unsigned_type(std::int64_t size, const Action& action) {
    switch (size) {
        case 1: return action(std::uint8_t{});
        case 2: return action(std::uint16_t{});
        case 4: return action(std::uint32_t{});
        default: return action(std::uint64_t{});
    }
}

/// Applies `change` to each sample of the channels from `first` up to, but not including, `end`.
template <class Sample, class Change>
void change_channels(std::span<std::byte> pixels, int channels, int first, int end,
                     const Change& change) {
    for (std::size_t pixel = 0; pixel < pixels.size() / sizeof(Sample); pixel += channels) {
        for (std::size_t i = pixel + first; i < pixel + end; ++i) {
            store_sample(pixels.data(), i,
                         static_cast<Sample>(change(load_sample<Sample>(pixels.data(), i))));
        }
    }
}

/// Scales `u8` or `u16` samples from 0..`from` to 0..`to`, with rounding. Scaling up and down again
/// is lossless. Raises an error for a sample above `from`.
void rescale_samples(std::span<std::byte> samples, SampleType type, std::uint32_t from,
                     std::uint32_t to);

/// Changes `u16` samples from big-endian to the host's byte order, or back. `u8` needs no change.
void swap_big_endian(std::span<std::byte> samples, SampleType type);

/// The bytes of tightly packed pixels.
std::span<std::byte> bytes_of_rows(const ImageView& rows);

}  // namespace polyglaze::cli
