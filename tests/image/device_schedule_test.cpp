// Random valid schedules of random graphs on real devices. Each must give the bytes of the unfused
// plan. `--gtest_random_seed` gives other graphs and schedules.

#include <gtest/gtest.h>

#include "api/internals.hpp"
#include "api/render_options.hpp"
#include "compiler/backends/registry.hpp"
#include "devices_under_test.hpp"
#include "image/graph/apply/apply.hpp"
#include "image/render/render.hpp"
#include "polyglaze/device.hpp"
#include "random_schedules.hpp"

namespace polyglaze::image::test {
namespace {

std::vector<float> whole_numbers(const Size& size, std::mt19937& random) {
    std::vector<float> samples(4 * size.pixels());
    std::ranges::generate(samples, [&] { return static_cast<float>(random() % 251); });
    return samples;
}

std::vector<float> rendered(const ImageValue& image, const RenderSettings& settings) {
    const Size& size = image.node->size;
    std::vector<float> samples(4 * size.pixels());
    render_to_host(image, {samples.data(), size.width, size.height, image.format}, settings);
    return samples;
}

void check_random_schedules(const Device& device, unsigned seed) {
    constexpr int schedules = 2;
    std::mt19937 random(seed);
    const Size size{20 + static_cast<int>(random() % 70), 1 + static_cast<int>(random() % 60)};
    const std::vector<float> pixels = whole_numbers(size, random);
    const ImageValue source =
        host_value({pixels.data(), size.width, size.height, as_plain_data(rgba32f)});
    const ImageValue image = random_graph(source, 3, random);
    const std::vector<float> unfused =
        rendered(image, api::settings_from({.devices = {device}, .fuse = false}));

    for (int attempt = 0; attempt < schedules; ++attempt) {
        RenderReport report;
        RenderSettings settings = api::settings_from({.devices = {device}, .report = &report});
        settings.request.max_tile_edge = attempt % 2 == 0 ? 0 : 7 + static_cast<int>(random() % 40);
        // A render may ask more than once, and must get the same answer.
        settings.request.schedule = [own_seed = random()](const GraphShape& shape,
                                                          const hal::Description& description) {
            std::mt19937 own_random(own_seed);
            return random_schedule(shape, description, own_random);
        };
        const bool is_same = rendered(image, settings) == unfused;
        EXPECT_TRUE(is_same) << "seed " << seed << "\n" << report.explanation;
    }
}

/// The default schedule fuses far more than random changes get to.
void check_deep_graph(const Device& device, unsigned seed) {
    std::mt19937 random(seed);
    const Size size{1 + static_cast<int>(random() % 300), 1 + static_cast<int>(random() % 90)};
    const std::vector<float> pixels = whole_numbers(size, random);
    const ImageValue source =
        host_value({pixels.data(), size.width, size.height, as_plain_data(rgba32f)});
    const ImageValue image = random_graph(source, 6, random);
    RenderReport report;
    RenderSettings settings = api::settings_from({.devices = {device}, .report = &report});
    settings.request.max_tile_edge = seed % 2 == 0 ? 0 : 30 + static_cast<int>(random() % 70);
    const bool is_same = rendered(image, settings) ==
                         rendered(image, api::settings_from({.devices = {device}, .fuse = false}));
    EXPECT_TRUE(is_same) << "seed " << seed << "\n" << report.explanation;
}

/// Products meet sums across the stages, and unrolling makes a dividend constant. The last stage
/// forbids contraction, which must not change the stages that it is fused with.
constexpr std::string_view rounding_filter = R"(
    uniform int radius = 2;
    uniform float gain = 1.37;
    #pragma stage(scaled)
    vec4 mainColor(vec4 src) { return (src * gain + 0.3) * 0.71; }

    #pragma stage(across)
    #pragma input(scaled, radius, 0)
    vec4 mainPixel(ivec2 p) {
        vec4 sum = vec4(0);
        for (int i = -radius; i <= radius; ++i) sum += float(i) / gain * scaled(p + ivec2(i, 0));
        return sum * gain;
    }

    #pragma stage(sharp)
    #pragma use(soft = blur(across, sigma = 0.6))
    vec4 mainColor(vec4 scaled, vec4 soft) { return (scaled - soft) * gain; }

    #pragma stage(last)
    vec4 mainColor(vec4 sharp) {
        precise vec4 result = sharp * gain + sharp;
        return result;
    })";

TEST(RandomSchedules, RoundAsTheUnfusedPlanDoes) {
    constexpr int schedules = 2;
    std::mt19937 random(GTEST_FLAG_GET(random_seed));
    const Size size{45, 21};
    const std::vector<float> pixels = whole_numbers(size, random);
    const ImageValue image =
        apply(*load_filter_source(std::string(rounding_filter), "test"),
              host_value({pixels.data(), size.width, size.height, as_plain_data(rgba32f)}), {});
    for (const Device& device : devices_under_test()) {
        const hal::Description& info = Internals::of(device)->info();
        if (!compiler::backend_for(info.code.format).features(info).has_precise) {
            continue;
        }
        const std::vector<float> unfused =
            rendered(image, api::settings_from({.devices = {device}, .fuse = false}));
        RenderReport report;
        RenderSettings settings = api::settings_from({.devices = {device}, .report = &report});
        EXPECT_TRUE(rendered(image, settings) == unfused) << report.explanation;
        for (int attempt = 0; attempt < schedules; ++attempt) {
            settings.request.schedule = [seed = random()](const GraphShape& shape,
                                                          const hal::Description& description) {
                std::mt19937 own_random(seed);
                Schedule schedule = random_schedule(shape, description, own_random);
                for (Schedule::Node& node : schedule.nodes) {
                    node.type = SampleType::f32;
                }
                return schedule;
            };
            EXPECT_TRUE(rendered(image, settings) == unfused) << report.explanation;
        }
    }
}

TEST(RandomSchedules, GiveTheBytesOfTheUnfusedPlan) {
    constexpr unsigned graphs = 4;
    const std::vector<Device> devices = devices_under_test();
    ASSERT_FALSE(devices.empty());
    for (const Device& device : devices) {
        for (unsigned graph = 0; graph < graphs; ++graph) {
            check_random_schedules(device, GTEST_FLAG_GET(random_seed) * graphs + graph);
            check_deep_graph(device, GTEST_FLAG_GET(random_seed) * graphs + graph);
        }
    }
}

}  // namespace
}  // namespace polyglaze::image::test
