// Prepared pipelines through the C API.

#include <array>
#include <thread>

#include "common/allocation_counter.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

using CPipeline = Owned<pgz_pipeline, pgz_pipeline_unref>;
using CReport = Owned<pgz_report, pgz_report_unref>;
using CVariable = Owned<pgz_variable, pgz_variable_unref>;

/// The graph is `exposure` of a placeholder, with the variable `stops`.
class CPipelines : public CDeviceTest {
protected:
    static constexpr Size size{37, 21};

    CPipelines() {
        EXPECT_OK(
            pgz_image_placeholder(size.width, size.height, PGZ_RGBA8, nullptr, input.place()));
        EXPECT_OK(pgz_variable_in_range(0, -2, 2, stops.place()));
    }

    CImage exposed() const {
        return c_apply(input, "exposure", {pgz_arg_variable("stops", stops)});
    }

    CPipeline pipeline_for(const pgz_image* graph, pgz_render_options options = {}) {
        options.struct_size = sizeof options;
        options.devices = device.place();
        options.device_count = 1;
        CPipeline pipeline;
        EXPECT_OK(pgz_pipeline_new(graph, &options, pipeline.place()));
        EXPECT_OK(pgz_pipeline_set_view(pipeline, input, &source));
        return pipeline;
    }

    testing::AssertionResult result_is_exposed_by(double amount) const {
        return matches(result, reference::exposure(reference::decode(photo), amount));
    }

    Bitmap photo = Bitmap::noise(size, rgba8);
    Bitmap result{size, rgba8};
    pgz_view source = c_view(photo);
    pgz_view destination = c_view(result);
    CImage input;
    CVariable stops;
};

TEST_P(CPipelines, RunsWithNewPixelsAndValuesAndReportsEachRun) {
    CReport report;
    const CPipeline pipeline = pipeline_for(exposed(), {.report = report.place()});
    pgz_report_info info{.struct_size = sizeof info};
    EXPECT_OK(pgz_pipeline_prepare(pipeline, PGZ_RGBA8));

    for (const double amount : {-1.0, 0.5}) {
        photo = Bitmap::noise(size, rgba8, amount < 0 ? 2 : 3);
        source = c_view(photo);
        EXPECT_OK(pgz_pipeline_set_view(pipeline, input, &source));
        EXPECT_OK(pgz_pipeline_set_number(pipeline, stops, amount));
        EXPECT_OK(pgz_pipeline_run(pipeline, &destination));
        EXPECT_OK(pgz_report_get_info(report, &info));

        EXPECT_TRUE(result_is_exposed_by(amount));
        EXPECT_EQ(info.passes, 1);
        EXPECT_EQ(info.programs_compiled, 0);
    }
}

TEST_P(CPipelines, VariablesHoldChoicesAndVectorsAndChangeTheSize) {
    const std::array<double, 3> black{};
    const std::array<double, 3> reddish{0.25, 0, 0};
    CVariable direction;
    CVariable offset;
    EXPECT_OK(pgz_variable_from_choice("horizontal", direction.place()));
    EXPECT_OK(pgz_variable_from_numbers(black.data(), black.size(), offset.place()));
    const CImage flipped = c_apply(input, "flip", {pgz_arg_variable("direction", direction)});
    const CPipeline pipeline =
        pipeline_for(c_apply(flipped, "color_matrix", {pgz_arg_variable("offset", offset)}));
    Bitmap transposed({size.height, size.width}, rgba8);
    Bitmap expected(transposed.size(), rgba8);
    const pgz_view view = c_view(transposed);
    pgz_pipeline_info info{.struct_size = sizeof info};

    EXPECT_OK(pgz_pipeline_set_choice(pipeline, direction, "diagonal"));
    EXPECT_OK(pgz_pipeline_set_numbers(pipeline, offset, reddish.data(), reddish.size()));
    EXPECT_OK(pgz_pipeline_get_info(pipeline, &info));
    EXPECT_OK(pgz_pipeline_prepare_for_view(pipeline, &view));
    EXPECT_OK(pgz_pipeline_run(pipeline, &view));

    photo.image()
        .apply("flip", {{"direction", "diagonal"}})
        .apply("color_matrix", {{"offset", {0.25, 0, 0}}})
        .render(expected.view(), {.devices = {GetParam()}});
    EXPECT_EQ(info.width, size.height);
    EXPECT_EQ(info.height, size.width);
    EXPECT_EQ(info.format, PGZ_RGBA8);
    EXPECT_TRUE(same_bytes(transposed, expected));
}

