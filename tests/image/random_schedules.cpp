#include "random_schedules.hpp"

#include <initializer_list>
#include <string>
#include <utility>

#include "image/graph/apply/apply.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "polyglaze/error.hpp"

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

BlockShape random_block(const hal::Description& device, std::mt19937& random) {
    BlockShape block{.runs_as_loop = device.runs_groups_as_loops};
    if (block.runs_as_loop) {
        block.size = {one_of({16, 32, 64, 512}, random), one_of({1, 2}, random)};
        block.is_vectorized = below(4, random) != 0;
        block.cache_bytes = one_of({0, 1 << 20}, random);
    } else {
        block.size.width = one_of({4, 8, 16, 64}, random);
        block.size.height = one_of({1, 2, 4, 8, 16}, random);
        block.invocations = one_of({32, 64, 128}, random);
        block.pixels_per_invocation = one_of({1, 2, 4, 8}, random);
        if (below(3, random) != 0) {
            // This is what a pass with line buffers needs.
            block.size.width =
                std::max(block.invocations >> one_of({0, 0, 1, 2}, random), std::int64_t{8});
            block.size.height = block.invocations * block.pixels_per_invocation / block.size.width;
        }
        block.max_window_rows = one_of({0, 8, 16, 16}, random);
        block.overlays_buffers = below(2, random) == 0;
        block.early_loads = one_of({0, 3, 40}, random);
        block.patch = {one_of({1, 4}, random), one_of({1, 1, 2}, random)};
        block.access_bytes = one_of({0, 4, 16}, random);
        block.reuses_rows = below(2, random) == 0;
    }
    block.max_unrolled_halo = one_of({0, 0, 2, 8}, random);
    block.max_column_rows = block.size.height * one_of({1, 2, 3, 100}, random);
    block.min_groups = one_of({1, 50}, random);
    return block;
}

/// Fusion and line buffers are switched on more often than off, so that large passes come about.
void change_at_random(Schedule& schedule, const hal::Description& device, std::mt19937& random) {
    Schedule::Node& node = schedule.nodes[below(schedule.nodes.size(), random)];
    const bool is_rare = below(5, random) == 0;
    switch (below(4, random)) {
        case 0: node.is_stored = is_rare; break;
        case 1:
            schedule.edges[below(schedule.edges.size(), random)] =
                is_rare ? Schedule::Access::direct : Schedule::Access::line_buffer;
            break;
        case 2: (is_rare ? schedule.copy_block : node.block) = random_block(device, random); break;
        default:
            node.type = is_rare ? SampleType::f16 : SampleType::f32;
            node.planar = below(2, random) == 0;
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
    for (std::size_t attempt = 0; attempt < 30 * shape.nodes.size(); ++attempt) {
        Schedule changed = schedule;
        change_at_random(changed, device, random);
        try {
            validate(changed, shape, device);
            schedule = std::move(changed);
        } catch (const Error&) {
            // The change is dropped.
        }
    }
    return schedule;
}

}  // namespace polyglaze::image::test
