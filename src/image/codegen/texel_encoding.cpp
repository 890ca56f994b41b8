#include "image/codegen/texel_encoding.hpp"

#include <limits>

// In this file a code is a sample's bits as a whole number, held in a float. So is a byte.

namespace polyglaze::image::codegen {
namespace {

constexpr double float_infinity = std::numeric_limits<double>::infinity();
constexpr double float_nan = std::numeric_limits<double>::quiet_NaN();

/// A whole number that has been split at a power of two.
struct SplitCode {
    Number high;
    Number low;
};

SplitCode split_code(Number code, double power_of_two) {
    const Number high = floor(code * (1 / power_of_two));
    return {high, code - power_of_two * high};
}

/// `weight` if the sign bit is set, as it also is in -0, and otherwise 0.
Number sign_bit_times(Number x, double weight) {
    return select((x < 0) | (1 / x < 0), x.literal(weight), 0);
}

Number encode_integer(Number x, double largest) {
    return floor(clamp(x, 0, 1) * largest + 0.5);
}

/// If `log2` is inexact at a power of two, the rounded fraction makes up for it.
Number encode_half(Number x) {
    constexpr double nan_code = 0x7e00;
    const Number magnitude = min(abs(x), 65536);
    const Number exponent = clamp(floor(log2(magnitude)), -14, 15);
    const Number code = (exponent + 14) * 1024 + round_even(magnitude * exp2(10 - exponent));
    return select(is_nan(x), nan_code, code + sign_bit_times(x, 0x8000));
}

Number decode_half(Number code) {
    constexpr double infinity_code = 0x7c00;
    const auto [sign, rest] = split_code(code, 0x8000);
    const Number exponent = max(floor(rest * (1.0 / 1024)), 1);
    const Number finite = (rest - 1024 * (exponent - 1)) * exp2(exponent - 25);
    const Number special = select(rest > infinity_code, code.literal(float_nan), float_infinity);
    const Number magnitude = select(rest >= infinity_code, special, finite);
    return select(sign > 0, -magnitude, magnitude);
}

/// A float's magnitude as a significand from 1 up to 2, and a biased exponent.
struct FloatFields {
    Number significand;
    Number exponent;

    void replace_if(Number condition, auto new_significand, auto new_exponent) {
        significand = select(condition, new_significand, significand);
        exponent = select(condition, new_exponent, exponent);
    }
};

FloatFields float_fields_of(Number x) {
    const Number estimate = clamp(floor(log2(abs(x))), -126, 126);
    const Number scaled = abs(x) * exp2(-estimate);
    FloatFields fields{scaled, estimate + 127};
    // `log2` may be inexact, so the estimate can be off by one.
    fields.replace_if(scaled < 1, fields.significand * 2, fields.exponent - 1);
    fields.replace_if(scaled >= 2, fields.significand * 0.5, fields.exponent + 1);
    fields.replace_if(fields.exponent < 1, 1, 0);  // Denormal numbers become zero.
    fields.replace_if(abs(x) > std::numeric_limits<float>::max(), 1, 255);
    fields.replace_if(is_nan(x), 1.5, 255);
    return fields;
}

Numbers encode_float(Number x) {
    const FloatFields fields = float_fields_of(x);
    const SplitCode fraction = split_code((fields.significand - 1) * 0x1p23, 256);
    const SplitCode upper = split_code(fraction.high, 256);
    const SplitCode exponent = split_code(fields.exponent, 2);
    return {fraction.low, upper.low, upper.high + 128 * exponent.low,
            exponent.high + sign_bit_times(x, 128)};
}

/// Denormal numbers count as zero.
Number decode_float(const Numbers& bytes) {
    const SplitCode third = split_code(bytes[2], 128);
    const SplitCode fourth = split_code(bytes[3], 128);
    const Number exponent = 2 * fourth.low + third.high;
    const Number fraction = (bytes[0] + 256 * bytes[1] + 65536 * third.low) * 0x1p-23;
    const Number finite = select(exponent.equals(0), 0, (1 + fraction) * exp2(exponent - 127));
    const Number special = select(fraction.equals(0), fraction.literal(float_infinity), float_nan);
    const Number magnitude = select(exponent.equals(255), special, finite);
    return select(fourth.high.equals(0), magnitude, -magnitude);
}

Numbers bytes_of_sample(Number sample, SampleType type) {
    if (type == SampleType::f32) {
        return encode_float(sample);
    }
    const Number code =
        type == SampleType::f16 ? encode_half(sample) : encode_integer(sample, 65535);
    const auto [high, low] = split_code(code, 256);
    return {low, high, sample.literal(0), sample.literal(0)};
}

}  // namespace

Number round_for_texture(Number sample, SampleType type) {
    switch (type) {
        case SampleType::u8: return encode_integer(sample, 255) * (1.0 / 255);
        case SampleType::u16: return encode_integer(sample, 65535) * (1.0 / 65535);
        case SampleType::f16: return decode_half(encode_half(sample));
        default: return sample;
    }
}

Numbers texel_from_sample(Number sample, SampleType type) {
    Numbers texel;
    for (const Number byte : bytes_of_sample(sample, type)) {
        texel.push_back(byte * (1.0 / 255));
    }
    return texel;
}

Number sample_from_texel(const Numbers& texel, SampleType type) {
    Numbers bytes;
    for (const Number component : texel) {
        bytes.push_back(floor(component * 255 + 0.5));
    }
    if (type == SampleType::f32) {
        return decode_float(bytes);
    }
    const Number code = bytes[0] + bytes[1] * 256;
    return type == SampleType::f16 ? decode_half(code) : code * (1.0 / 65535);
}

}  // namespace polyglaze::image::codegen
