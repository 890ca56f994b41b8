// The rules of a valid schedule, and properties of the plans that follow random ones.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <set>

#include "image/plan/cost/cost_model.hpp"
#include "planning.hpp"
#include "polyglaze/error.hpp"
#include "random_schedules.hpp"

namespace polyglaze::image::test {
namespace {

using testing::HasSubstr;

ImageValue plain_source() {
    return source(90, 70, as_plain_data(rgba32f));
}

/// The node of the stage with that name.
NodeId stage(const Planned& planned, const std::string& name) {
    return std::ranges::find(planned.graph.nodes, name, name_of) - planned.graph.nodes.begin();
}

/// What `validate` says about the default schedule after a change.
std::string complaint_about(const Planned& planned, const std::function<void(Schedule&)>& change) {
    Schedule schedule = planned.plan.schedule;
    change(schedule);
    try {
        validate(schedule, planned.shape, planned.device);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

TEST(Schedules, ThatBreakARuleAreRefusedByName) {
    const Planned planned(with(source(), "blur", "sigma", 2));
    const NodeId result = planned.graph.results[0];
    const EdgeId outer = planned.graph.nodes[stage(planned, "blur.down")].inputs[0];
    const auto expect = [&](const char* words, const std::function<void(Schedule&)>& change) {
        EXPECT_THAT(complaint_about(planned, change), HasSubstr(words));
    };
    EXPECT_EQ(complaint_about(planned, [](Schedule&) {}), "");
    expect("another graph", [](Schedule& s) { s.edges.pop_back(); });
    expect("a source must", [](Schedule& s) { s.nodes[0].is_stored = false; });
    expect("a result must", [&](Schedule& s) { s.nodes[result].is_stored = false; });
    expect("follow each other", [&](Schedule& s) { s.edges[outer] = Schedule::Access::direct; });
    expect("powers of two", [&](Schedule& s) { s.nodes[result].block.size.height = 12; });
    const auto with_block = [&](const Size& size, std::int64_t invocations) {
        return [=](Schedule& s) {
            s.nodes[result].block.size = size;
            s.nodes[result].block.invocations = invocations;
            s.nodes[result].block.overlays_buffers = false;
        };
    };
    expect("one run of pixels", with_block({128, 16}, 128));
    expect("shared memory", with_block({256, 8}, 256));
    expect("are smaller", [&](Schedule& s) { s.nodes[result].block.invocations = 512; });
    expect("as a loop", [&](Schedule& s) { s.copy_block.runs_as_loop = true; });
    expect("type of sample", [&](Schedule& s) { s.nodes[result].type = SampleType::f64; });
}

TEST(Schedules, ThatBreakARuleOfSweepsAreRefusedByName) {
    const Planned blurred(with(source(), "blur", "sigma", 2), cpu());
    const EdgeId outer = blurred.graph.nodes[stage(blurred, "blur.down")].inputs[0];
    EXPECT_THAT(
        complaint_about(blurred, [&](Schedule& s) { s.edges[outer] = Schedule::Access::direct; }),
        HasSubstr("follow each other"));

    for (const hal::Description& device : {cpu(), gpu()}) {
        const Planned turned(with(source(), "rotate", "angle", 10), device);
        const EdgeId mapped = turned.graph.nodes[stage(turned, "warp.linear")].inputs[0];
        EXPECT_THAT(
            complaint_about(turned,
                            [&](Schedule& s) { s.edges[mapped] = Schedule::Access::line_buffer; }),
            HasSubstr("at most scales"));
    }
}

TEST(Schedules, PrintEachDecision) {
    const Planned planned(with(source(), "blur", "sigma", 2));
    EXPECT_EQ(describe(planned.plan.schedule, planned.graph),
              "schedule: blur.across reads (srgb_to_linear premultiply) from a line buffer\n"
              "schedule: blur.down reads blur.across from a line buffer\n"
              "schedule: (unpremultiply linear_to_srgb) is stored as a result; blocks of 128x8, "
              "128 invocations of 8 pixels, unrolled up to a reach of 32, with up to 16 rows in "
              "registers, with overlaid buffers, in columns of up to 512 rows\n");
}

TEST(Schedules, OfTheCostModelSuitTheKindOfDevice) {
    struct Case {
        ImageValue image;
        std::string on_gpu;
        std::string on_cpu;
    };
    const std::vector<Case> cases{
        {with(source(), "exposure", "stops", 1), "128x4 by 4; ", "8192x1 by 1; "},
        {with(source(), "unsharp", "sigma", 2), "128x8 by 8; ", "8192x2 by 3; "},
        {with(source(), "median", "radius", 1), "128x8 by 8; ", "8192x1 by 2; "},
        {with(source(), "rotate", "angle", 10), "64x8 by 4; ", "256x1 by 1; "},
        {with_taps(source(), 50), "128x4 by 4; 32x16 by 4; 32x16 by 4; ", "8192x1 by 3; "},
    };
    // Each pass's block, and the pixels that a GPU computes together or the loops of a CPU.
    const auto blocks_of = [](const Planned& planned) {
        std::string text;
        for (const Pass& pass : planned.plan.passes) {
            const BlockShape& block = pass.block;
            text += fmt::format("{}x{} by {}; ", block.size.width, block.size.height,
                                block.runs_as_loop
                                    ? std::ssize(pass.sweep)
                                    : block.pixels_per_invocation * block.patch.pixels());
        }
        return text;
    };
    for (const auto& [image, on_gpu, on_cpu] : cases) {
        EXPECT_EQ(blocks_of(Planned(image, gpu())), on_gpu);
        EXPECT_EQ(blocks_of(Planned(image, cpu())), on_cpu);
    }
}

void expect_plan_follows(const Plan& plan, const Schedule& schedule, const Graph& graph) {
    std::set<NodeId> computed;
    std::set<EdgeId> buffered;
    for (const Pass& pass : plan.passes) {
        for (const NodeId node : pass.computed) {
            computed.insert(node);
            EXPECT_EQ(schedule.nodes[node].is_stored, node == pass.result);
        }
        for (const RowLoop& loop : pass.sweep) {
            for (const RowLoop::Read& read : loop.reads) {
                EXPECT_TRUE(buffered.insert(read.edge).second);
            }
        }
        EXPECT_EQ(pass.block,
                  pass.computed.empty() ? schedule.copy_block : schedule.nodes[pass.result].block);
    }
    EXPECT_EQ(computed.size(), graph.nodes.size() - 1);  // All but the source.
    for (EdgeId edge = 0; edge < graph.edges.size(); ++edge) {
        // Loop fusion passes a pixel that is read in place on in registers.
        const bool may_be_fused = schedule.is_line_buffered(edge) && !graph.gathers(edge);
        EXPECT_TRUE(may_be_fused || buffered.contains(edge) == schedule.is_line_buffered(edge));
    }
}

/// Steps through the phases: each image must exist when it is read, and none may be left.
void expect_images_live_while_needed(const Plan& plan) {
    std::set<ImageId> live;
    for (const Phase& phase : plan.phases) {
        for (const Phase::Step& step : phase.steps) {
            const Pass& pass = plan.passes[step.pass];
            for (const Pass::Input& input : pass.inputs) {
                EXPECT_TRUE(plan.images[input.image].is_source || live.contains(input.image));
            }
            live.insert(pass.output);
            for (const ImageId image : step.releases) {
                if (!plan.images[image].ends_phase()) {
                    live.erase(image);
                }
            }
        }
        for (const ImageId image : phase.last_to_need) {
            EXPECT_EQ(live.erase(image), 1);
        }
    }
    EXPECT_EQ(live, std::set(plan.results.begin(), plan.results.end()));
}

TEST(Schedules, OfTheCostModelAreValid) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        std::mt19937 random(seed);
        const ImageValue image = random_graph(plain_source(), 12, random);
        for (const hal::Description& device : {gpu(), gpu(16 << 10), gpu(0), cpu()}) {
            const Planned planned(image, device);
            EXPECT_NO_THROW(validate(planned.plan.schedule, planned.shape, device)) << seed;
            EXPECT_NO_THROW(
                validate(unfused_schedule(planned.shape, device), planned.shape, device));
        }
    }
}

TEST(Schedules, AtRandomAreFollowedByThePlanner) {
    std::size_t nested_buffers = 0;
    for (unsigned seed = 0; seed < 30; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const ImageValue first = random_graph(plain_source(), 4, random);
        const Planned planned({random_graph(first, 2, random), first},
                              seed % 2 == 0 ? gpu() : cpu());
        const Schedule schedule = random_schedule(planned.shape, planned.device, random);
        const Plan plan = make_plan(planned.shape, schedule, planned.device, planned.options);
        expect_plan_follows(plan, schedule, planned.graph);
        expect_images_live_while_needed(plan);
        for (const Pass& pass : plan.passes) {
            nested_buffers += pass.layout.size() > 2 ? 1 : 0;
        }
    }
    EXPECT_GT(nested_buffers, 0);
}

}  // namespace
}  // namespace polyglaze::image::test
