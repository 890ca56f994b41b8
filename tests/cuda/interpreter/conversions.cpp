// The instruction `cvt`.

#include "numbers.hpp"
#include "warp.hpp"

namespace polyglaze::test::ptx {
namespace {

constexpr Bits half_sign = 0x8000;
constexpr Bits half_infinity = 0x7c00;

double from_half(Bits contents) {
    const auto exponent = static_cast<int>(contents >> 10 & 31);
    const auto fraction = static_cast<double>(contents & 1023);
    double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    }
    return (contents & half_sign) != 0 ? -magnitude : magnitude;
}

Bits to_half(double number) {
    if (std::isnan(number)) {
        return 0x7fff;
    }
    const double magnitude = std::min(std::abs(number), 0x1p16);
    const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
    const auto steps = static_cast<Bits>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    const Bits code = (static_cast<Bits>(exponent + 14) << 10) + steps;
    return std::min(code, half_infinity) | (std::signbit(number) ? half_sign : 0);
}

/// A conversion's type, and whether it flushes denormal floats.
struct Format {
    Type type;
    bool flushes = false;

    double read(Bits contents) const {
        if (type.bits == 32) {
            return real_from<float>(flushes ? flushed(contents) : contents);
        }
        return type.bits == 16 ? from_half(contents) : real_from<double>(contents);
    }

    /// Rounds an integer or a double once.
    template <class Number>
    Bits write(Number number) const {
        if (type.bits == 32) {
            const Bits bits = bits_from(static_cast<float>(number));
            return flushes ? flushed(bits) : bits;
        }
        const auto wide = static_cast<double>(number);
        return type.bits == 16 ? to_half(wide) : bits_from(wide);
    }
};

using Rounding = double (*)(double);

/// The rounding to a whole number that the instruction asks for, or null.
Rounding rounding_of(const Syntax& syntax) {
    constexpr auto modes = std::to_array<std::pair<std::string_view, Rounding>>({
        {"rni", [](double x) { return std::nearbyint(x); }},
        {"rzi", [](double x) { return std::trunc(x); }},
        {"rmi", [](double x) { return std::floor(x); }},
        {"rpi", [](double x) { return std::ceil(x); }},
    });
    for (const auto& [name, function] : modes) {
        if (syntax.has(name)) {
            return function;
        }
    }
    return nullptr;
}

/// Clamps a whole number to the type. NaN gives 0, unless one of the types has 64 bits.
Bits to_integer(Type to, Type from, double whole) {
    const Bits sign_bit = Bits{1} << (to.bits - 1);
    if (std::isnan(whole)) {
        return to.bits == 64 || from.bits == 64 ? to.read(sign_bit) : 0;
    }
    const double limit = static_cast<double>(sign_bit) * (to.is_signed() ? 1 : 2);
    if (whole >= limit) {
        return to.is_signed() ? sign_bit - 1 : to.read(~Bits{0});
    }
    if (to.is_signed()) {
        return static_cast<std::int64_t>(std::max(whole, -limit));
    }
    return static_cast<Bits>(std::max(whole, 0.0));
}

}  // namespace

Operation decode_conversion(const Syntax& syntax) {
    if (syntax.name != "cvt" || syntax.has("rz") || syntax.has("rm") || syntax.has("rp")) {
        return {};
    }
    const Format to{syntax.type(0), syntax.has("ftz")};
    const Format from{syntax.type(1), syntax.has("ftz")};
    const bool saturates = syntax.has("sat");
    const Rounding round = rounding_of(syntax);
    if (from.type.is_real() && to.type.is_real()) {
        return lanewise<1>(syntax, [=](Bits contents) {
            const double number =
                round != nullptr ? round(from.read(contents)) : from.read(contents);
            return to.write(saturates ? saturated(number) : number);
        });
    }
    if (from.type.is_real() && round != nullptr) {
        return lanewise<1>(syntax, [=](Bits contents) {
            return to_integer(to.type, from.type, round(from.read(contents)));
        });
    }
    if (from.type.is_real() || saturates) {
        return {};
    }
    return lanewise<1>(syntax, [=](Bits contents) {
        const Bits number = from.type.read(contents);
        if (!to.type.is_real()) {
            return to.type.read(number);
        }
        return from.type.is_signed() ? to.write(static_cast<std::int64_t>(number))
                                     : to.write(number);
    });
}

}  // namespace polyglaze::test::ptx
