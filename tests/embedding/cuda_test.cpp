// Working on the application's CUDA memory, in its streams and graphs.

#include <thread>

#include "c/support.hpp"
#include "cuda_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;

class Cuda : public testing::Test {
protected:
    static constexpr Size size{37, 21};

    Surface surface_of(const CudaObject& memory, const CudaObject& on) const {
        return {device, cuda_pointer(pixels_in(memory), size.width, size.height, rgba8, on.get())};
    }

    /// A bitmap's bytes start with a margin.
    void* pixels_in(const CudaObject& memory) const {
        return static_cast<std::byte*>(memory.get()) + photo.offset(0, 0, 0);
    }

    /// Gives `input` the photo only after the stream has been busy for a while.
    void fill_input_late() {
        application.keep_busy(stream.get());
        CudaApplication::copy(input.get(), original.get(), photo.bytes().size(), stream.get());
    }

    /// Copies packed pixels, in the other stream.
    void copy_to_output(std::uintptr_t address) const {
        const auto* const from = reinterpret_cast<void*>(address);  // NOLINT(*-int-to-ptr)
        const std::size_t bytes = std::size_t{4} * size.width * size.height;
        CudaApplication::copy(pixels_in(output), from, bytes, other_stream.get());
    }

    Bitmap read(const CudaObject& memory, const CudaObject& on) const {
        return CudaApplication::download(memory.get(), blank, on.get());
    }

    /// A graph of several passes, with a table of its own among their inputs.
    Image in_passes(const Image& source) const {
        return source.apply("blur", {{"sigma", 12}})
            .apply("composite", {{"overlay", kept}, {"opacity", 0.5}});
    }

    Bitmap on_host(const Image& image) const {
        Bitmap pixels = blank;
        image.render(pixels.view(), {.devices = {device}});
        return pixels;
    }

    Device device = Device::find("cuda");
    CudaApplication application{cuda_ordinal(device)};
    CudaObject stream = CudaApplication::make_stream();
    CudaObject other_stream = CudaApplication::make_stream();

    Bitmap photo = Bitmap::noise(size, rgba8);
    Bitmap second_photo = Bitmap::noise(size, rgba8, 2);
    Bitmap blank{size, rgba8};
    Picture blurred = reference::blur(reference::decode(photo), 2);
    Image kept = second_photo.image().render_to_device(rgba8, {.devices = {device}});

    CudaObject original = CudaApplication::upload(photo);
    CudaObject input = CudaApplication::upload(blank);
    CudaObject output = CudaApplication::upload(blank);
};

/// The manual shows this.
void blur_in_stream(void* input, void* output, int width, int height, void* stream) {
    const pg::Device device = pg::cuda_device(0);
    const pg::Surface source(device, pg::cuda_pointer(input, width, height, pg::rgba8, stream));
    const pg::Surface result(device, pg::cuda_pointer(output, width, height, pg::rgba8, stream));
    source.image().apply("blur").render(result);
}

TEST_F(Cuda, ARenderTakesItsPlaceInTheApplicationsStream) {
    for (const CudaObject& used : {stream, CudaObject()}) {
        blur_in_stream(pixels_in(input), pixels_in(output), size.width, size.height,
                       used.get());  // Builds.
        application.keep_busy(used.get());
        CudaApplication::copy(input.get(), original.get(), photo.bytes().size(), used.get());
        blur_in_stream(pixels_in(input), pixels_in(output), size.width, size.height, used.get());
        CudaApplication::copy(input.get(), output.get(), photo.bytes().size(), used.get());
        EXPECT_TRUE(matches(read(input, used), blurred));
    }
}

TEST_F(Cuda, MemoryOfTwoStreamsIsOrderedInBoth) {
    for (const bool has_passes : {false, true}) {
        const auto filter = [&](const Image& source) {
            return has_passes ? in_passes(source) : source.apply("blur");
        };
        const Bitmap expected = on_host(filter(photo.image()));
        const Image result = filter(surface_of(input, stream).image());
        result.render(surface_of(output, other_stream));  // Builds.

        fill_input_late();
        application.keep_busy(other_stream.get());
        application.keep_busy(other_stream.get());
        result.render(surface_of(output, other_stream));
        const CudaObject later = CudaApplication::upload(second_photo);
        CudaApplication::copy(input.get(), later.get(), photo.bytes().size(), stream.get());
        EXPECT_TRUE(same_bytes(read(input, stream), second_photo));
        EXPECT_TRUE(same_bytes(read(output, other_stream), expected));
    }
}

