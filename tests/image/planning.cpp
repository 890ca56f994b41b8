#include "planning.hpp"

#include <array>
#include <utility>

#include "image/codegen/pass_kernel.hpp"
#include "image/graph/apply/apply.hpp"
#include "image/graph/storing.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/tiling/tile_areas.hpp"

namespace polyglaze::image::test {

hal::Description gpu(std::uint64_t shared_memory, std::uint64_t max_allocation) {
    hal::Description device;
    device.kind = DeviceKind::gpu;
    device.limits = {4096 * mebibyte, max_allocation, shared_memory, 256};
    device.can_limit_registers = true;
    return device;
}

hal::Description cpu() {
    hal::Description device = gpu(512 << 10);
    device.kind = DeviceKind::cpu;
    device.runs_groups_as_loops = true;
    device.vector_width = 16;
    device.l2_cache_bytes = mebibyte;
    return device;
}

ImageValue source(std::int64_t width, std::int64_t height, const PixelFormat& format) {
    static const std::array<float, 4> nothing{};
    return host_value({nothing.data(), width, height, format});
}

ImageValue with(const ImageValue& input, std::string_view builtin, const std::string& name,
                const std::vector<double>& value) {
    return apply(*load_builtin_filter(builtin), input, {{name, value}});
}

ImageValue with(const ImageValue& input, std::string_view builtin, const std::string& name,
                double value) {
    return with(input, builtin, name, std::vector{value});
}

ImageValue with_source(const ImageValue& input, std::string_view text) {
    return apply(*load_filter_source(text, "test"), input, {});
}

ImageValue with_taps(const ImageValue& input, int radius) {
    constexpr std::string_view text = R"(
        #pragma alpha(premultiplied)
        uniform int radius = 1;
        #define RETURN_SUM(image, p, axis) vec4 sum = vec4(0); \
            for (int i = -radius; i <= radius; ++i) sum += image(p + i * axis); return sum

        #pragma stage(across)
        #pragma input(src, radius, 0)
        vec4 mainPixel(ivec2 p) { RETURN_SUM(src, p, ivec2(1, 0)); }

        #pragma stage(down)
        #pragma input(across, 0, radius)
        vec4 mainPixel(ivec2 p) { RETURN_SUM(across, p, ivec2(0, 1)); })";
    return apply(*load_filter_source(text, "taps"), input,
                 {{"radius", std::vector{static_cast<double>(radius)}}});
}

Planned::Planned(const std::vector<ImageValue>& results, hal::Description description)
    : device(std::move(description)) {
    std::vector<NodePtr> owners;
    std::vector<const Node*> roots;
    for (const ImageValue& result : results) {
        roots.push_back(owners.emplace_back(encoded_for(result, result.format)).get());
        options.results.push_back({packing_on(device, {result.format})});
    }
    graph = make_graph(roots);
    shape = GraphShape::of(graph);
    const GraphShape on_device = with_sliding_windows(shape, device);
    plan = make_plan(on_device, default_schedule(on_device, device), device, options);
}

std::vector<std::string> Planned::pass_names() const {
    std::vector<std::string> names;
    names.reserve(plan.passes.size());
    for (const Pass& pass : plan.passes) {
        names.push_back(pass.name(graph));
    }
    return names;
}

std::vector<std::string> Planned::programs() const {
    std::vector<std::string> identities;
    identities.reserve(plan.passes.size());
    for (const Pass& pass : plan.passes) {
        identities.push_back(describe_kernel(plan, graph, pass).identity());
    }
    return identities;
}

std::vector<Tiling> Planned::tilings(const TileLimits& limits) const {
    return make_tilings(plan, graph, device, limits);
}

std::vector<Rect> Planned::areas_for(const Rect& tile) const {
    std::vector<Rect> areas;
    needed_areas(plan, graph, plan.phases.back(), tile, areas);
    return areas;
}

}  // namespace polyglaze::image::test
