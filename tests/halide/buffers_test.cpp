// The device interface, on every module.

#include <random>

#include "halide_case.hpp"

namespace halide_test {
namespace {

struct Kind {
    const char* name;
    const char* api;
    Interface (*device_interface)();
    halide_type_t type;
};

void PrintTo(const Kind& kind, std::ostream* stream) {
    *stream << kind.name;
}

const std::array<Kind, 6> kinds{{
    {"OpenCl", "opencl", halide_opencl_device_interface, halide_type_of<std::int16_t>()},
    {"OpenClImage", "opencl", halide_opencl_image_device_interface, halide_type_of<float>()},
    {"GlComputeNarrow", "gl-compute", halide_openglcompute_device_interface,
     halide_type_of<std::int8_t>()},
    {"GlCompute", "gl-compute", halide_openglcompute_device_interface, halide_type_of<float>()},
    {"GlFragment", "gl-fragment", halide_opengl_device_interface, halide_type_of<std::uint8_t>()},
    {"OpenClBytes", "opencl", halide_opencl_device_interface, halide_type_of<std::uint8_t>()},
}};

class Buffers : public testing::TestWithParam<Kind> {
protected:
    static Interface device_interface() { return GetParam().device_interface(); }

    /// A buffer whose elements are only on the device.
    static Buffer on_device(const Buffer& elements, Interface where = device_interface()) {
        Buffer buffer = elements.copy();
        buffer.set_host_dirty();
        EXPECT_EQ(buffer.copy_to_device(where), 0);
        std::memset(buffer.begin(), 0xEE, buffer.size_in_bytes());
        buffer.set_device_dirty();
        return buffer;
    }

    Errors errors;
};

INSTANTIATE_TEST_SUITE_P(On, Buffers, testing::ValuesIn(kinds), testing::PrintToStringParamName());

/// Makes random boxes and arrays in a space of 40x12x3.
class Chance {
public:
    using Box = std::vector<std::pair<int, int>>;

    explicit Chance(halide_type_t type) : type_(type) {}

    int below(int limit) { return static_cast<int>(random_() % limit); }

    /// Planar or interleaved.
    Buffer array() {
        if (below(2) == 0) {
            return noise(type_, {40, 12, 3}, random_());
        }
        return noise(type_, {3, 40, 12}, random_()).transposed(0, 1).transposed(1, 2);
    }

