// Random valid schedules of random graphs on real devices. Each must give the bytes of the unfused
// plan. `--gtest_random_seed` gives other graphs and schedules.

#include <gtest/gtest.h>

#include <limits>

#include "api/internals.hpp"
#include "api/render_options.hpp"
#include "compiler/backends/registry.hpp"
#include "devices_under_test.hpp"
#include "image/graph/apply/apply.hpp"
#include "image/graph/storing.hpp"
#include "image/pipeline/device_trials.hpp"
#include "image/pipeline/recipe.hpp"
#include "image/pipeline/tune.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/plan/tuning/tuned_schedule.hpp"
#include "image/render/render.hpp"
#include "polyglaze/device.hpp"
#include "random_schedules.hpp"
#include "runtime/devices/process.hpp"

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

/// A graph of two stages, with the two schedules that every device has for it.
class Tuner : public testing::Test {
protected:
    static constexpr Size size{33, 9};
    static constexpr double unlimited = std::numeric_limits<double>::infinity();

    static ImageValue filtered(const ImageValue& source) {
        return apply(*load_filter_source(R"(
            #pragma stage(third)
            vec4 mainColor(vec4 src) { return src / 3.0; }
            #pragma stage(tuned)
            vec4 mainColor(vec4 third) { return third.gbar; })",
                                         "test"),
                     source, {});
    }

    GraphShape shape() const {
        return GraphShape::of(make_graph(*encoded_for(image, stored_format(image, format))));
    }

    const PixelFormat format = as_plain_data(rgba32f);
    std::mt19937 random{1};
    const std::vector<float> pixels = whole_numbers(size, random);
    const ImageValue image = filtered(host_value({pixels.data(), size.width, size.height, format}));
};

TEST_F(Tuner, LaterRendersFollowTheWinnerWhereverTheirPixelsAre) {
    for (const Device& device : devices_under_test()) {
        RenderReport report;
        const RenderSettings settings =
            api::settings_from({.devices = {device}, .report = &report});
        const std::vector<float> expected = rendered(image, settings);
        ASSERT_EQ(report.passes, 1);

        const runtime::Device& inner = *Internals::of(device);
        const GraphShape tuned = shape();
        const TunedSchedule entry(runtime::cache(), inner, tuned, format, SampleType::f32);
        entry.keep(unfused_schedule(tuned, inner.info()));
        const ImageValue on_device = render_to_device(
            host_value({pixels.data(), size.width, size.height, format}), format, settings);
        for (const ImageValue& later : {image, filtered(on_device)}) {
            EXPECT_EQ(rendered(later, settings), expected);
            EXPECT_EQ(report.passes, 2);
            EXPECT_NE(report.explanation.find("found by tuning"), std::string::npos);
        }

        entry.keep(Schedule{});  // It is for another graph, so it is ignored.
        EXPECT_EQ(rendered(image, settings), expected);
        EXPECT_EQ(report.passes, 1);
    }
}

TEST_F(Tuner, TrialsTellOtherBytesFromTheDefaults) {
    for (const Device& device : devices_under_test()) {
        const hal::Description& info = Internals::of(device)->info();
        const ImageValue of_noise = filtered(placeholder_value(size, format));
        const Schedule unfused = unfused_schedule(shape(), info);
        const Schedule coarse = unfused_schedule(shape(), info, SampleType::u8);
        DeviceTrials trials(
            of_noise.node, format, default_schedule(shape(), info),
            {api::settings_from({.devices = {device}}), DeviceTrials::Clock::now()});
        trials.build(std::array{unfused, coarse}, unlimited);

        EXPECT_GT(trials.time(unfused, unlimited), 0);
        EXPECT_EQ(trials.has_default_bytes(unfused, unlimited), true);
        EXPECT_EQ(trials.has_default_bytes(coarse, unlimited), false);
        EXPECT_EQ(trials.time(unfused, 0), std::nullopt);
    }
}

TEST_F(Tuner, EndsWithAStopOrWithTheErrorOfACallback) {
    const Device device = devices_under_test().front();
    const auto code_of_failure = [&](const RenderOptions& options) -> std::optional<ErrorCode> {
        try {
            tune(image, format, 1e6, api::settings_from(options));
        } catch (const Error& error) {
            return error.code();
        }
        return std::nullopt;
    };
    // Few calls are let pass, since a device with few schedules soon ends the search by itself.
    int calls = 0;
    std::stop_source stop;
    const auto stop_soon = [&](double /*fraction*/) {
        if (++calls > 1) {
            stop.request_stop();
        }
    };
    EXPECT_EQ(
        code_of_failure({.devices = {device}, .progress = stop_soon, .stop = stop.get_token()}),
        ErrorCode::cancelled);
    const auto fail_soon = [&] {
        if (++calls > 3) {
            throw Error(ErrorCode::io, "the caller's own");
        }
    };
    EXPECT_EQ(code_of_failure({.devices = {device}, .poll = fail_soon}), ErrorCode::io);
    EXPECT_EQ(code_of_failure({.devices = {device}, .fuse = false}), ErrorCode::invalid_argument);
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
