// Ordering our work with the application's: by semaphores, and by recording into its command
// buffers.

#include <algorithm>
#include <thread>

#include "device/long_loops.hpp"
#include "vulkan_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;

using VulkanOrdering = VulkanCase;

TEST_F(VulkanOrdering, WorkWaitsForATimelineSemaphoreAndTheHostDoesNot) {
    const VulkanApplication::Buffer input = app.make_buffer(rows_of(blank));
    const VulkanImage output = image_of(blank);
    VkSemaphore timeline = app.make_semaphore(0);
    {
        const Image frame = darkened(surface_of(input).image());
        const Surface result = surface_of(output);
        pg::vulkan_wait(device, timeline, 1);
        frame.render(result);
        pg::vulkan_signal(device, timeline, 2);

        frame.render(result, {.max_tile_edge = 8});
        vulkan_signal(device, timeline, 3);
    }
    EXPECT_FALSE(app.reaches(timeline, 2, 0.02));

    std::ranges::copy(rows_of(noise), input.bytes.begin());
    app.signal(timeline, 1);
    ASSERT_TRUE(app.reaches(timeline, 3, 60));
    EXPECT_TRUE(matches(app.read(output, rgba8), darkened(noise)));
}

TEST_F(VulkanOrdering, TheHostDoesNotWaitForKernelsWithLoopsEither) {
    const VulkanImage output = image_of(blank);
    const Variable sigma(1.0);
    const Surface result = surface_of(output);
    const Image frame = surface_of(image_of(noise)).image().apply("blur", {{"sigma", sigma}});
    Pipeline pipeline(frame);
    VkSemaphore gate = app.make_semaphore(0);
    vulkan_wait(device, gate, 1);
    frame.render(result);
    for (const double value : {1.5, 1.75, 2.0}) {
        pipeline.set(sigma, value);
        pipeline.run(result);
    }
    app.signal(gate, 1);
    EXPECT_TRUE(matches(app.read(output, rgba8), reference::blur(reference::decode(noise), 2)));
}

TEST_F(VulkanOrdering, TheHostDoesNotWaitForUploadsEither) {
    const Kernel add = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer Sums { uint sums[]; };
        uniform uint terms[2];
        void main() { sums[gl_LocalInvocationID.x] += terms[gl_LocalInvocationID.x]; })");
    const Buffer sums = Buffer::from(std::vector<std::uint32_t>{0, 0});
    const VulkanImage output = image_of(blank);
    const Surface result = surface_of(output);
    VkSemaphore gate = app.make_semaphore(0);
    vulkan_wait(device, gate, 1);
    for (const double term : {1, 2, 3}) {
        add.launch(1, {{"sums", sums}, {"terms", {term, 10 * term}}}, {.devices = {device}});
        darkened((term < 3 ? blank : noise).image()).render(result, {.max_tile_edge = 8});
    }
    app.signal(gate, 1);
    EXPECT_EQ(sums.read<std::uint32_t>(), (std::vector<std::uint32_t>{6, 60}));
    EXPECT_TRUE(matches(app.read(output, rgba8), darkened(noise)));
}

TEST_F(VulkanOrdering, BinarySemaphoresServeFrameAfterFrame) {
    VulkanImage image = app.make_image(Bitmap(size, bgra8), VK_FORMAT_B8G8R8A8_SRGB,
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT, general);
    image.layout = VK_IMAGE_LAYOUT_UNDEFINED;
    image.final_layout = general;
    VkSemaphore acquired = app.make_semaphore({});
    VkSemaphore rendered = app.make_semaphore({});
    for (unsigned frame = 0; frame < 3; ++frame) {
        const Bitmap pixels = Bitmap::noise(size, rgba8, frame);
        app.submit(nullptr, VK_NULL_HANDLE, acquired);
        vulkan_wait(device, acquired);
        darkened(pixels.image()).render(surface_of(image));
        vulkan_signal(device, rendered);
        app.submit(nullptr, rendered);
        EXPECT_TRUE(matches(app.read(image, bgra8), darkened(pixels)));
    }
    EXPECT_TRUE(
        raises([&] { vulkan_wait(device, nullptr); }, {ErrorCode::invalid_argument}, {"null"}));
}

