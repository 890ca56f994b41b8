// What a standard compute shader may do.

#include <cmath>
#include <fstream>

#include "device/long_loops.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

using Kernels = ComputeTest;
POLYGLAZE_COMPUTE_SUITE(Kernels);

Floats ramp(std::size_t count) {
    Floats numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    return numbers;
}

// Each word of the blocks holds its own index, so the results are the offsets of the layouts.
TEST_P(Kernels, BlocksHaveTheStandardLayouts) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 1) in;
        struct Pair { vec2 a; float b; };
        #define MEMBERS float f; vec3 v; float tail; float list[3]; mat3 m; \
                        layout(row_major) mat2x3 r; Pair pairs[2]; vec3 last;
        layout(std140) uniform Loose { MEMBERS } loose;
        layout(std430) readonly buffer Tight { MEMBERS } tight;
        layout(std430) writeonly buffer Seen { float seen[]; };
        uniform int one;
        #define LOOK(block, at) \
            seen[at] = block.v.z; seen[at + 1] = block.tail; seen[at + 2] = block.list[2 * one]; \
            seen[at + 3] = block.m[one][2]; seen[at + 4] = block.r[one][2]; \
            seen[at + 5] = block.pairs[one].b; seen[at + 6] = block.last.y;
        void main() { LOOK(loose, 0) LOOK(tight, 7) })");
    const Buffer words = Buffer::from(ramp(64));
    const Buffer seen = Buffer::of<float>(14);
    const Floats expected{6, 7, 16, 26, 41, 50, 53, 6, 7, 10, 18, 29, 36, 41};
    launch(kernel, 1, {{"loose", words}, {"tight", words}, {"seen", seen}, {"one", 1}});
    EXPECT_EQ(seen.read<float>(), expected);

    seen.fill(Bytes(0.0F));
    launch(kernel, 1, {{"loose", Bytes(ramp(64))}, {"tight", words}, {"seen", seen}, {"one", 1}});
    EXPECT_EQ(seen.read<float>(), expected);
}

/// One invocation counts to `count`, while the others of its group wait at a barrier.
void expect_long_count_or_error(const Device& device) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 32) in;
        buffer Sums { float sums[]; };
        uniform int count;
        shared float sum;
        void main() {
            if (gl_GlobalInvocationID.x == 50) {
                sum = 0.0;
                for (int i = 0; i < count; ++i) sum += sums[0];
            }
            barrier();
            if (gl_GlobalInvocationID.x != 33) return;
            sums[1] = sum;
        })");
    const auto count_to = [&](int count) {
        const Buffer sums = Buffer::from(Floats{1, 0});
        kernel.launch(2, {{"sums", sums}, {"count", count}}, {.devices = {device}});
        EXPECT_EQ(sums.read<float>()[1], static_cast<float>(count));
    };
    expect_right_or_cut_short(device, [&] { count_to(too_many_iterations); });
    count_to(60'000);
}

TEST_P(Kernels, ALongLoopIsRightOrAnError) {
    expect_long_count_or_error(GetParam());
}

// These devices include rusticl, which is llvmpipe behind OpenCL.
TEST_F(Together, ALongLoopIsRightOrAnErrorOnEach) {
    const Bitmap source = Bitmap::noise({1, 1}, rgba8);
    const Image image = source.image().apply(counting_filter(), {{"count", too_many_iterations}});
    for (const Device& device : devices) {
        expect_long_count_or_error(device);
        expect_right_or_cut_short(device, [&] {
            Bitmap result(source.size(), rgba8);
            image.render(result.view(), {.devices = {device}});
            EXPECT_EQ(result.get(0, 0, 0), 1);
        });
    }
}

TEST_P(Kernels, StoresLeaveThePaddingAlone) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 2) in;
        struct Item { vec3 v; mat2 m; };
        layout(std140) buffer Items { Item items[]; };
        void main() { items[gl_LocalInvocationID.x] = Item(vec3(-1), mat2(-2, -3, -4, -5)); })");
    const Buffer items = Buffer::from(ramp(24));
    launch(kernel, 1, {{"items", items}});
    EXPECT_EQ(items.read<float>(), (Floats{-1, -1, -1, 3,  -2, -3, 6,  7,  -4, -5, 10, 11,
                                           -1, -1, -1, 15, -2, -3, 18, 19, -4, -5, 22, 23}));
}

TEST_P(Kernels, AnUnsizedArrayIsAsLongAsItsView) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 1) in;
        layout(std430) buffer List { int count; ivec3 items[]; } list;
        void main() { list.count = list.items.length(); })");
    const Buffer words = Buffer::from(counting(100));
    for (const std::uint64_t first : {0, 1, 8}) {
        launch(kernel, 1, {{"list", words.crop(Axis::x, first, 4 + 5 * 4 + 1)}});
        EXPECT_EQ(words.read<std::int32_t>()[first], 5);
    }
}

