#include "random_schedules.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>

#include "image/graph/apply/apply.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/tuning/neighbors.hpp"

namespace polyglaze::image::test {
namespace {

constexpr std::string_view prelude = R"(
    uniform int x = 0;
    uniform int y = 0;
    vec4 wrapped(vec4 sum) { return sum - 251.0 * floor((sum + 0.5) / 251.0); }
)";

constexpr std::string_view color_filter = R"(
    vec4 mainColor(vec4 src) { return wrapped(3.0 * src.gbar + float(x)); })";

constexpr std::string_view joining_filter = R"(
    vec4 mainColor(vec4 src, vec4 other) { return wrapped(src + 2.0 * other); })";

/// Its weights differ on the two sides, it looks at its position, and it may change the size.
constexpr std::string_view neighborhood_filter = R"(
    uniform ivec2 growth = ivec2(0);
    #pragma input(src, x, y)
    #pragma size(max(src_size.x + growth.x, 1), max(src_size.y + growth.y, 1))
    vec4 mainPixel(ivec2 p) {
        vec4 sum = vec4(p, 0, 0);
        for (int i = -x; i <= x; ++i) sum += float(i + x + 1) * src(p + ivec2(i, -y));
        for (int i = -y; i <= y; ++i) sum += float(i + y + 2) * src(p + ivec2(x, i));
        return wrapped(sum);
    })";

constexpr std::string_view growing_filter = R"(
    #pragma input(src, x, y)
    #pragma size(src_size.x + x, src_size.y + y)
    vec4 mainPixel(ivec2 p) { return wrapped(src(p - ivec2(x, y)) + src(p)); })";

constexpr std::string_view mapped_filter = R"(
    #pragma input(src, 1)
    #pragma map(src, mat3x2(1, 0, 0, 1, x, -y))
    vec4 mainPixel(ivec2 p) { return wrapped(src(p + ivec2(x, -y)) + src(p + ivec2(x, -y) + 1)); })";

/// Resamples by `eighths` / 8 along each axis, and mirrors the columns if that is negative.
constexpr std::string_view scaling_filter = R"(
    uniform ivec2 eighths;
    #define SCALE (vec2(eighths) / 8.0)
    #define START vec2(eighths.x < 0 ? src_size.x : 0, y - 2)
    #pragma input(src, 2, 1)
    #pragma map(src, mat3x2(SCALE.x, 0, 0, SCALE.y, START))
    #pragma size(8 * src_size.x / abs(eighths.x) + x, 8 * src_size.y / eighths.y + 1)
    vec4 mainPixel(ivec2 p) {
        ivec2 q = ivec2(floor(SCALE * (vec2(p) + 0.5) + START));
        vec4 sum = src(q - ivec2(0, 1));
        for (int i = -2; i <= 2; ++i) sum += float(i + 3) * src(q + ivec2(i, 1));
        return wrapped(sum);
    })";

constexpr std::string_view unbounded_filter = R"(
    #pragma input(src)
    vec4 mainPixel(ivec2 p) { return src(src_size - 1 - p); })";

std::size_t below(std::size_t count, std::mt19937& random) {
    return random() % count;
}

template <class Value>
Value one_of(std::initializer_list<Value> choices, std::mt19937& random) {
    return choices.begin()[below(choices.size(), random)];
}

ImageValue applied(std::string_view code, const ImageValue& input, double x, double y,
                   std::vector<Argument> arguments = {}) {
    arguments.push_back({"x", std::vector{x}});
    arguments.push_back({"y", std::vector{y}});
    return apply(*load_filter_source(std::string(prelude).append(code), "test"), input, arguments);
}

/// One stage along each axis, in either order. Each may add or drop some columns or rows.
ImageValue random_separable(const ImageValue& input, double x, double y, std::mt19937& random) {
    const auto stage = [&](const ImageValue& image, bool is_across) {
        const double along = one_of({0, 0, 0, -5, 3, 20}, random);
        const double aside = one_of({0, 0, 0, 0, 0, 0, -2, 2}, random);
        const std::vector growth{is_across ? along : aside, is_across ? aside : along};
        return applied(neighborhood_filter, image, is_across ? x : 0, is_across ? 0 : y,
                       {{"growth", growth}});
    };
    const bool starts_across = below(3, random) != 0;
    return stage(stage(input, starts_across), !starts_across);
}

ImageValue random_step(const std::vector<ImageValue>& earlier, std::mt19937& random) {
    const ImageValue& last = earlier.back();
    const double x = one_of({1, 2, 3, 5, 8, 11}, random);
    const double y = one_of({1, 2, 4, 7, 9, 34}, random);
    switch (below(11, random)) {
        case 0: return applied(color_filter, last, x, y);
        case 1:
        case 2:
            return applied(joining_filter, last, x, y,
                           {{"other", earlier[below(earlier.size(), random)]}});
        case 3: return applied(neighborhood_filter, last, x, y);
        case 4: return applied(growing_filter, last, x, 1);
        case 5: return applied(mapped_filter, last, x, y);
        case 6: return applied(unbounded_filter, last, x, y);
        case 7: {
            const std::vector<double> eighths{one_of({-12.0, 5.0, 8.0, 20.0}, random),
                                              one_of({5.0, 8.0, 20.0}, random)};
            return applied(scaling_filter, last, x, y, {{"eighths", eighths}});
        }
        default: return random_separable(last, x, y, random);
    }
}

/// Software drivers take many seconds to build a kernel with more copies of a pixel's code.
std::ptrdiff_t count_slow_builds(const Schedule& schedule) {
    return std::ranges::count_if(schedule.nodes, [](const Schedule::Node& node) {
        return node.block.patch.pixels() > 8 || node.block.max_unrolled_halo > 8;
    });
}

/// The tuner leaves these alone: the layout and the type of stored samples, and the copies' block.
void change_storage(Schedule& schedule, const GraphShape& shape, const hal::Description& device,
                    std::mt19937& random) {
    for (Schedule::Node& node : schedule.nodes) {
        node.type = below(5, random) == 0 ? SampleType::f16 : SampleType::f32;
        node.planar = below(2, random) == 0;
    }
    Schedule changed = schedule;
    changed.copy_block = schedule.nodes[below(schedule.nodes.size(), random)].block;
    if (is_valid(changed, shape, device)) {
        schedule = std::move(changed);
    }
}

}  // namespace

ImageValue random_graph(const ImageValue& source, int steps, std::mt19937& random) {
    std::vector images{source};
    for (int step = 0; step < steps; ++step) {
        images.push_back(random_step(images, random));
    }
    return images.back();
}

Schedule random_schedule(const GraphShape& shape, const hal::Description& device,
                         std::mt19937& random) {
    Schedule schedule = unfused_schedule(shape, device);
    for (std::size_t step = 0; step < 12 * shape.nodes.size(); ++step) {
        schedule = with_other_fusion(schedule, shape, device, random).value_or(schedule);
    }
    const auto stored = std::ranges::count_if(schedule.nodes, &Schedule::Node::is_stored);
    for (std::ptrdiff_t step = 0; step < 6 * stored; ++step) {
        const auto changed = with_other_block(schedule, shape, device, Stride::any, random);
        if (changed && count_slow_builds(*changed) <= count_slow_builds(schedule)) {
            schedule = *changed;
        }
    }
    change_storage(schedule, shape, device, random);
    return schedule;
}

}  // namespace polyglaze::image::test
