// Views, copies, fills and mappings, and where the bytes are kept.

#include <thread>

#include "support.hpp"

namespace polyglaze::test {
namespace {

class Buffers : public ComputeTest {
protected:
    /// Leaves the only valid copy on the device.
    static void add(const Buffer& buffer, int amount) {
        static const Kernel kernel = glsl(R"(
            layout(local_size_x = 1) in;
            layout(std430) buffer Data { int data[]; };
            uniform int amount;
            void main() { data[gl_GlobalInvocationID.x] += amount; })");
        launch(kernel, buffer.size() / 4, {{"data", buffer}, {"amount", amount}});
    }

    static Buffer counting_on_device(const Extent& shape) {
        const Buffer buffer = Buffer::from(counting(shape.x * shape.y * shape.z, -1));
        add(buffer, 1);
        return buffer.reshape(shape, 4);
    }
};
POLYGLAZE_COMPUTE_SUITE(Buffers);

TEST_P(Buffers, ViewsSelectTheirElements) {
    const Buffer cube = counting_on_device({4, 3, 2});
    EXPECT_EQ(cube.crop(Axis::x, 1, 2).crop(Axis::y, 1, 2).read<std::int32_t>(),
              (Ints{5, 6, 9, 10, 17, 18, 21, 22}));
    EXPECT_EQ(cube.slice(Axis::z, 1).read<std::int32_t>(), counting(12, 12));
    const Buffer wall = cube.slice(Axis::x, 3);
    EXPECT_EQ(wall.shape(), Extent(3, 2));
    EXPECT_EQ(wall.slice(Axis::y, 1).read<std::int32_t>(), (Ints{15, 19, 23}));
}

TEST_P(Buffers, AKernelSeesAViewWithGapsAsPacked) {
    const Buffer grid = counting_on_device({3, 3});
    add(grid.crop(Axis::x, 1, 2).crop(Axis::y, 1, 2), 100);
    EXPECT_EQ(grid.read<std::int32_t>(), (Ints{0, 1, 2, 3, 104, 105, 6, 107, 108}));
}

TEST_P(Buffers, AViewMayStartAtAnyByte) {
    const Buffer bytes = Buffer::from(std::vector<std::uint8_t>{9, 1, 0, 0, 0, 9, 9});
    add(bytes.crop(Axis::x, 1, 4), 0x0201);
    EXPECT_EQ(bytes.read<std::uint8_t>(), (std::vector<std::uint8_t>{9, 2, 2, 0, 0, 9, 9}));
}

TEST_P(Buffers, RectanglesAreCopiedAndFilled) {
    const Buffer grid = counting_on_device({4, 3});
    const Buffer corner = grid.crop(Axis::x, 0, 3).crop(Axis::y, 0, 2);
    const Event copy = corner.copy_to(grid.crop(Axis::x, 1, 3).crop(Axis::y, 1, 2));
    EXPECT_EQ(copy.devices(), std::vector{GetParam()});
    grid.slice(Axis::x, 0).fill(Bytes(-1), GetParam());
    grid.slice(Axis::y, 0).crop(Axis::x, 2, 2).fill(Bytes(Ints{-2, -3}));
    EXPECT_EQ(grid.read<std::int32_t>(), (Ints{-1, 1, -2, -3, -1, 0, 1, 2, -1, 4, 5, 6}));
}

TEST_P(Buffers, AMappingHoldsBackOtherThreadsAndRefusesItsOwn) {
    const Buffer grid = counting_on_device({2, 2});
    std::jthread other;
    {
        const Mapping column = grid.slice(Axis::x, 1).map(MapMode::read_write);
        other = std::jthread([&] { add(grid, 10); });
        EXPECT_TRUE(
            raises([&] { grid.read<std::int32_t>(); }, {ErrorCode::invalid_argument}, {"map"}));
        column.at<std::int32_t>(1) *= 2;
    }
    other.join();
    EXPECT_EQ(grid.read<std::int32_t>(), (Ints{10, 11, 12, 16}));
}

TEST_P(Buffers, ContentsSurviveAFullDeviceAndItsRelease) {
    GetParam().set_memory_limit(16 << 10);
    std::vector<Buffer> buffers;
    while (buffers.size() < 20) {
        buffers.push_back(counting_on_device(1024));
    }
    for (const Buffer& buffer : buffers) {
        add(buffer, 5);
    }
    GetParam().set_memory_limit(0);
    {
        const Mapping in_use = buffers.back().crop(Axis::x, 0, 4).map(MapMode::read);
        const Mapping rewritten = buffers[18].crop(Axis::x, 2, 1).map(MapMode::overwrite);
        rewritten.at<std::int32_t>(0) = -1;
        GetParam().release();
        EXPECT_EQ(std::exchange(rewritten.at<std::int32_t>(0), 7), -1);
    }
    for (const Buffer& buffer : buffers) {
        EXPECT_EQ(buffer.read<std::int32_t>(), counting(1024, 5));
    }
}

TEST(Views, InvalidViewsAreRefused) {
    const Buffer grid = Buffer::of<float>({4, 3});
    const auto is_refused = [](const std::function<void()>& action) {
        return raises(action, {ErrorCode::invalid_argument, ErrorCode::limit_exceeded});
    };
    EXPECT_TRUE(is_refused([] { Buffer(0); }));
    EXPECT_TRUE(is_refused([] { Buffer({1ULL << 40, 1ULL << 40}, 1); }));
    EXPECT_TRUE(is_refused([&] { std::ignore = grid.crop(Axis::x, 2, 3); }));
    EXPECT_TRUE(is_refused([&] { std::ignore = grid.crop(Axis::x, -1, 2); }));
    EXPECT_TRUE(is_refused([&] { std::ignore = grid.slice(Axis::y, 3); }));
    EXPECT_TRUE(is_refused([&] { std::ignore = grid.crop(Axis::x, 0, 2).reshape(6, 4); }));
    EXPECT_TRUE(is_refused([&] { grid.write(Floats(11)); }));
    EXPECT_TRUE(is_refused([&] { grid.fill(Bytes(Floats(5))); }));
    EXPECT_TRUE(is_refused([&] { grid.copy_to(Buffer::of<float>({3, 4})); }));
}

}  // namespace
}  // namespace polyglaze::test