TEST_P(Kernels, AnIndexOutOfRangeTouchesNothingBeyondTheView) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 8) in;
        layout(std430) buffer Data { int data[]; };
        void main() { data[(int(gl_LocalInvocationID.x) - 4) * 1000 + 5] = -1; })");
    const Buffer words = Buffer::from(counting(12));
    launch(kernel, 1, {{"data", words.crop(Axis::x, 4, 4)}});
    EXPECT_EQ(words.crop(Axis::x, 0, 4).read<std::int32_t>(), counting(4));
    EXPECT_EQ(words.crop(Axis::x, 8, 4).read<std::int32_t>(), counting(4, 8));
}

TEST_P(Kernels, PushConstantsAndUniformsAreGivenByMember) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 1) in;
        struct Light { vec3 color; bool on; };
        layout(push_constant) uniform Push { mat2 turn; uint large; };
        layout(std140) uniform Scene { Light lights[2]; };
        layout(std430) buffer Seen { vec2 turned; float lit; float unit; } seen;
        void main() {
            seen.turned = turn * vec2(1, 10);
            seen.lit = lights[1].on ? lights[1].color.b : lights[0].color.b;
            seen.unit = float(large - 4294967294u);
        })");
    const Buffer seen = Buffer::of<float>(4);
    launch(kernel, 1,
           {{"turn", {1, 2, 3, 4}},
            {"large", 4294967295U},
            {"lights[0].color", {1, 2, 3}},
            {"lights[0].on", false},
            {"lights[1].color", {4, 5, 6}},
            {"lights[1].on", true},
            {"seen", seen}});
    EXPECT_EQ(seen.read<float>(), (Floats{31, 42, 6, 1}));
}

TEST_P(Kernels, SpecializationSizesGroupsAndArrays) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const float scale = 1.0;
        const float second_name = scale;
        layout(std430) buffer Data { float data[]; };
        shared float cells[gl_WorkGroupSize.x];
        void main() {
            cells[gl_LocalInvocationID.x] = data[gl_GlobalInvocationID.x];
            barrier();
            data[gl_GlobalInvocationID.x] = scale * cells[cells.length() - 1 - gl_LocalInvocationID.x];
        })")
                              .specialize({{"local_size_x", 3}, {"scale", 2.0}});
    EXPECT_EQ(kernel.group_size(), Extent(3));
    const Buffer data = Buffer::from(ramp(6));
    launch(kernel, 2, {{"data", data}});
    EXPECT_EQ(data.read<float>(), (Floats{4, 2, 0, 10, 8, 6}));
}

TEST_P(Kernels, GridsHaveThreeAxes) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in;
        layout(std430) writeonly buffer Ids { uint ids[]; };
        void main() {
            uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, p = gl_GlobalInvocationID;
            ids[(p.z * size.y + p.y) * size.x + p.x] = gl_LocalInvocationIndex +
                100u * gl_WorkGroupID.x + 1000u * gl_WorkGroupID.y + 10000u * gl_WorkGroupID.z;
        })");
    const Buffer ids = Buffer::of<std::int32_t>({8, 6, 6});
    launch(kernel, {4, 2, 3}, {{"ids", ids}});
    Ints expected;
    for (int index = 0; index < 8 * 6 * 6; ++index) {
        const int x = index % 8;
        const int y = index / 8 % 6;
        const int z = index / 48;
        expected.push_back((z % 2 * 3 + y % 3) * 2 + x % 2 + 100 * (x / 2) + 1000 * (y / 3) +
                           10000 * (z / 2));
    }
    EXPECT_EQ(ids.read<std::int32_t>(), expected);
}

TEST_P(Kernels, AGridMayExceedTheDevicesLimit) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 1) in;
        layout(std430) writeonly buffer Ids { uint ids[]; };
        void main() { ids[gl_WorkGroupID.y] = gl_NumWorkGroups.y + gl_GlobalInvocationID.y; })");
    const Buffer ids = Buffer::of<std::int32_t>(70'000);
    launch(kernel, {1, 70'000}, {{"ids", ids}});
    EXPECT_EQ(ids.read<std::int32_t>(), counting(70'000, 70'000));
}

TEST_P(Kernels, AtomicsWorkOnBuffersAndOnSharedMemory) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 32) in;
        layout(std430) buffer Totals {
            int sum, least; uint most, ands, ors, xors, winners, lock, swapped, from_groups;
        } totals;
        shared uint group_sum;
        void main() {
            uint id = gl_GlobalInvocationID.x;
            if (gl_LocalInvocationID.x == 0u) group_sum = 0u;
            barrier();
            atomicAdd(group_sum, 2u);
            atomicAdd(totals.sum, -int(id));
            atomicMin(totals.least, 5 - int(id));
            atomicMax(totals.most, id << 25);
            atomicAnd(totals.ands, ~(1u << (id % 4u)));
            atomicOr(totals.ors, 1u << (id % 5u));
            atomicXor(totals.xors, id + 1u);
            if (atomicCompSwap(totals.lock, 0u, 7u) == 0u) atomicAdd(totals.winners, 1u);
            if (atomicExchange(totals.swapped, 9u) == 0u) atomicAdd(totals.winners, 10u);
            barrier();
            if (gl_LocalInvocationID.x == 0u) atomicAdd(totals.from_groups, group_sum);
        })");
    const Buffer totals = Buffer::from(Ints{0, 0, 0, 255, 0, 0, 0, 0, 0, 0});
    launch(kernel, 4, {{"totals", totals}});
    EXPECT_EQ(totals.read<std::int32_t>(),
              (Ints{-8128, -122, -(1 << 25), 240, 31, 128, 11, 7, 9, 256}));
}

