// The application's buffers with any strides, as surfaces and as kernels' buffers, and their
// owners.

#include <chrono>
#include <cstring>
#include <future>
#include <numeric>

#include "cl_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;
using namespace std::chrono_literals;

class WrappedMemory : public testing::Test {
protected:
    static constexpr Size size{37, 21};

    /// The view of a bitmap's bytes in a buffer.
    static NativeView view_of(const Shared<cl_mem>& buffer, Bitmap& layout) {
        NativeView view = opencl_buffer(buffer.get(), size.width, size.height, layout.format());
        const Strides strides = layout.view().strides;
        view.offset = layout.offset(0, 0, 0);
        view.row_stride = strides.row;
        view.pixel_stride = strides.pixel;
        view.channel_stride = strides.channel;
        return view;
    }

    template <class T>
    Shared<cl_mem> buffer_of(std::vector<T> values) const {
        return {clCreateBuffer(application.context.get(), CL_MEM_COPY_HOST_PTR,
                               values.size() * sizeof(T), values.data(), nullptr),
                clReleaseMemObject};
    }

    template <class T>
    std::vector<T> contents(const Shared<cl_mem>& buffer, std::size_t count) const {
        std::vector<T> values(count);
        EXPECT_EQ(clEnqueueReadBuffer(application.queue.get(), buffer.get(), CL_TRUE, 0,
                                      count * sizeof(T), values.data(), 0, nullptr, nullptr),
                  CL_SUCCESS);
        return values;
    }

    /// All the numbers count elements.
    template <class T>
    Buffer wrap(const Shared<cl_mem>& buffer, const Extent& shape, std::int64_t offset = 0,
                std::array<std::int64_t, 3> strides = {}) const {
        constexpr std::int64_t bytes = sizeof(T);
        for (std::int64_t& stride : strides) {
            stride *= stride == zero_stride ? 1 : bytes;
        }
        return Buffer::wrap(
            device, {NativeKind::opencl_buffer, reinterpret_cast<std::uintptr_t>(buffer.get()),
                     shape, bytes, offset * bytes, strides});
    }

    /// Holds up the application's queue until the event is set.
    Shared<cl_event> block_queue() const {
        cl_event gate = clCreateUserEvent(application.context.get(), nullptr);
        clEnqueueBarrierWithWaitList(application.queue.get(), 1, &gate, nullptr);
        return {gate, clReleaseEvent};
    }

    static std::shared_ptr<void> owner_that_sets(std::promise<void>& released) {
        return {nullptr, [&](void*) { released.set_value(); }};
    }

    ClApplication application;
    Device device = adopt_opencl_context(application.context.get(), application.queue.get());
    Kernel add_index = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(std430) buffer Values { int values[]; };
        void main() { values[gl_GlobalInvocationID.x] += 100 * int(gl_GlobalInvocationID.x); })");
};

TEST_F(WrappedMemory, ASurfaceHasAnyStridesAndKeepsTheBytesBetweenItsSamples) {
    constexpr std::int64_t width = size.width;
    constexpr std::int64_t height = size.height;
    const std::vector<std::pair<PixelFormat, Strides>> layouts{
        {rgba8, planar(width, height, SampleType::u8)},
        {rgba8, {.row = 8 * width, .pixel = 8}},                   // Every other pixel.
        {rgba8, {.row = 4, .pixel = 4 * height}},                  // Transposed.
        {rgba8, {.row = -4 * width, .pixel = -4, .channel = -1}},  // Flipped on every axis.
        {rgba8, {.row = 4 * width + 1}},                           // Aligned only to a sample.
        {rgba8, {.row = -4 * width}},
        {rgb8, {.row = 4 * width, .pixel = 4}},
        {rgba16f, planar(width, height, SampleType::f16)},
        {rgba32f, {.row = 16 * width + 4}}};
    const Image input = Image::placeholder(width, height, rgba8);
    Pipeline pipeline(input.apply("blur"));
    for (const auto& [format, strides] : layouts) {
        SCOPED_TRACE(testing::Message() << strides.row << " " << strides.pixel);
        Bitmap photo = Bitmap::noise(size, format, 1, strides);
        Bitmap blank(size, format, strides);
        const Shared<cl_mem> source = application.make_buffer(photo);
        const Image pixels = Surface(device, view_of(source, photo)).image();
        const auto expect_blurred = [&](const std::function<void(const Surface&)>& render) {
            const Shared<cl_mem> result = application.make_buffer(blank);
            render(Surface(device, view_of(result, blank)));
            Bitmap actual = application.read(result.get(), blank);
            EXPECT_TRUE(matches(actual, reference::blur(reference::decode(photo), 2)));

            Bitmap same_samples = blank;
            for (int index = 0; index < width * height * format.channels; ++index) {
                const std::int64_t at =
                    blank.offset(index % size.width, index / size.width % size.height,
                                 index / size.width / size.height);
                std::memcpy(&same_samples.storage()[at], &actual.storage()[at],
                            sample_size(format.type));
            }
            EXPECT_TRUE(same_bytes(actual, same_samples));
        };
        expect_blurred([&](const Surface& result) { pixels.apply("blur").render(result); });
        pipeline.set(input, pixels);
        expect_blurred([&](const Surface& result) { pipeline.run(result); });
    }
}

