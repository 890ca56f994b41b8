// Launch lists on real drivers: OpenCL, and GL in our own context and in an adopted one.

#include "compute/launch_list.hpp"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <gmock/gmock.h>

#include <fstream>

#include "common/allocation_counter.hpp"
#include "common/raises.hpp"
#include "common/scratch_folder.hpp"
#include "compiler/ir/builder.hpp"
#include "drivers/gl/discovery.hpp"
#include "drivers/opencl/discovery.hpp"

namespace polyglaze::test {
namespace {

using compute::DownloadStep;
using compute::KernelStep;
using compute::LaunchList;
using compute::UploadStep;

// The images are RGBA8, and every byte of a pixel has the same value.
constexpr std::uint32_t image_width = 8;
constexpr std::uint32_t image_height = 2;
constexpr std::uint64_t image_row_bytes = 4UL * image_width;
constexpr std::uint32_t each_byte = 0x01010101;

struct alignas(128) HostImage {
    std::array<std::uint32_t, std::size_t{image_width} * image_height> pixels{};

    std::byte* data() { return std::as_writable_bytes(std::span(pixels)).data(); }
    bool operator==(const HostImage& other) const = default;
};

/// The pixels count up from `first`, and the even ones get `extra` more.
HostImage ramp_from(std::uint32_t first, std::uint32_t extra = 0) {
    HostImage image;
    for (std::uint32_t index = 0; index < image.pixels.size(); ++index) {
        image.pixels.at(index) = (first + index + (index % 2 == 0 ? extra : 0)) * each_byte;
    }
    return image;
}

/// The amount that the test's kernel adds in column `x`: word 0, plus word 1 in even columns or
/// word 2 in odd ones. Those two are indexed at run time, which puts them in the table.
ir::Value addend_at(ir::Builder& code, ir::Value x) {
    const auto by_value = code.add_array(
        {.space = ir::Space::uniform, .name = "all", .type = ir::Scalar::i32, .length = 1});
    const auto table = code.add_array({.space = ir::Space::uniform,
                                       .name = "columns",
                                       .type = ir::Scalar::i32,
                                       .length = 2,
                                       .slot = 1});
    const ir::Value parity = code.compute(ir::Op::bit_and, {x, code.integer(1)});
    return code.compute(
        ir::Op::iadd, {code.load(by_value, code.integer(0), 1)[0], code.load(table, parity, 1)[0]});
}

/// Reads the image in slot 2, and writes the one in slot 0.
ir::Program adding_kernel() {
    using enum ir::Op;
    ir::Builder code;
    const auto ids = code.add_array({ir::Space::group_id, "", ir::Scalar::i32, 3});
    const auto input = code.add_array(
        {.space = ir::Space::buffer, .name = "input", .type = ir::Scalar::i32, .slot = 2});
    const auto output = code.add_array({ir::Space::buffer, "output", ir::Scalar::i32});
    const ir::Value index = code.load(ids, code.integer(0), 1)[0];
    const ir::Value addend = code.compute(imul, {addend_at(code, index), code.integer(each_byte)});
    code.store(output, index, {code.compute(iadd, {code.load(input, index, 1)[0], addend})});
    return std::move(code.program());
}

/// The same as a fragment shader.
ir::Program adding_shader() {
    using enum ir::Op;
    ir::Builder code;
    const auto position = code.add_array({ir::Space::fragment_position, "", ir::Scalar::f32, 4});
    const auto input = code.add_array(
        {.space = ir::Space::texture, .name = "input", .type = ir::Scalar::f32, .slot = 2});
    const auto output = code.add_array({ir::Space::target, "output", ir::Scalar::f32, 4});
    const auto along = [&](std::uint32_t axis) {
        return code.convert(to_signed, ir::Scalar::i32, code.load(position, code.integer(axis), 1));
    };
    const ir::Value levels =
        code.convert(from_signed, ir::Scalar::f32, {addend_at(code, along(0))});
    const ir::Value step = code.constant(ir::Scalar::f32, ir::bits_of(1.0F / 255));
    ir::Values texel = code.fetch(input, along(0), along(1));
    for (ir::Value& channel : texel) {
        channel = code.compute(add, {channel, code.compute(mul, {levels, step})});
    }
    code.store(output, code.integer(0), texel);
    return std::move(code.program());
}

/// Makes a context as an application would. It is current until the result is destroyed.
std::shared_ptr<void> make_current_gl_context() {
    EGLDisplay display =
        eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr);
    EXPECT_TRUE(eglInitialize(display, nullptr, nullptr));
    EXPECT_TRUE(eglBindAPI(EGL_OPENGL_API));
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
    EXPECT_TRUE(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    return {context, [display](void* ours) {
                eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
                eglDestroyContext(display, ours);
            }};
}

struct ListDevice {
    const char* name;
    std::string_view api;
    bool is_adopted = false;
};

void PrintTo(const ListDevice& device, std::ostream* stream) {
    *stream << device.name;
}

hal::Adapter adapter_for(const ListDevice& kind) {
    if (kind.is_adopted) {
        const auto loader = [](const char* name) {
            return reinterpret_cast<void*>(eglGetProcAddress(name));
        };
        return gl::adopt_current_context(
            loader, kind.api == "gl-compute" ? GlDispatch::compute : GlDispatch::fragment);
    }
    std::vector<hal::Adapter> adapters =
        kind.api == "opencl"
            ? opencl::discover(opencl::vendors_of(opencl::VendorSearch::from_environment()))
                  .adapters
            : gl::discover().adapters;
    std::erase_if(adapters, [&](const hal::Adapter& other) { return other.info.api != kind.api; });
    return adapters.at(0);
}

class LaunchLists : public testing::TestWithParam<ListDevice> {
protected:
    static constexpr hal::Region all_rows{.row_bytes = image_row_bytes,
                                          .rows = image_height,
                                          .device_pitch = image_row_bytes,
                                          .host_pitch = image_row_bytes};

