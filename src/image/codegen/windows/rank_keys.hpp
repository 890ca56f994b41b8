#pragma once

#include "image/codegen/windows/window_builder.hpp"

// The keys by which samples are ranked.

namespace polyglaze::image::codegen {

inline constexpr std::int64_t key_sign = std::int64_t{1} << 31;

/// The key of every NaN, which is above those of all numbers.
inline constexpr std::int64_t nan_key = 0xFFFF'FFFF;

/// An unsigned integer that has the float's place in the order. It is made from the float's bits.
inline Number key_of_bits(Number bits) {
    constexpr std::int64_t infinity = 0x7F80'0000;
    const Number flipped = bits ^ (bits.apply(ir::Op::shift_right_arithmetic, 31) | key_sign);
    return select((bits & (key_sign - 1)) > infinity, nan_key, flipped);
}

inline Number bits_of_key(Number key) {
    return key ^ select(key < 0, key.literal(key_sign), nan_key);
}

/// Converts between samples and keys. The key of a known level has two bytes, and
/// the lower one is 0 for a value that 8 bits can hold, such as a byte times an opaque alpha.
class RankKeys {
public:
    explicit RankKeys(const WindowBuilder& window)
        : builder_(window.pass()),
          channels_(window.channels()),
          has_levels_(window.kernel().has_levels),
          scale_(window.pass().floats(window.kernel().level_scale, "level_scale")),
          digits_(window.pass().integers(window.kernel().level_digits, "level_digits")) {}

    Number key_of(Number sample) const {
        if (!has_levels_) {
            return key_of_bits(float_bits(sample));
        }
        const Number level = nearest_integer((sample - lowest()) * levels_per_unit());
        const Number high = (level * radix_inverse()) >> 24;
        // An intermediate image of halves may have rounded a sample up beyond the last level.
        return (level + high * (256 - radix())).apply(ir::Op::umin, 0xFFFF);
    }

    Number sample_of(Number key) const {
        if (!has_levels_) {
            return float_from_bits(bits_of_key(key));
        }
        const Number code =
            to_float(key >> 8) * codes_per_high() + to_float(key & 0xFF) * codes_per_low();
        return code * step() + lowest();
    }

    /// Finds a key for each distinct channel, in a loop, and gives their samples.
    Numbers samples_from(const std::function<Number(Number channel)>& find_key) const {
        const Number zero = builder_.integer(0);
        ir::Variables keys(Numbers(channels_, zero));
        for_range(zero, zero + channels_, 1, [&](Number channel) {
            const Number key = find_key(channel);
            Numbers found = keys.get();
            for (std::size_t i = 0; i < channels_; ++i) {
                found[i] = select(channel.equals(i), key, found[i]);
            }
            keys.set(found);
        });
        return ir::map_components({keys.get()},
                                  [&](const Numbers& key) { return sample_of(key[0]); });
    }

private:
    /// Adding 2^23 rounds a float and leaves it in the low bits, with no slow conversion.
    static Number nearest_integer(Number x) { return float_bits(x + (1 << 23)) & ((1 << 23) - 1); }

    Number lowest() const { return scale_[0]; }
    Number step() const { return scale_[1]; }
    Number levels_per_unit() const { return scale_[2]; }
    Number codes_per_high() const { return scale_[3]; }
    Number codes_per_low() const { return scale_[4]; }
    Number radix() const { return digits_[0]; }
    Number radix_inverse() const { return digits_[1]; }

    PassBuilder& builder_;
    std::size_t channels_;
    bool has_levels_;
    Numbers scale_;
    Numbers digits_;
};

}  // namespace polyglaze::image::codegen
