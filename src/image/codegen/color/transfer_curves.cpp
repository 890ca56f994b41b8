#include "image/codegen/color/transfer_curves.hpp"

#include <span>

namespace polyglaze::image::codegen {
namespace {

constexpr double srgb_slope = 12.92;
constexpr double srgb_encoded_knee = 0.04045;
constexpr double srgb_linear_knee = 0.0031308;

constexpr double pq_peak_nits = 10000;
constexpr double pq_m1 = 2610.0 / 16384;
constexpr double pq_m2 = 2523.0 / 32;
constexpr double pq_c1 = 107.0 / 128;
constexpr double pq_c2 = 2413.0 / 128;
constexpr double pq_c3 = 2392.0 / 128;

constexpr double hlg_a = 0.17883277;
constexpr double hlg_b = 0.28466892;
constexpr double hlg_c = 0.55991073;

constexpr double lab_knee = 6.0 / 29;
constexpr double lab_offset = 4.0 / 29;
constexpr double lab_slope = 3 * lab_knee * lab_knee;

/// By Horner's rule. The coefficient of the highest power comes first.
Number polynomial(Number x, std::initializer_list<double> coefficients) {
    Number sum = x.literal(*coefficients.begin());
    for (const double coefficient : std::span(coefficients).subspan(1)) {
        sum = sum * x + coefficient;
    }
    return sum;
}

}  // namespace

Number srgb_to_linear(Number x) {
    const Number curved = pow(x * (1 / 1.055) + 0.055 / 1.055, 2.4);
    return select(x <= srgb_encoded_knee, x * (1 / srgb_slope), curved);
}

Number linear_to_srgb(Number x) {
    const Number curved = 1.055 * pow(x, 1 / 2.4) - 0.055;
    return select(x <= srgb_linear_knee, x * srgb_slope, curved);
}

Number srgb_byte_to_linear(Number x) {
    const Number numerator =
        polynomial(x, {2.5899500, 2.8567604, 0.60515282, 0.039405462, 8.3550689e-4});
    const Number denominator = polynomial(x, {-0.092639355, 1.4135854, 3.7711459, 1});
    const Number curved = min(numerator / denominator, 1);
    return select(x <= srgb_encoded_knee, x * (1 / srgb_slope), curved);
}

Number linear_to_srgb_byte(Number x) {
    const Number root = sqrt(min(x, 1));
    const Number numerator = polynomial(root, {18.026447, 17.895737, 1.1736841, -0.048952315});
    const Number denominator = polynomial(root, {0.89002606, 20.652659, 14.504356, 1});
    const Number curved = numerator / denominator;
    return select(x > srgb_linear_knee, curved, x * srgb_slope);
}

Number power_curve(Number x, const PowerCurveTerms& terms) {
    const Number magnitude = abs(x);
    const Number curved = pow(max(terms.a * magnitude + terms.b, 0), terms.g) + terms.e;
    const Number y = select(magnitude < terms.d, terms.c * magnitude + terms.f, curved);
    return select(x < 0, -y, y);
}

Number pq_to_linear(Number x) {
    const Number root = pow(clamp(x, 0, 1), 1 / pq_m2);
    const Number of_peak = pow(max(root - pq_c1, 0) / (pq_c2 - pq_c3 * root), 1 / pq_m1);
    return of_peak * (pq_peak_nits / reference_white_nits);
}

Number linear_to_pq(Number x) {
    const Number root = pow(clamp(x * (reference_white_nits / pq_peak_nits), 0, 1), pq_m1);
    return pow((pq_c1 + pq_c2 * root) / (1 + pq_c3 * root), pq_m2);
}

Number hlg_to_scene_light(Number x) {
    const Number signal = max(x, 0);
    const Number high = (exp((signal - hlg_c) * (1 / hlg_a)) + hlg_b) * (1.0 / 12);
    return select(signal > 0.5, high, signal * signal * (1.0 / 3));
}

Number scene_light_to_hlg(Number x) {
    const Number high = hlg_a * log(12 * x - hlg_b) + hlg_c;
    return select(x > 1.0 / 12, high, sqrt(3 * x));
}

Number lab_compress(Number x) {
    const Number straight = x * (1 / lab_slope) + lab_offset;
    return select(x > lab_knee * lab_knee * lab_knee, pow(x, 1.0 / 3), straight);
}

Number lab_expand(Number f) {
    const Number straight = (f - lab_offset) * lab_slope;
    return select(f > lab_knee, f * f * f, straight);
}

}  // namespace polyglaze::image::codegen