    static bool draws() { return GetParam().api == "gl-fragment"; }

    static runtime::BufferPtr new_image() {
        return std::make_shared<runtime::Buffer>(image_row_bytes * image_height, nullptr,
                                                 hal::Texture{image_width, image_height});
    }

    runtime::BufferPtr image_with(HostImage pixels) {
        runtime::BufferPtr image = new_image();
        const runtime::HostAccess access(scheduler, {image, runtime::Mode::overwrite});
        std::copy_n(pixels.data(), image->size(), access.bytes().begin());
        return image;
    }

    HostImage pixels_of(const runtime::BufferPtr& image) {
        HostImage pixels;
        std::ranges::copy(runtime::HostAccess(scheduler, {image}).bytes(), pixels.data());
        return pixels;
    }

    KernelStep add(const runtime::BufferPtr& from, const runtime::BufferPtr& to,
                   std::uint32_t addend) {
        const auto generate = [] {
            return compute::KernelProgram{draws() ? adding_shader() : adding_kernel(), {}};
        };
        const compute::BuiltKernel kernel(cache, device, "add", generate, "add");
        compute::LaunchExtent extent = hal::Viewport{0, 0, image_width, image_height};
        if (!draws()) {
            extent = kernel.grid({std::uint64_t{image_width} * image_height, 1, 1});
        }
        return {kernel, {{to, nullptr, from}, {addend, 0, 0}}, extent, true};
    }

    /// Uploads an image, adds 5 and downloads it.
    LaunchList round_trip(HostImage& source, HostImage& result, bool in_place) {
        const runtime::BufferPtr first = new_image();
        const runtime::BufferPtr second = new_image();
        return {device,
                {UploadStep{first, source.data(), all_rows, in_place}, add(first, second, 5),
                 DownloadStep{result.data(), second, all_rows, in_place}}};
    }

    /// Calls `run` with the numbers from 0 up, and counts its allocations after the first few.
    template <class Run>
    static std::size_t allocations_once_warm(const Run& run) {
        constexpr std::uint32_t warm_up_runs = 4;
        std::size_t count = 0;
        for (std::uint32_t number = 0; number < 100; ++number) {
            const std::size_t made = allocations_during([&] { run(number); });
            count += number < warm_up_runs ? 0 : made;
        }
        return count;
    }