TEST_F(Cuda, AStreamMayBeDestroyedAfterTheRender) {
    const Bitmap expected = on_host(in_passes(photo.image()));
    CudaObject brief = CudaApplication::make_stream();
    application.keep_busy(brief.get());
    const Image result = in_passes(surface_of(original, brief).image()).render_to_device(rgba8);
    brief.reset();
    EXPECT_TRUE(same_bytes(on_host(result), expected));
}

TEST_F(Cuda, AKernelWorksOnAPointerWithStridesInTheStreamThatWasSetLast) {
    const Kernel take = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(std430) readonly buffer From { uint from[]; };
        layout(std430) buffer To { uint to[]; };
        void main() { to[gl_GlobalInvocationID.x] = from[gl_GlobalInvocationID.x]; })");
    const auto words_in = [&](const CudaObject& memory) {
        return static_cast<const std::uint32_t*>(pixels_in(memory));
    };
    constexpr std::uint64_t count = std::uint64_t{size.width} * size.height;
    NativeArray backward = cuda_array(words_in(input) + count - 1, count, other_stream.get());
    backward.strides = {-4};
    const Buffer from = Buffer::wrap(device, backward);
    const Buffer to = Buffer::wrap(device, cuda_array(words_in(output), count, stream.get()));
    take.launch(count, {{"from", from}, {"to", to}}).wait();  // Builds.

    from.set_stream(stream.get());
    fill_input_late();
    take.launch(count, {{"from", from}, {"to", to}});

    Bitmap turned = blank;
    for (int index = 0; index < 4 * size.width * size.height; ++index) {
        const int x = index / 4 % size.width;
        const int y = index / 4 / size.width;
        turned.set(x, y, index % 4, photo.get(size.width - 1 - x, size.height - 1 - y, index % 4));
    }
    EXPECT_TRUE(same_bytes(read(output, stream), turned));
}

TEST_F(Cuda, AResultIsReadOnAnyStreamAndOutlastsItsImageThere) {
    const Image filtered = surface_of(input, stream).image().apply("blur");
    const Image inverted = kept.apply("invert");
    std::ignore = filtered.render_to_device(rgba8);  // Builds.
    inverted.render_to_device(rgba8).wait();
    fill_input_late();
    {
        void* const consumer = other_stream.get();
        const pg::Image result = filtered.render_to_device(pg::rgba8);
        const pg::NativeView view = pg::cuda_view(result, consumer);
        application.keep_busy(consumer);
        copy_to_output(view.handle);
    }
    // These take all the blocks that lie in the pool.
    std::vector<Image> later;
    for (int count = 0; count < 8; ++count) {
        later.push_back(inverted.render_to_device(rgba8));
        later.back().wait();
    }
    EXPECT_TRUE(matches(read(output, other_stream), blurred));
}

TEST_F(Cuda, APipelineTakesNewValuesAndMemoryAtEveryRun) {
    const Image placeholder = Image::placeholder(size.width, size.height, rgba8);
    const Variable stops(0.0);
    Pipeline pipeline(in_passes(placeholder.apply("exposure", {{"stops", stops}})));
    const CudaObject second = CudaApplication::upload(second_photo);
    for (const double value : {0.5, 0.5, -1.0, 0.25}) {
        const bool uses_first = value > 0;
        pipeline.set(placeholder, surface_of(uses_first ? original : second, stream).image());
        pipeline.set(stops, value);
        pipeline.run(surface_of(output, stream));
        const Image source = (uses_first ? photo : second_photo).image();
        EXPECT_TRUE(same_bytes(read(output, stream),
                               on_host(in_passes(source.apply("exposure", {{"stops", value}})))));
    }
}

TEST_F(Cuda, ACaptureDoesNotHideTheWorkBeforeIt) {
    const Bitmap expected = on_host(photo.image().apply("invert"));
    const Image inverted = surface_of(original, stream).image().apply("invert");
    const Surface result = surface_of(output, stream);
    application.keep_busy(stream.get());
    inverted.render(result);
    const CudaObject graph = capture_graph(stream, [&] { inverted.render(result); });

    result.wait();
    EXPECT_TRUE(same_bytes(read(output, other_stream), expected));
}