TEST_F(WrappedMemory, TheManualsPlanesAreRead) {
    constexpr std::int64_t width = 2;
    constexpr std::int64_t height = 1;
    const Shared<cl_mem> buffer = buffer_of<std::uint8_t>({1, 2, 3, 4, 5, 6});
    cl_mem memory = buffer.get();

    pg::NativeView view = pg::opencl_buffer(memory, width, height, pg::rgb8);
    view.row_stride = width;
    view.pixel_stride = 1;
    view.channel_stride = width * height;  // Planes.

    std::vector<std::uint8_t> interleaved(6);
    Surface(device, view).image().render({interleaved.data(), width, height, rgb8});
    EXPECT_EQ(interleaved, (std::vector<std::uint8_t>{1, 3, 5, 2, 4, 6}));
}

TEST_F(WrappedMemory, TheManualsKernelWorksOnAWrappedBuffer) {
    const Shared<cl_mem> owner = buffer_of<int>({0, 1, 2, 3, 4, 5});
    const auto handle = reinterpret_cast<std::uintptr_t>(owner.get());

    const pg::NativeArray array{pg::NativeKind::opencl_buffer, handle, 6, sizeof(int)};
    const pg::Buffer values = pg::Buffer::wrap(device, array, owner);
    add_index.launch(6, {{"values", values}});

    EXPECT_EQ(contents<int>(owner, 6), (std::vector{0, 101, 202, 303, 404, 505}));
}

TEST_F(WrappedMemory, ABroadcastSurfaceIsASourceButNoDestination) {
    std::vector<std::uint8_t> column(size.height);
    std::iota(column.begin(), column.end(), 7);
    const Shared<cl_mem> buffer = buffer_of(column);
    NativeView view = opencl_buffer(buffer.get(), size.width, size.height, rgb8);
    view.row_stride = 1;
    view.pixel_stride = view.channel_stride = zero_stride;
    const Surface stripes(device, view);

    EXPECT_EQ(stripes.image().device(), device);
    EXPECT_EQ(stripes.image().apply("invert").device(), std::nullopt);
    Bitmap actual(size, rgb8);
    stripes.image().render(actual.view());
    for (int y = 0; y < size.height; ++y) {
        EXPECT_EQ(actual.bytes()[actual.offset(y, y, y % 3)], column[y]);
    }
    EXPECT_TRUE(is_refused([&] { actual.image().render(stripes); }, "overlap"));
    EXPECT_TRUE(is_refused([&] { Pipeline(actual.image()).run(stripes); }, "overlap"));

    view.row_stride = -1;
    EXPECT_TRUE(is_refused([&] { Surface(device, view).image(); }, "an offset of 20 or more"));
    view.row_stride = std::numeric_limits<std::int64_t>::max();
    EXPECT_TRUE(is_refused([&] { Surface(device, view).image(); }, "beyond any memory"));
    EXPECT_TRUE(is_refused([&] { stripes.set_stream(nullptr); }, "no stream"));
}

TEST_F(WrappedMemory, AKernelSeesTheElementsPackedWhateverTheirStrides) {
    const auto launched = [&](const Extent& shape, std::int64_t offset,
                              const std::array<std::int64_t, 3>& strides) {
        const Shared<cl_mem> memory = buffer_of<int>({0, 1, 2, 3, 4, 5});
        const Buffer values = wrap<int>(memory, shape, offset, strides);
        const Event event = add_index.launch(shape.x * shape.y, {{"values", values}});
        EXPECT_EQ(event.devices(), std::vector{device});
        return contents<int>(memory, 6);
    };
    EXPECT_EQ(launched(2, 1, {}), (std::vector{0, 1, 102, 3, 4, 5}));
    EXPECT_EQ(launched(3, 5, {-2}), (std::vector{0, 201, 2, 103, 4, 5}));
    EXPECT_EQ(launched({2, 3}, 0, {3, 1}), (std::vector{0, 201, 402, 103, 304, 505}));
    EXPECT_TRUE(is_refused([&] { launched(3, 0, {zero_stride}); }, "overlap"));
}