    std::shared_ptr<void> context = GetParam().is_adopted ? make_current_gl_context() : nullptr;
    runtime::DevicePtr device = std::make_shared<runtime::Device>(adapter_for(GetParam()));
    runtime::Cache cache{base::BlobStore({}, 0), "test"};
    runtime::Scheduler scheduler{2};
};

TEST_P(LaunchLists, StepsRunInOrderWithTheirCurrentArguments) {
    const runtime::BufferPtr between = new_image();
    const runtime::BufferPtr result = new_image();
    LaunchList list(device, {add(image_with(ramp_from(0)), between, 1), add(between, result, 2)});
    list.submit(scheduler);
    EXPECT_EQ(pixels_of(result), ramp_from(3));

    const runtime::BufferPtr other_result = new_image();
    list.at<KernelStep>(0).arguments.buffers[2] = image_with(ramp_from(100));
    list.at<KernelStep>(0).arguments.words = {10, 7, 0};
    list.at<KernelStep>(1).arguments.buffers[0] = other_result;
    list.submit(scheduler);
    EXPECT_EQ(pixels_of(other_result), ramp_from(112, 7));
    EXPECT_EQ(pixels_of(result), ramp_from(3));
}

TEST_P(LaunchLists, ASingleLaunchTakesTheSameArguments) {
    const runtime::BufferPtr result = new_image();
    KernelStep step = add(image_with(ramp_from(0)), result, 0);
    step.arguments.words = {10, 7, 0};
    step.kernel.submit(scheduler, step.arguments, step.extent);
    EXPECT_EQ(pixels_of(result), ramp_from(10, 7));
}

TEST_P(LaunchLists, EachSubmissionKeepsItsOwnValuesWithoutAWait) {
    LaunchList list(device, {add(image_with(ramp_from(0)), new_image(), 0)});
    compute::KernelArguments& arguments = list.at<KernelStep>(0).arguments;
    std::vector<runtime::BufferPtr> results;
    for (std::uint32_t number = 0; number < 20; ++number) {
        arguments.buffers[0] = results.emplace_back(new_image());
        arguments.words = {number, 2 * number, 0};
        list.submit(scheduler);
    }
    for (std::uint32_t number = 0; number < results.size(); ++number) {
        EXPECT_EQ(pixels_of(results[number]), ramp_from(number, 2 * number));
    }
}

TEST_P(LaunchLists, TheHostsRowsMayMoveAndHaveGaps) {
    for (const bool in_place : {false, true}) {
        HostImage source = ramp_from(0);
        HostImage result;
        LaunchList list = round_trip(source, result, in_place);
        list.submit(scheduler).wait();
        EXPECT_EQ(result, ramp_from(5));

        // Every other row of two images that lie side by side in memory.
        std::array<std::uint32_t, std::size_t{4} * image_width> sparse_source{};
        auto sparse_result = sparse_source;
        sparse_source.fill(each_byte);
        list.at<UploadStep>(0).from = std::as_bytes(std::span(sparse_source)).data();
        list.at<UploadStep>(0).region.host_pitch = 2 * image_row_bytes;
        list.at<DownloadStep>(2).to = std::as_writable_bytes(std::span(sparse_result)).data();
        list.at<DownloadStep>(2).region.host_pitch = 2 * image_row_bytes;
        list.submit(scheduler).wait();
        for (std::size_t index = 0; index < sparse_result.size(); ++index) {
            EXPECT_EQ(sparse_result.at(index), index / image_width % 2 == 0 ? 6 * each_byte : 0);
        }
    }
}

TEST_P(LaunchLists, WorkInPlaceTakesNoDeviceMemoryForTheImages) {
    HostImage source = ramp_from(0);
    HostImage result;
    LaunchList list = round_trip(source, result, true);
    list.submit(scheduler).wait();
    const bool has_replica = list.at<UploadStep>(0).to->last_device() != nullptr;
    EXPECT_EQ(has_replica, !device->info().shares_host_memory);
}

TEST_P(LaunchLists, NothingIsAllocatedForImagesOnTheDevice) {
    std::vector images{image_with(ramp_from(0))};
    std::vector<compute::ListStep> steps;
    while (steps.size() < 10) {  // More than any small vector holds inline.
        images.push_back(new_image());
        steps.emplace_back(add(images[steps.size()], images.back(), 1));
    }
    LaunchList list(device, std::move(steps));
    std::vector<std::uint32_t>& words = list.at<KernelStep>(0).arguments.words;
    const auto run = [&](std::uint32_t number) {
        words[0] = number;
        words[1] = number;
        list.submit(scheduler).wait();
    };
    EXPECT_EQ(allocations_once_warm(run), 0U);
    EXPECT_EQ(pixels_of(images.back()), ramp_from(99 + 9, 99));
}

TEST_P(LaunchLists, NothingIsAllocatedForTheHostsMemory) {
    for (const bool in_place : {false, true}) {
        std::array<HostImage, 2> sources;
        std::array<HostImage, 2> results;
        LaunchList list = round_trip(sources[0], results[0], in_place);
        const auto run = [&](std::uint32_t number) {
            sources.at(number % 2) = ramp_from(number);
            list.at<UploadStep>(0).from = sources.at(number % 2).data();
            list.at<DownloadStep>(2).to = results.at(number % 2).data();
            list.submit(scheduler).wait();
        };
        EXPECT_EQ(allocations_once_warm(run), 0U) << "in place: " << in_place;
        EXPECT_EQ(results, (std::array{ramp_from(98 + 5), ramp_from(99 + 5)}));
    }
}

TEST_P(LaunchLists, AnEvictedBufferComesBack) {
    const runtime::BufferPtr source = image_with(ramp_from(0));
    const runtime::BufferPtr result = new_image();
    LaunchList list(device, {add(source, result, 1)});
    list.submit(scheduler).wait();
    while (device->reclaim_memory()) {
    }
    ASSERT_EQ(source->last_device(), nullptr);

    list.at<KernelStep>(0).arguments.words[0] = 2;
    list.submit(scheduler);
    EXPECT_EQ(pixels_of(result), ramp_from(2));
}

TEST_P(LaunchLists, APoisonedSourceIsRaisedAndPoisonsNothingElse) {
    const runtime::BufferPtr source = new_image();
    const runtime::BufferPtr result = image_with(ramp_from(50));
    const auto refuse = [](const runtime::Resources&) -> hal::FencePtr {
        throw Error(ErrorCode::io, "unreadable");
    };
    scheduler.submit({.name = "read", .run = refuse}, {{source, runtime::Mode::overwrite}});
    LaunchList list(device, {add(source, result, 1)});
    EXPECT_TRUE(raises([&] { list.submit(scheduler); }, {ErrorCode::io}, {"unreadable"}));
    EXPECT_EQ(pixels_of(result), ramp_from(50));

    list.at<KernelStep>(0).arguments.buffers[2] = image_with(ramp_from(0));
    list.submit(scheduler);
    EXPECT_EQ(pixels_of(result), ramp_from(1));
}

TEST_P(LaunchLists, ReleasingTheDeviceMakesAListStale) {
    LaunchList list(device, {add(image_with(ramp_from(0)), new_image(), 1)});
    list.submit(scheduler).wait();
    EXPECT_FALSE(list.is_stale());
    device->close(runtime::Device::Closing::release);
    EXPECT_TRUE(list.is_stale());
    EXPECT_TRUE(raises([&] { list.submit(scheduler); }, {ErrorCode::device_lost}));
}

TEST_P(LaunchLists, TheTraceShowsEveryStep) {
    HostImage source = ramp_from(0);
    HostImage result;
    LaunchList list = round_trip(source, result, false);
    const ScratchFolder folder;
    base::trace().start();
    list.submit(scheduler).wait();
    base::trace().finish(folder.path() / "trace.json");

    EXPECT_EQ(result, ramp_from(5));
    std::ifstream file(folder.path() / "trace.json");
    const std::string trace(std::istreambuf_iterator<char>(file), {});
    for (const char* span : {R"("upload")", R"("add")", R"("download")"}) {
        EXPECT_THAT(trace, testing::HasSubstr(span));
    }
}

INSTANTIATE_TEST_SUITE_P(On, LaunchLists,
                         testing::Values(ListDevice{"OpenCl", "opencl"},
                                         ListDevice{"GlCompute", "gl-compute"},
                                         ListDevice{"GlFragment", "gl-fragment"},
                                         ListDevice{"AdoptedCompute", "gl-compute", true},
                                         ListDevice{"AdoptedFragment", "gl-fragment", true}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace polyglaze::test