/// The layers report a queue that two threads use at once.
TEST_F(VulkanOrdering, TheQueueIsLockedWhileOtherThreadsSubmit) {
    const VulkanImage image = image_of(blank);
    const std::jthread other([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            app.submit(nullptr);
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
    });
    int locks = 0;
    VulkanHandles counted = app.handles();
    counted.lock_queue = [&] {
        app.queue_mutex.lock();
        ++locks;
    };
    const Device second = adopt_vulkan_device(counted, app.create_info());
    for (int frame = 0; frame < 20; ++frame) {
        darkened(noise.image()).render(Surface(second, vulkan_image(image)));
    }
    second.release();
    EXPECT_GE(locks, 20);
    EXPECT_TRUE(matches(app.read(image, rgba8), darkened(noise)));
}

class VulkanRecordings : public VulkanCase {
protected:
    /// Records the work, and returns the recording, ended.
    VulkanRecording record(const std::function<void()>& work) {
        commands = app.begin_commands();
        VulkanRecording recording(device, commands);
        work();
        recording.end();
        return recording;
    }

    void submit(VulkanRecording recording) {
        app.submit(commands);
        recording.submitted();
    }

    VkCommandBuffer commands = nullptr;
};

TEST_F(VulkanRecordings, WorkLiesBetweenTheApplicationsOwnCommands) {
    const VulkanApplication::Buffer original = app.make_buffer(rows_of(noise));
    const VulkanApplication::Buffer input = app.make_buffer(rows_of(blank));
    const VulkanImage output = image_of(blank);
    const VkBufferCopy all{0, 0, rows_of(noise).size()};
    commands = app.begin_commands();
    vkCmdCopyBuffer(commands, original.handle, input.handle, 1, &all);

    const Image frame = darkened(surface_of(input).image());
    const Surface result = surface_of(output);
    pg::VulkanRecording recording(device, commands);
    frame.render(result);
    recording.end();

    vkCmdFillBuffer(commands, input.handle, 0, VK_WHOLE_SIZE, 0);
    EXPECT_TRUE(same_bytes(app.read(output, rgba8), blank));
    app.submit(commands);
    recording.submitted();
    EXPECT_TRUE(matches(app.read(output, rgba8), darkened(noise)));
}

TEST_F(VulkanRecordings, HostSourcesAreCopiedAndHandlesMayGoBeforeTheSubmit) {
    const VulkanImage output =
        app.make_image(blank, VK_FORMAT_R8G8B8A8_SRGB, VK_IMAGE_USAGE_TRANSFER_DST_BIT, general);
    Bitmap pixels = noise;
    VulkanRecording recording =
        record([&] { darkened(pixels.image()).render(surface_of(output), {.max_tile_edge = 8}); });
    std::ranges::fill(rows_of(pixels), 0);
    submit(std::move(recording));
    EXPECT_TRUE(matches(app.read(output, rgba8), darkened(noise)));
}

TEST_F(VulkanRecordings, SeveralPassesWithLoopsAreRecorded) {
    const VulkanImage image = image_of(noise);
    const auto work = [&] {
        const Image kept =
            surface_of(image).image().apply("blur", {{"sigma", 2}}).render_to_device();
        kept.wait();
        darkened(kept).render(surface_of(image));
    };
    submit(record(work));
    EXPECT_TRUE(matches(app.read(image, rgba8),
                        reference::exposure(reference::blur(reference::decode(noise), 2), -1)));
}

TEST_F(VulkanRecordings, LoopsThatWereCutShortAreReportedOnceTheWorkHasRun) {
    if (!device.info().name.starts_with("llvmpipe")) {
        GTEST_SKIP() << "only llvmpipe cuts loops short";
    }
    const auto is_reported = [](const std::function<void()>& action) {
        return raises(action, {ErrorCode::device_failed}, {"earlier", "cut its loops short"});
    };
    const Kernel triple = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer Number { uint number; };
        uniform uint times;
        void main() { uint n = number; for (uint i = 0u; i < times; ++i) n *= 3u; number = n; })");
    const auto tripled = [&](int times) {
        const Buffer number = Buffer::from(std::vector<std::uint32_t>{1});
        triple.launch(1, {{"number", number}, {"times", times}}, {.devices = {device}}).wait();
        return number;
    };

    record([&] { tripled(too_many_iterations); });
    EXPECT_EQ(tripled(2).read<std::uint32_t>()[0], 9);

    std::optional<Buffer> wrong;
    submit(record([&] { wrong = tripled(too_many_iterations); }));
    app.wait_until_idle();
    EXPECT_TRUE(is_reported([&] { tripled(2); }));
    EXPECT_TRUE(is_reported([&] { wrong->read<std::uint32_t>(); }));
    EXPECT_EQ(tripled(2).read<std::uint32_t>()[0], 9);

    const Surface result = surface_of(image_of(blank));
    const Image counted = surface_of(image_of(noise))
                              .image()
                              .apply(counting_filter(), {{"count", too_many_iterations}});
    submit(record([&] { counted.render(result); }));
    EXPECT_TRUE(is_reported([&] { device.release(); }));
}

