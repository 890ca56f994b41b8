#include "blending.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "support.hpp"

// The names are those of the specification: `b` is the backdrop's value and `s` the source's.

namespace polyglaze::test {
namespace {

double hard_light(double b, double s) {
    return s <= 0.5 ? b * 2 * s : 1 - (1 - b) * (2 - 2 * s);
}

double soft_light(double b, double s) {
    if (s <= 0.5) {
        return b - (1 - 2 * s) * b * (1 - b);
    }
    const double d = b <= 0.25 ? ((16 * b - 12) * b + 4) * b : std::sqrt(b);
    return b + (2 * s - 1) * (d - b);
}

double color_dodge(double b, double s) {
    if (b == 0) {
        return 0;
    }
    return s == 1 ? 1 : std::min(1.0, b / (1 - s));
}

double color_burn(double b, double s) {
    if (b == 1) {
        return 1;
    }
    return s == 0 ? 0 : 1 - std::min(1.0, (1 - b) / s);
}

const std::map<std::string_view, double (*)(double, double)> separable_blends{
    {"normal", [](double, double s) { return s; }},
    {"multiply", [](double b, double s) { return b * s; }},
    {"screen", [](double b, double s) { return 1 - (1 - b) * (1 - s); }},
    {"overlay", [](double b, double s) { return hard_light(s, b); }},
    {"darken", [](double b, double s) { return std::min(b, s); }},
    {"lighten", [](double b, double s) { return std::max(b, s); }},
    {"color_dodge", color_dodge},
    {"color_burn", color_burn},
    {"hard_light", hard_light},
    {"soft_light", soft_light},
    {"difference", [](double b, double s) { return std::abs(b - s); }},
    {"exclusion", [](double b, double s) { return b + s - 2 * b * s; }}};

double lum(const Color& c) {
    return 0.3 * c[0] + 0.59 * c[1] + 0.11 * c[2];
}

double sat(const Color& c) {
    return std::max({c[0], c[1], c[2]}) - std::min({c[0], c[1], c[2]});
}

Color clip_color(Color c) {
    const double l = lum(c);
    const auto [least, most] = std::minmax({c[0], c[1], c[2]});
    if (least == most) {
        return c;  // A grey is out of range only by rounding.
    }
    for (int i = 0; i < 3; ++i) {
        if (least < 0) {
            c[i] = l + (c[i] - l) * l / (l - least);
        }
        if (most > 1) {
            c[i] = l + (c[i] - l) * (1 - l) / (most - l);
        }
    }
    return c;
}

Color set_lum(Color c, double l) {
    add_weighted(c, {1, 1, 1, 0}, l - lum(c));
    return clip_color(c);
}

Color set_sat(const Color& c, double s) {
    const double least = std::min({c[0], c[1], c[2]});
    Color result{};
    for (int i = 0; sat(c) > 0 && i < 3; ++i) {
        result[i] = (c[i] - least) * s / sat(c);
    }
    return result;
}

Color blended(const Color& b, const Color& s, std::string_view blend) {
    if (blend == "hue") {
        return set_lum(set_sat(s, sat(b)), lum(b));
    }
    if (blend == "saturation") {
        return set_lum(set_sat(b, sat(s)), lum(b));
    }
    if (blend == "color") {
        return set_lum(s, lum(b));
    }
    if (blend == "luminosity") {
        return set_lum(b, lum(s));
    }
    const auto function = separable_blends.at(blend);
    return {function(b[0], s[0]), function(b[1], s[1]), function(b[2], s[2])};
}

/// Porter and Duff's fractions of the source and of the backdrop, given their alphas.
std::pair<double, double> fractions(std::string_view mode, double b, double s) {
    const std::map<std::string_view, std::pair<double, double>> by_mode{
        {"clear", {0, 0}},    {"source", {1, 0}},        {"dest", {0, 1}},
        {"over", {1, 1 - s}}, {"dest_over", {1 - b, 1}}, {"in", {b, 0}},
        {"dest_in", {0, s}},  {"out", {1 - b, 0}},       {"dest_out", {0, 1 - s}},
        {"atop", {b, 1 - s}}, {"dest_atop", {1 - b, s}}, {"xor", {1 - b, 1 - s}},
        {"plus", {1, 1}}};
    return by_mode.at(mode);
}

}  // namespace

Color composited(const Color& backdrop, const Color& source, std::string_view mode,
                 std::string_view blend) {
    const Color mixed = blended(backdrop, source, blend);
    Color top = source;
    for (int i = 0; i < 3; ++i) {
        top[i] = std::lerp(source[i], mixed[i], backdrop[3]);
    }
    const auto [of_source, of_backdrop] = fractions(mode, backdrop[3], source[3]);
    Color sum{};
    add_weighted(sum, times_alpha(top), of_source);
    add_weighted(sum, times_alpha(backdrop), of_backdrop);
    sum[3] = std::min(sum[3], 1.0);
    return over_alpha(sum);
}

}  // namespace polyglaze::test