TEST_F(Cuda, ACapturedRunOutlivesItsPipelineItsInputsAndTheDevice) {
    const Bitmap expected = on_host(in_passes(photo.image()));
    CudaObject graph;
    {
        const Image placeholder = Image::placeholder(size.width, size.height, rgba8);
        const Image filtered = in_passes(placeholder);
        const Surface source = surface_of(input, stream);
        const Surface result = surface_of(output, stream);
        pg::Pipeline pipeline(filtered);
        pipeline.set(placeholder, source.image());
        pipeline.prepare(result);
        graph = capture_graph(stream, [&] { pipeline.run(result); });
    }
    EXPECT_TRUE(same_bytes(read(output, stream), blank));
    device.release();

    fill_input_late();
    CudaApplication::launch(graph, stream.get());
    EXPECT_TRUE(same_bytes(read(output, stream), expected));
}

TEST_F(Cuda, WhatCannotBeCapturedIsRefusedAndTheCaptureGoesOn) {
    const Image source = surface_of(original, stream).image();
    const Surface result = surface_of(output, stream);
    const auto is_refused = [](const std::function<void()>& action, const char* words) {
        return raises(action, {ErrorCode::invalid_argument}, {"capturing", words});
    };
    const CudaObject graph = capture_graph(stream, [&] {
        EXPECT_TRUE(is_refused([&] { in_passes(source).render(result); }, "prepared pipeline"));
        EXPECT_TRUE(is_refused([&] { source.render(blank.view()); }, "prepared pipeline"));
        EXPECT_TRUE(
            is_refused([&] { source.render(surface_of(input, other_stream)); }, "another stream"));
        source.apply("blur").render(result);
    });
    CudaApplication::launch(graph, stream.get());
    EXPECT_TRUE(matches(read(output, stream), blurred));
}

TEST_F(Cuda, TheThreadsContextStaysAsItWas) {
    std::thread([&] {
        EXPECT_TRUE(matches(on_host(surface_of(original, stream).image().apply("blur")), blurred));
        EXPECT_EQ(CudaApplication::current_context(), nullptr);
    }).join();
}

TEST_F(Cuda, BadPointersAndDevicesAreRefused) {
    const auto is_refused = [&](const NativeView& view, const char* words) {
        return raises([&] { Surface(device, view); }, {ErrorCode::invalid_argument}, {words});
    };
    EXPECT_TRUE(is_refused(cuda_pointer(nullptr, 1, 1), "null"));
    EXPECT_TRUE(is_refused(cuda_pointer(photo.bytes().data(), 1, 1), "not an address"));
    EXPECT_TRUE(is_refused(cuda_pointer(input.get(), 4000, 4000), "its allocation has only"));
    EXPECT_TRUE(is_refused(gl_texture(1, 1, 1), "only CUDA's pointers"));
    EXPECT_TRUE(raises([] { cuda_device(99); }, {ErrorCode::no_device}, {"99"}));
    EXPECT_TRUE(raises([] { cuda_stream(Device::find("native")); }, {ErrorCode::invalid_argument},
                       {"not a CUDA device"}));
}

TEST_F(Cuda, TheCApiWrapsPointersAndGivesResults) {
    CDevice card;
    ASSERT_EQ(pgz_cuda_device(0, card.place()), PGZ_OK);
    int ordinal = -1;
    void* own_stream = nullptr;
    EXPECT_EQ(pgz_device_get_cuda_ordinal(card, &ordinal), PGZ_OK);
    EXPECT_EQ(pgz_device_get_cuda_stream(card, &own_stream), PGZ_OK);
    EXPECT_EQ(ordinal, 0);
    EXPECT_EQ(own_stream, cuda_stream(device));

    fill_input_late();
    pgz_native_view view =
        pgz_cuda_pointer(pixels_in(input), size.width, size.height, PGZ_RGBA8, stream.get());
    CSurface surface;
    CImage source;
    CImage result;
    ASSERT_EQ(pgz_surface_new(card, &view, surface.place()), PGZ_OK);
    ASSERT_EQ(pgz_image_from_surface(surface, source.place()), PGZ_OK);
    ASSERT_EQ(pgz_image_render_to_device(source, PGZ_RGBA8, nullptr, result.place()), PGZ_OK);
    ASSERT_EQ(pgz_image_get_cuda_view(result, other_stream.get(), &view), PGZ_OK);
    copy_to_output(view.handle);
    EXPECT_TRUE(same_bytes(read(output, other_stream), on_host(photo.image())));
}