TEST_F(WrappedMemory, ABufferIsReadWrittenFilledAndCopiedOnItsDevice) {
    using Values = std::vector<std::uint8_t>;
    const Shared<cl_mem> memory = buffer_of(Values{0, 1, 2, 3, 4, 5});
    const Buffer all = wrap<std::uint8_t>(memory, 6);
    const Buffer backward = wrap<std::uint8_t>(memory, 6, 5, {-1});
    const Buffer odd = wrap<std::uint8_t>(memory, 3, 1, {2});

    EXPECT_EQ(backward.crop(Axis::x, 1, 3).read<std::uint8_t>(), (Values{4, 3, 2}));
    EXPECT_EQ(wrap<std::uint8_t>(memory, {2, 2}, 4, {1, zero_stride}).read<std::uint8_t>(),
              (Values{4, 5, 4, 5}));
    backward.copy_to(all);
    EXPECT_EQ(contents<std::uint8_t>(memory, 6), (Values{5, 4, 3, 2, 1, 0}));
    odd.write(Values{7, 8, 9});
    EXPECT_EQ(contents<std::uint8_t>(memory, 6), (Values{5, 7, 3, 8, 1, 9}));
    odd.fill(Bytes(std::uint8_t{6}));
    EXPECT_EQ(contents<std::uint8_t>(memory, 6), (Values{5, 6, 3, 6, 1, 6}));

    const Device other = Device::find("opencl");
    const Buffer elsewhere(6);
    elsewhere.fill(Bytes(std::uint8_t{2}), other);
    elsewhere.copy_to(all);
    EXPECT_EQ(contents<std::uint8_t>(memory, 6), Values(6, 2));

    EXPECT_TRUE(is_refused([&] { all.copy_to(elsewhere, other); }, "only there"));
    EXPECT_TRUE(is_refused(
        [&] {
            add_index.launch(1, {{"values", all}}, {.devices = {other}});
        },
        "only there"));
    EXPECT_TRUE(is_refused([&] { wrap<std::uint8_t>(memory, 7); }, "needs 7"));
    EXPECT_TRUE(is_refused([&] { elsewhere.set_stream(nullptr); }, "own memory"));
    EXPECT_THROW(std::ignore = all.map(MapMode::read), Error);
}

TEST_F(WrappedMemory, AnOwnerOutlastsTheWorkAndNobodyWaitsForThat) {
    Bitmap photo = Bitmap::noise(size, rgba8);
    const Shared<cl_mem> source = application.make_buffer(photo);
    const Shared<cl_mem> result = application.make_buffer(photo);
    std::promise<void> source_released;
    std::promise<void> result_released;

    const Shared<cl_event> gate = block_queue();
    const Surface destination(device, view_of(result, photo), owner_that_sets(result_released));
    Surface(device, view_of(source, photo), owner_that_sets(source_released))
        .image()
        .apply("blur")
        .render(destination, {.max_tile_edge = 8});
    destination.detach();
    const std::array futures{source_released.get_future(), result_released.get_future()};
    for (const std::future<void>& future : futures) {
        EXPECT_EQ(future.wait_for(20ms), std::future_status::timeout);
    }

    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    for (const std::future<void>& future : futures) {
        EXPECT_EQ(future.wait_for(60s), std::future_status::ready);
    }
    EXPECT_TRUE(matches(application.read(result.get(), photo),
                        reference::blur(reference::decode(photo), 2)));
}

TEST_F(WrappedMemory, AnOwnerGoesAtOnceWithoutWorkAndAlsoAfterItsDeviceIsReleased) {
    const Shared<cl_mem> memory = buffer_of<int>({0, 1});
    const NativeArray array{NativeKind::opencl_buffer,
                            reinterpret_cast<std::uintptr_t>(memory.get()), 2, sizeof(int)};
    const auto owner = std::make_shared<int>();
    Buffer::wrap(device, array, owner);
    EXPECT_EQ(owner.use_count(), 1);

    std::promise<void> released;
    const Shared<cl_event> gate = block_queue();
    add_index.launch(2, {{"values", Buffer::wrap(device, array, owner_that_sets(released))}});
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    device.release();
    EXPECT_EQ(released.get_future().wait_for(60s), std::future_status::ready);
    EXPECT_EQ(contents<int>(memory, 2), (std::vector{0, 101}));
}

}  // namespace
}  // namespace polyglaze::test