TEST_P(Kernels, DoublesRunWhereTheDeviceHasThem) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 1) in;
        layout(std430) buffer Data { double single; dvec3 triple; } data;
        uniform double tiny;
        void main() { data.triple = data.triple * data.single + tiny; data.single = sqrt(data.single); })");
    const Buffer data = Buffer::from(std::vector<double>{2, 0, 0, 0, 1, 2, 3, 0});
    const auto run = [&] { launch(kernel, 1, {{"data", data}, {"tiny", 0x1p-40}}); };
    if (!GetParam().info().limits.doubles) {
        EXPECT_TRUE(raises(run, {ErrorCode::unsupported}, {"double"}));
        return;
    }
    run();
    const std::vector<double> result = data.read<double>();
    EXPECT_NEAR(result[0], std::sqrt(2.0), 1e-14);
    EXPECT_EQ(result[6], 6 + 0x1p-40);
}

TEST_P(Kernels, OneBufferMayBeTwoArguments) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 4) in;
        layout(std430) buffer A { int a[]; };
        layout(std430) buffer B { int b[]; };
        void main() { b[gl_LocalInvocationID.x] += 10 * a[gl_LocalInvocationID.x]; })");
    const Buffer data = Buffer::from(counting(8));
    launch(kernel, 1, {{"a", data.crop(Axis::x, 0, 4)}, {"b", data.crop(Axis::x, 4, 4)}});
    launch(kernel, 1, {{"a", data}, {"b", data}});
    EXPECT_EQ(data.read<std::int32_t>(), (Ints{0, 11, 22, 33, 4, 15, 26, 37}));
}

TEST_P(Kernels, SpirvWithoutNamesIsBoundByNumbers) {
    const Kernel kernel = Kernel::from_file(built_module("nameless.spv"))
                              .specialize({{"constant1", 2}, {"constant7", 3}});
    const Buffer data = Buffer::from(counting(4));
    launch(kernel, 2, {{"set1.binding2", data}, {"push_constant", Bytes(100)}});
    EXPECT_EQ(data.read<std::int32_t>(), (Ints{100, 103, 106, 109}));
}

TEST(Spirv, DebugInformationIsIgnored) {
    EXPECT_EQ(Kernel::from_file(built_module("debuggable.spv")).parameters().size(),
              Kernel::from_file(built_module("nameless.spv")).parameters().size());
}

TEST(Spirv, AnInvalidModuleIsRefused) {
    std::vector<std::uint32_t> words(std::filesystem::file_size(built_module("nameless.spv")) / 4);
    std::ifstream(built_module("nameless.spv"), std::ios::binary)
        .read(reinterpret_cast<char*>(words.data()), std::ssize(words) * 4);
    EXPECT_EQ(Kernel::from_spirv(words).group_size(), Extent(1));
    for (std::size_t size = 0; size < words.size(); size += 7) {
        EXPECT_TRUE(raises([&] { Kernel::from_spirv(std::span(words).first(size)); },
                           {ErrorCode::invalid_filter}, {"SPIR-V"}))
            << size;
    }
    words[3] = 2;  // This word of the header is the bound on the module's ids.
    EXPECT_TRUE(
        raises([&] { Kernel::from_spirv(words); }, {ErrorCode::invalid_filter}, {"invalid"}));
}

TEST_P(Kernels, AFileLoadsAsEditorsSaveIt) {
    const ScratchFolder folder;
    const Kernel kernel = Kernel::from_file(folder.write(
        "my kernel.COMP",
        "\xEF\xBB\xBF#version 310 es\r\nlayout(local_size_x = 1) in;\r\n"
        "layout(std430) buffer Data { int data[]; };\r\nvoid main() { data[0] = 5; }"));
    const Buffer data = Buffer::of<std::int32_t>(1);
    launch(kernel, 1, {{"data", data}});
    EXPECT_EQ(data.read<std::int32_t>(), Ints{5});
}

}  // namespace
}  // namespace polyglaze::test