TEST_P(CPipelines, AResultOnTheDeviceOutlivesLaterRunsAndThePipeline) {
    CImage darker;
    CImage darkest;
    {
        const CPipeline pipeline = pipeline_for(exposed());
        EXPECT_OK(pgz_pipeline_set_number(pipeline, stops, -1));
        EXPECT_OK(pgz_pipeline_run_to_device(pipeline, PGZ_RGBA32F, darker.place()));
        EXPECT_OK(pgz_pipeline_set_image(pipeline, input, darker));
        EXPECT_OK(pgz_pipeline_run_to_device(pipeline, PGZ_RGBA32F, darkest.place()));
    }

    EXPECT_OK(pgz_image_render(darker, &destination, nullptr));
    EXPECT_TRUE(result_is_exposed_by(-1));
    EXPECT_OK(pgz_image_render(darkest, &destination, nullptr));
    EXPECT_TRUE(result_is_exposed_by(-2));
}

TEST_P(CPipelines, RunningAllocatesNothing) {
    const CPipeline to_host = pipeline_for(exposed());
    const CPipeline to_device = pipeline_for(exposed());
    const auto run = [&](int frames) {
        bool succeeded = true;
        for (int frame = 0; frame < frames; ++frame) {
            CImage kept;
            succeeded &= pgz_pipeline_set_view(to_host, input, &source) == PGZ_OK &&
                         pgz_pipeline_set_number(to_host, stops, -0.1 * frame) == PGZ_OK &&
                         pgz_pipeline_run(to_host, &destination) == PGZ_OK &&
                         pgz_pipeline_run_to_device(to_device, PGZ_RGBA8, kept.place()) == PGZ_OK &&
                         pgz_image_wait(kept) == PGZ_OK;
        }
        return succeeded;
    };

    // The library's pools grow until they have seen their peak, and its time depends on other
    // threads.
    bool succeeded = true;
    std::size_t allocations = 1;
    for (int round = 0; round < 5 && allocations != 0; ++round) {
        allocations = allocations_during([&] { succeeded &= run(11); });
    }

    EXPECT_EQ(allocations, 0);
    EXPECT_TRUE(succeeded) << pgz_last_error();
    EXPECT_TRUE(result_is_exposed_by(-1));
}

TEST_P(CPipelines, PreparesInTheBackground) {
    const CPipeline pipeline = pipeline_for(exposed());
    const CPipeline abandoned = pipeline_for(exposed());

    EXPECT_OK(pgz_pipeline_prepare_async(abandoned, PGZ_RGBA8));
    EXPECT_OK(pgz_pipeline_prepare_async(pipeline, PGZ_RGBA8));
    EXPECT_OK(pgz_pipeline_run(pipeline, &destination));
    EXPECT_OK(pgz_pipeline_wait(pipeline));

    EXPECT_TRUE(result_is_exposed_by(0));
}

TEST_P(CPipelines, AStopFromAnotherThreadHoldsUntilItIsCleared) {
    const CPipeline pipeline = pipeline_for(exposed());

    std::thread([&] { EXPECT_OK(pgz_pipeline_request_stop(pipeline)); }).join();

    EXPECT_EQ(pgz_pipeline_prepare(pipeline, PGZ_RGBA8), PGZ_ERROR_CANCELLED);
    EXPECT_EQ(pgz_pipeline_run(pipeline, &destination), PGZ_ERROR_CANCELLED);
    EXPECT_OK(pgz_pipeline_clear_stop(pipeline));
    EXPECT_OK(pgz_pipeline_run(pipeline, &destination));
    EXPECT_TRUE(result_is_exposed_by(0));
}

