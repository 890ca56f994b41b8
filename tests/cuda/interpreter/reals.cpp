// Arithmetic on floats and doubles. It rounds to nearest, also for the approximate instructions.

#include "numbers.hpp"
#include "warp.hpp"

namespace polyglaze::test::ptx {
namespace {

template <class Real, std::size_t Count, class Function>
Operation real_operation(const Syntax& syntax, Function function) {
    const bool flushes = sizeof(Real) == sizeof(float) && syntax.has("ftz");
    return lanewise<Count>(syntax, [=, saturates = syntax.has("sat")](auto... contents) {
        const Real result = function(real_from<Real>(flushes ? flushed(contents) : contents)...);
        const Bits bits = bits_from(saturates ? saturated(result) : result);
        return flushes ? flushed(bits) : bits;
    });
}

/// A number is preferred to NaN, and -0 is less than +0.
template <class Real>
Real least(Real a, Real b) {
    return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class Real>
Operation decode_comparison(const Syntax& syntax) {
    const unsigned orderings = orderings_of(syntax);
    return lanewise<2>(syntax, [=, flushes = syntax.has("ftz")](Bits first, Bits second) -> Bits {
        const Real a = real_from<Real>(flushes ? flushed(first) : first);
        const Real b = real_from<Real>(flushes ? flushed(second) : second);
        const unsigned ordering = (a < b ? below : 0) | (a == b ? equal : 0) | (a > b ? above : 0);
        return (orderings & (ordering == 0 ? unsigned{unordered} : ordering)) != 0;
    });
}

template <class Real>
Operation decode_unary(const Syntax& syntax) {
    using Function = double (*)(double);
    constexpr auto functions = std::to_array<std::pair<std::string_view, Function>>({
        {"neg", [](double x) { return -x; }},
        {"abs", [](double x) { return std::abs(x); }},
        {"rcp", [](double x) { return 1 / x; }},
        {"sqrt", [](double x) { return std::sqrt(x); }},
        {"rsqrt", [](double x) { return 1 / std::sqrt(x); }},
        {"ex2", [](double x) { return std::exp2(x); }},
        {"lg2", [](double x) { return std::log2(x); }},
        {"sin", [](double x) { return std::sin(x); }},
        {"cos", [](double x) { return std::cos(x); }},
    });
    for (const auto& entry : functions) {
        if (syntax.name == entry.first) {
            return real_operation<Real, 1>(syntax, [function = entry.second](Real x) {
                return static_cast<Real>(function(x));
            });
        }
    }
    return {};
}

template <class Real>
Operation decode_in(const Syntax& syntax) {
    const std::string_view name = syntax.name;
    if (name == "add") {
        return real_operation<Real, 2>(syntax, std::plus<Real>());
    }
    if (name == "sub") {
        return real_operation<Real, 2>(syntax, std::minus<Real>());
    }
    if (name == "mul") {
        return real_operation<Real, 2>(syntax, std::multiplies<Real>());
    }
    if (name == "div") {
        return real_operation<Real, 2>(syntax, std::divides<Real>());
    }
    if (name == "fma" || name == "mad") {
        return real_operation<Real, 3>(syntax,
                                       [](Real a, Real b, Real c) { return std::fma(a, b, c); });
    }
    if (name == "min") {
        return real_operation<Real, 2>(syntax, [](Real a, Real b) { return least(a, b); });
    }
    if (name == "max") {
        return real_operation<Real, 2>(syntax, [](Real a, Real b) { return -least(-a, -b); });
    }
    return name == "setp" ? decode_comparison<Real>(syntax) : decode_unary<Real>(syntax);
}

}  // namespace

Operation decode_real(const Syntax& syntax) {
    if (syntax.types.empty() || !syntax.type().is_real() || syntax.type().bits < 32 ||
        syntax.has("rz") || syntax.has("rm") || syntax.has("rp")) {
        return {};
    }
    return syntax.type().bits == 32 ? decode_in<float>(syntax) : decode_in<double>(syntax);
}

}  // namespace polyglaze::test::ptx