    Box box() {
        Box box;
        for (const int whole : {40, 12, 3}) {
            const int extent = below(2) == 0 ? whole : 1 + below(whole);
            box.emplace_back(below(whole - extent + 1), extent);
        }
        return box;
    }

private:
    halide_type_t type_;
    std::mt19937 random_{1};
};

TEST_P(Buffers, RandomCopiesAmongCropsAndSlicesMatchTheHost) {
    Chance chance(GetParam().type);
    for (int round = 0; round < 100; ++round) {
        const Buffer source = chance.array();
        Buffer expected = chance.array();
        const bool is_to_device = chance.below(2) == 0;
        Buffer from = is_to_device && chance.below(2) == 0 ? source : on_device(source);
        Buffer to = is_to_device ? on_device(expected) : expected.copy();

        const Chance::Box box = chance.box();
        Buffer part = to.cropped(box);
        Buffer expected_part = expected.cropped(box);
        Buffer source_part = source;
        if (const int axis = chance.below(6); axis < 3) {
            for (Buffer* buffer : {&from, &part, &expected_part, &source_part}) {
                *buffer = buffer->sliced(axis, box[axis].first);
            }
        }
        expected_part.copy_from(source_part);
        ASSERT_EQ(
            halide_buffer_copy(nullptr, from, is_to_device ? device_interface() : nullptr, part),
            0);
        ASSERT_TRUE(same(to, expected)) << "round " << round;
    }
}

TEST_P(Buffers, MegabytesWithPaddedRowsGoAndComeBack) {
    Buffer whole = noise(GetParam().type, {1501, 1100, 3});
    const Buffer expected = host_copy(whole);
    for (const int width : {1501, 1400}) {
        Buffer part = whole.cropped(0, 0, width);
        part.set_host_dirty();
        ASSERT_EQ(part.copy_to_device(device_interface()), 0);
        EXPECT_TRUE(is_on(part, GetParam().api));
        Buffer(part.type(), part.data(), 3, part.raw_buffer()->dim)
            .copy_from(zeros(part.type(), {width, 1100, 3}));
        part.set_device_dirty();
        ASSERT_EQ(part.device_sync(), 0);
        ASSERT_EQ(part.copy_to_host(), 0);
        EXPECT_TRUE(same(whole, expected));
    }
}

TEST_P(Buffers, OverlappingCropsAreCopiedAsIfAtOnce) {
    Buffer expected = noise(GetParam().type, {40, 12});
    Buffer whole = on_device(expected);
    Buffer from = whole.cropped({{0, 30}, {0, 10}});
    Buffer to = whole.cropped({{3, 30}, {1, 10}});
    move_to(to, 0, 0);
    ASSERT_EQ(halide_buffer_copy(nullptr, from, device_interface(), to), 0);
    expected.copy_from(host_copy(expected.cropped({{0, 30}, {0, 10}})).translated({3, 1}));
    EXPECT_TRUE(same(whole, expected));
}

TEST_P(Buffers, AFlippedHostIsASource) {
    const Buffer upright = noise(GetParam().type, {40, 12});
    const std::vector<halide_dimension_t> shape{{0, 40, 1}, {0, 12, -40}};
    Buffer flipped(upright.type(), upright.cropped(1, 11, 1).data(), shape);
    Buffer to = on_device(upright);
    ASSERT_EQ(halide_buffer_copy(nullptr, flipped, device_interface(), to), 0);
    EXPECT_TRUE(same(to, flipped));
}

TEST_P(Buffers, DimensionsMayBeSwappedOnTheHost) {
    const Buffer expected = noise(GetParam().type, {12, 12});
    Buffer buffer = on_device(expected);
    buffer.transpose(0, 1);
    EXPECT_TRUE(same(buffer, expected.transposed(0, 1)));
}

TEST_P(Buffers, ACopyCrossesToAnotherModule) {
    const Buffer expected = noise(GetParam().type, {40, 12});
    Buffer from = on_device(expected);
    Buffer to = zeros(GetParam().type, {40, 12});
    ASSERT_EQ(halide_buffer_copy(nullptr, from, halide_opencl_device_interface(), to), 0);
    EXPECT_TRUE(same(to, expected));
}

TEST_P(Buffers, HostAndDeviceAreAllocatedAndFreedTogether) {
    Buffer buffer(GetParam().type, nullptr, 9, 7);
    ASSERT_EQ(buffer.device_and_host_malloc(device_interface()), 0);
    EXPECT_TRUE(is_on(buffer, GetParam().api));
    const Buffer expected = noise(GetParam().type, {9, 7});
    buffer.copy_from(expected);
    EXPECT_TRUE(same(buffer, expected));
    ASSERT_EQ(buffer.device_and_host_free(device_interface()), 0);
    EXPECT_EQ(buffer.data(), nullptr);
    EXPECT_FALSE(buffer.has_device_allocation());
}

TEST_P(Buffers, MisuseIsReportedWithItsCause) {
    Buffer little = on_device(noise(GetParam().type, {8, 8}));
    Buffer large = zeros(GetParam().type, {9, 8});
    EXPECT_NE(halide_buffer_copy(nullptr, little, nullptr, large), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("the source has 0 to 7"));

    little.raw_buffer()->dim[1].extent = 100;
    EXPECT_NE(little.copy_to_host(), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("no longer fits"));

    halide_buffer_t stale = *little.raw_buffer();
    little.device_free();
    EXPECT_NE(halide_copy_to_host(nullptr, &stale), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("freed"));

    const std::vector<halide_dimension_t> shape{{0, 1 << 20, 1}, {0, 1 << 20, 1 << 20}};
    Buffer huge(GetParam().type, nullptr, shape);
    EXPECT_NE(huge.device_malloc(device_interface()), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("limit"));
    EXPECT_FALSE(huge.has_device_allocation());
}

}  // namespace
}  // namespace halide_test