/// As nvcc writes a kernel that reverses each block's words in dynamic shared memory, and adds
/// `offset` and the struct's second member. The other entry must not confuse the reflection.
constexpr const char* reverse_in_ptx = R"(
    .version 6.0
    .target sm_50
    .address_size 64
    .extern .shared .align 16 .b8 staged[];
    // .entry reverse(.param .u32 commented)
    .visible .entry nothing() .reqntid 4, 2 { ret; }
    .visible .entry reverse(.param .u64 words, .param .u32 offset, .param .align 4 .b8 pair[8]) {
        .reg .b32 %r<9>;
        .reg .b64 %rd<3>;
        mov.u32 %r0, %tid.x;
        mov.u32 %r1, %ntid.x;
        mov.u32 %r2, %ctaid.x;
        mad.lo.s32 %r3, %r2, %r1, %r0;
        ld.param.u64 %rd0, [words];
        mul.wide.u32 %rd1, %r3, 4;
        add.s64 %rd2, %rd0, %rd1;
        ld.global.u32 %r4, [%rd2];
        mov.u32 %r5, staged;
        mad.lo.s32 %r6, %r0, 4, %r5;
        st.shared.u32 [%r6], %r4;
        bar.sync 0;
        sub.s32 %r7, %r1, %r0;
        sub.s32 %r7, %r7, 1;
        mad.lo.s32 %r6, %r7, 4, %r5;
        ld.shared.u32 %r4, [%r6];
        ld.param.u32 %r8, [offset];
        add.s32 %r4, %r4, %r8;
        ld.param.u32 %r8, [pair+4];
        add.s32 %r4, %r4, %r8;
        st.global.u32 [%rd2], %r4;
        ret;
    })";

TEST_F(Cuda, AUsersPtxRunsAsANativeKernel) {
    const Kernel kernel = Kernel::from_ptx(reverse_in_ptx, "reverse");
    const Buffer words = Buffer::from(std::vector{1, 2, 3, 4, 5, 6});
    const Bytes pair(std::array{0, 100});
    const Event done = kernel.launch(
        2, {{"words", words}, {"1", -10}, {"pair", pair}, {"staged", LocalMemory{12}}},
        {.group_size = 3});
    EXPECT_EQ(words.read<int>(), (std::vector{93, 92, 91, 96, 95, 94}));
    EXPECT_EQ(done.devices(), std::vector{device});

    // Without a group size, the launch counts invocations.
    kernel.launch(2, {{"words", words}, {"offset", 0}, {"pair", pair}, {"staged", LocalMemory{8}}});
    EXPECT_EQ(words.read<int>(), (std::vector{192, 193, 91, 96, 95, 94}));

    const Kernel other = Kernel::from_ptx(reverse_in_ptx, "nothing");
    EXPECT_TRUE(other.parameters().empty());
    EXPECT_EQ(other.group_size(), Extent(4, 2));
}

TEST_F(Cuda, LaunchesInALongBurstKeepTheirOrder) {
    const Kernel kernel = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Hash { uint value; } hash;
        layout(location = 0) uniform uint next;
        void main() { hash.value = 31u * hash.value + next; })");
    const Buffer hash = Buffer::from(std::array{0U});
    const LaunchOptions options{{device}};
    std::uint32_t expected = 0;
    for (const std::uint32_t length : {3000, 10, 600}) {
        for (std::uint32_t next = 0; next < length; ++next) {
            kernel.launch(1, {{"hash", hash}, {"next", next}}, options);
            expected = 31 * expected + next;
        }
        EXPECT_EQ(hash.read<std::uint32_t>()[0], expected);
    }
}

TEST_F(Cuda, BadPtxAndBadArgumentsAreRefused) {
    EXPECT_TRUE(raises([&] { Kernel::from_ptx("nonsense", "run").build(device); },
                       {ErrorCode::build_failed}, {"PTX"}));
    EXPECT_TRUE(raises([&] { Kernel::from_ptx(reverse_in_ptx, "absent").build(device); },
                       {ErrorCode::invalid_argument}, {"no kernel 'absent'"}));
    const Kernel kernel = Kernel::from_ptx(reverse_in_ptx, "reverse");
    EXPECT_TRUE(
        raises([&] { kernel.build(Device::find("native")); }, {ErrorCode::unsupported}, {"CUDA"}));
    const auto launch_with_short_struct = [&] {
        const std::vector<KernelArgument> arguments{
            {"words", Buffer(4)}, {"offset", 0}, {"pair", Bytes(1)}, {"staged", LocalMemory{4}}};
        kernel.launch(1, arguments, {{device}}).wait();
    };
    EXPECT_TRUE(raises(launch_with_short_struct, {ErrorCode::invalid_argument}, {"must have 8"}));
}

}  // namespace
}  // namespace polyglaze::test
