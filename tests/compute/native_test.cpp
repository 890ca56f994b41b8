// Kernels that go to their driver as they are.

#include <fstream>
#include <iterator>

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Native = ComputeTest;
POLYGLAZE_COMPUTE_SUITE(Native);

constexpr const char* mirror_in_opencl_c = R"(
    kernel void mirror(global const int* from, global int* to, local int* cells, int2 offset) {
        cells[get_local_id(0)] = from[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        to[get_global_id(0)] = FACTOR * cells[get_local_size(0) - 1 - get_local_id(0)] + offset.y;
    })";

constexpr const char* mirror_in_glsl = R"(#version 310 es
    layout(local_size_x = 3) in;
    layout(std430, binding = 3) readonly buffer From { int from[]; };
    layout(std430, binding = 1) buffer To { int values[]; } to;
    layout(std140, binding = 2) uniform Settings { int factor; };
    uniform ivec2 offset;
    void main() {
        uint id = gl_GlobalInvocationID.x;
        to.values[id] = factor * from[id + 2u - 2u * (id % 3u)] + offset.y * from.length() / 6;
    })";

TEST_P(Native, RunsOnItsOwnApiWithViews) {
    const Buffer from = Buffer::from(counting(8, -1)).crop(Axis::x, 1, 6);
    const Buffer to = Buffer::from(Ints(7));
    const Kernel opencl = Kernel::from_opencl(mirror_in_opencl_c, "mirror", "-DFACTOR=10");
    const Kernel gl = Kernel::from_native_glsl(mirror_in_glsl);
    if (!takes_opencl_c_or_glsl()) {
        for (const Kernel& kernel : {opencl, gl}) {
            EXPECT_TRUE(raises([&] { kernel.build(GetParam()); }, {ErrorCode::unsupported},
                               {"written for"}));
        }
        return;
    }
    if (is_opencl()) {
        launch(opencl, 2,
               {{"from", from},
                {"to", to.crop(Axis::x, 1, 6)},
                {"cells", LocalMemory{12}},
                {"offset", {0, 1}}},
               {.group_size = 3});
    } else {
        launch(gl, 2,
               {{"From", from},
                {"To", to.crop(Axis::x, 1, 6)},
                {"Settings", Bytes(Ints{10, 0, 0, 0})},
                {"offset", {0, 1}}});
    }
    EXPECT_EQ(to.read<std::int32_t>(), (Ints{0, 21, 11, 1, 51, 41, 31}));
    EXPECT_TRUE(raises([&] { (is_opencl() ? gl : opencl).build(GetParam()); },
                       {ErrorCode::unsupported}, {"written for"}));
}

TEST_P(Native, AFailedBuildGivesTheDriversLog) {
    if (!takes_opencl_c_or_glsl()) {
        GTEST_SKIP() << "the device takes neither OpenCL C nor GLSL of its own";
    }
    const Kernel kernel =
        is_opencl()
            ? Kernel::from_opencl("kernel void k() { mistake = 1; }", "k")
            : Kernel::from_native_glsl(
                  "#version 310 es\nlayout(local_size_x = 1) in;\nvoid main() { mistake = 1; }");
    EXPECT_TRUE(raises([&] { kernel.build(GetParam()); }, {ErrorCode::build_failed}, {"mistake"}));
}

using OpenClOnly = ComputeTest;
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(OpenClOnly);

std::vector<Device> opencl_devices() {
    std::vector<Device> devices = compute_devices();
    std::erase_if(devices, [](const Device& device) { return device.info().api != "opencl"; });
    return devices;
}

INSTANTIATE_TEST_SUITE_P(On, OpenClOnly, testing::ValuesIn(opencl_devices()));

TEST_P(OpenClOnly, ADriversBinaryRunsWithArgumentsByPosition) {
    const Bytes binary =
        Kernel::from_opencl(mirror_in_opencl_c, "mirror", "-DFACTOR=2").binary(GetParam());
    const Buffer to = Buffer::of<std::int32_t>(3);
    launch(Kernel::from_opencl_binary(binary, "mirror"), 1,
           {{"0", Buffer::from(counting(3))},
            {"1", to},
            {"2", LocalMemory{12}},
            {"3", Bytes(Ints{0, 1})}},
           {.group_size = 3});
    EXPECT_EQ(to.read<std::int32_t>(), (Ints{5, 3, 1}));
}

TEST_P(OpenClOnly, SpirRunsOnPocl3AndRunsOrIsDeclinedElsewhere) {
    std::ifstream file(built_module("twice.bc"), std::ios::binary);
    const std::vector<char> bitcode(std::istreambuf_iterator<char>(file), {});
    const Kernel kernel = Kernel::from_opencl_binary(Bytes(bitcode), "twice");
    if (raises([&] { kernel.build(GetParam()); }, {ErrorCode::unsupported}, {"SPIR"})) {
        EXPECT_EQ(GetParam().info().driver.find("PoCL 3."), std::string::npos);
        return;
    }
    const Buffer to = Buffer::of<std::int32_t>(3);
    launch(kernel, 3, {{"0", Buffer::from(counting(3))}, {"1", to}}, {.group_size = 1});
    EXPECT_EQ(to.read<std::int32_t>(), (Ints{0, 2, 4}));
}

TEST_P(OpenClOnly, AMisspelledEntryPointIsRefused) {
    const Kernel kernel =
        Kernel::from_opencl("kernel void saxpy(global int* x) { *x = 1; }", "saxpi");
    EXPECT_TRUE(
        raises([&] { kernel.build(GetParam()); }, {ErrorCode::invalid_argument}, {"saxpy"}));
}

TEST_P(OpenClOnly, TooMuchLocalMemoryIsRefused) {
    const Kernel kernel = Kernel::from_opencl(mirror_in_opencl_c, "mirror", "-DFACTOR=10");
    const Buffer data = Buffer::from(counting(3));
    EXPECT_TRUE(raises(
        [&] {
            launch(kernel, 3,
                   {{"from", data},
                    {"to", data},
                    {"cells", LocalMemory{1 << 30}},
                    {"offset", {0, 1}}});
        },
        {ErrorCode::limit_exceeded}, {"local memory"}));
}

TEST_P(OpenClOnly, AChangedHeaderIsNoticed) {
    const ScratchFolder folder;
    const Buffer data = Buffer::of<std::int32_t>(1);
    for (const int value : {1, 2}) {
        folder.write("value.h", "#define VALUE " + std::to_string(value) + "\n");
        const Kernel kernel = Kernel::from_opencl(
            "#include \"value.h\"\nkernel void k(global int* data) { *data = VALUE; }", "k",
            "-I " + folder.path().string());
        launch(kernel, 1, {{"data", data}});
        EXPECT_EQ(data.read<std::int32_t>(), Ints{value});
    }
}

}  // namespace
}  // namespace polyglaze::test