TEST_F(VulkanRecordings, APreparedPipelineRecordsEachFrameWithItsOwnValues) {
    const Variable stops(0.0);
    const Surface source = surface_of(image_of(noise));
    Pipeline pipeline(source.image().apply("exposure", {{"stops", stops}}));
    const std::array outputs{image_of(blank), image_of(blank), image_of(blank)};
    VkSemaphore gate = app.make_semaphore(0);
    vulkan_wait(device, gate, 1);  // So that all frames are in flight at once.
    for (std::size_t frame = 0; frame < outputs.size(); ++frame) {
        submit(record([&] {
            pipeline.set(stops, -static_cast<double>(frame));
            pipeline.run(surface_of(outputs[frame]));
        }));
    }
    app.signal(gate, 1);
    for (std::size_t frame = 0; frame < outputs.size(); ++frame) {
        EXPECT_TRUE(
            matches(app.read(outputs[frame], rgba8),
                    reference::exposure(reference::decode(noise), -static_cast<double>(frame))));
    }
}

TEST_F(VulkanRecordings, OneThatIsNeverSubmittedChangesNeitherContentsNorLayouts) {
    VulkanImage output = image_of(blank, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    const Surface surface = surface_of(output);
    set_vulkan_layouts(surface, output.layout, general);
    const Buffer numbers = Buffer::from(std::vector<std::uint32_t>{1, 2, 3, 4});
    const Kernel doubling = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Numbers { uint data[]; } numbers;
        void main() { numbers.data[gl_LocalInvocationID.x] *= 2u; })");
    const auto work = [&] {
        darkened(noise.image()).render(surface);
        doubling.launch(1, {{"numbers", numbers}}, {.devices = {device}});
    };

    record(work);
    EXPECT_TRUE(same_bytes(app.read(output, rgba8), blank));
    EXPECT_EQ(numbers.read<std::uint32_t>(), (std::vector<std::uint32_t>{1, 2, 3, 4}));

    work();
    output.final_layout = general;
    EXPECT_TRUE(matches(app.read(output, rgba8), darkened(noise)));
    EXPECT_EQ(numbers.read<std::uint32_t>(), (std::vector<std::uint32_t>{2, 4, 6, 8}));
}

TEST_F(VulkanRecordings, WhatWouldWaitForItOrOvertakeItIsRefused) {
    const auto refuses = [](const std::function<void()>& action, const std::string& words) {
        return raises(action, {ErrorCode::invalid_argument}, {words});
    };
    const Surface surface = surface_of(image_of(noise));
    Bitmap seen = blank;
    const auto to_host = [&] { surface.image().render(seen.view()); };

    commands = app.begin_commands();
    VulkanRecording recording(device, commands);
    EXPECT_TRUE(refuses(to_host, "nothing back to the host"));
    EXPECT_TRUE(refuses([&] { recording.submitted(); }, "must end"));
    recording.end();
    EXPECT_TRUE(refuses(to_host, "submit that"));
    EXPECT_TRUE(refuses([&] { VulkanRecording(device, commands); }, "submit that"));
    EXPECT_TRUE(refuses([&] { vulkan_signal(device, app.make_semaphore({})); }, "submit that"));
    EXPECT_TRUE(refuses([&] { device.release(); }, "in the middle"));
    app.submit(commands);
    recording.submitted();
    EXPECT_TRUE(refuses([&] { recording.submitted(); }, "has been submitted"));

    to_host();
    EXPECT_TRUE(same_bytes(seen, noise));
    EXPECT_TRUE(refuses([&] { VulkanRecording(own_vulkan_device(), commands); }, "adopted"));
}

}  // namespace
}  // namespace polyglaze::test