TEST_P(CPipelines, AStopEndsARunThatHasBegunOnlyIfItIsInterruptible) {
    const auto request_stop = [](void* handle, double) {
        return pgz_pipeline_request_stop(*static_cast<pgz_pipeline**>(handle)) == PGZ_OK;
    };
    pgz_pipeline* handle = nullptr;
    const CPipeline pipeline =
        pipeline_for(exposed(), {.max_tile_edge = 8, .progress = request_stop, .user = &handle});
    handle = pipeline;

    EXPECT_OK(pgz_pipeline_run(pipeline, &destination));
    EXPECT_OK(pgz_pipeline_clear_stop(pipeline));
    EXPECT_OK(pgz_pipeline_set_interruptible(pipeline, true));
    EXPECT_EQ(pgz_pipeline_run(pipeline, &destination), PGZ_ERROR_CANCELLED);
}

TEST_P(CPipelines, KeepsTheCallbacksOfItsOptions) {
    const auto refuse = [](void* fraction, double done) {
        *static_cast<double*>(fraction) = done;
        return false;
    };
    double fraction = -1;
    const CPipeline pipeline = pipeline_for(exposed(), {.progress = refuse, .user = &fraction});

    EXPECT_TRUE(fails(pgz_pipeline_run(pipeline, &destination), PGZ_ERROR_CANCELLED, "'progress'"));
    EXPECT_GE(fraction, 0);
}

TEST_P(CPipelines, WrongCallsAreRefusedAndLeaveItUsable) {
    const CPipeline pipeline = pipeline_for(exposed());
    CVariable other;
    auto* no_pipeline = reinterpret_cast<pgz_pipeline*>(&errno);  // As if never initialized.
    auto* no_report = reinterpret_cast<pgz_report*>(&errno);
    const pgz_render_options options{.struct_size = sizeof options, .report = &no_report};
    const auto refused = [](pgz_status status, std::string_view words) {
        return fails(status, PGZ_ERROR_INVALID_ARGUMENT, words);
    };

    EXPECT_TRUE(refused(pgz_pipeline_new(nullptr, &options, &no_pipeline), "'result' is NULL"));
    EXPECT_EQ(no_pipeline, nullptr);
    EXPECT_EQ(no_report, nullptr);
    EXPECT_TRUE(refused(pgz_pipeline_run(nullptr, &destination), "'pipeline' is NULL"));
    EXPECT_TRUE(refused(pgz_pipeline_prepare(nullptr, PGZ_RGBA8), "'pipeline' is NULL"));
    EXPECT_TRUE(refused(pgz_pipeline_run_to_device(pipeline, PGZ_RGBA8, nullptr), "new handle"));
    EXPECT_TRUE(refused(pgz_pipeline_set_choice(pipeline, stops, nullptr), "'choice' is NULL"));
    EXPECT_TRUE(refused(pgz_variable_in_range(3, 0, 1, other.place()), "range"));
    EXPECT_OK(pgz_variable_from_number(1, other.place()));
    EXPECT_TRUE(refused(pgz_pipeline_set_number(pipeline, other, 1), "variable"));
    EXPECT_TRUE(refused(pgz_image_render(exposed(), &destination, nullptr), "placeholder"));
    EXPECT_OK(pgz_pipeline_set_number(pipeline, stops, 1000));
    EXPECT_TRUE(refused(pgz_pipeline_run(pipeline, &destination), "stops"));

    EXPECT_OK(pgz_pipeline_set_number(pipeline, stops, -1));
    EXPECT_OK(pgz_pipeline_run(pipeline, &destination));
    EXPECT_TRUE(result_is_exposed_by(-1));
}

POLYGLAZE_DEVICE_SUITE(CPipelines);

}  // namespace
}  // namespace polyglaze::test
