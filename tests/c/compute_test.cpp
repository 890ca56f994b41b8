// Buffers, textures and kernels through the C API.

#include <array>
#include <numeric>
#include <vector>

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Numbers = std::vector<float>;

class CCompute : public CDeviceTest {
protected:
    static CBuffer counting(std::uint64_t width, std::uint64_t height = 1) {
        Numbers numbers(width * height);
        std::iota(numbers.begin(), numbers.end(), 0.0F);
        CBuffer buffer;
        EXPECT_OK(pgz_buffer_new(width, height, 1, sizeof(float), buffer.place()));
        EXPECT_OK(pgz_buffer_write(buffer, numbers.data(), numbers.size() * sizeof(float)));
        return buffer;
    }

    static Numbers read(const pgz_buffer* buffer) {
        pgz_buffer_info info{.struct_size = sizeof info};
        EXPECT_OK(pgz_buffer_get_info(buffer, &info));
        Numbers numbers(info.size / sizeof(float));
        EXPECT_OK(pgz_buffer_read(buffer, numbers.data(), info.size));
        return numbers;
    }

    /// Checks that the device did the work.
    void launch(const pgz_kernel* kernel, std::uint64_t groups,
                std::initializer_list<pgz_argument> arguments) {
        CEvent event;
        CDevice worker;
        std::size_t count = 0;
        EXPECT_OK(pgz_kernel_launch(kernel, groups, 1, 1, arguments.begin(), arguments.size(),
                                    &options, event.place()));
        EXPECT_OK(pgz_event_wait(event));
        EXPECT_OK(pgz_event_get_devices(event, worker.place(), 1, &count));
        EXPECT_TRUE(count == 1 && pgz_device_equal(worker, device));
    }

    pgz_launch_options options{
        .struct_size = sizeof options, .devices = device.place(), .device_count = 1};
};

TEST_P(CCompute, ASpecializedKernelTakesNumbersAndBytesAndSplits) {
    CKernel general;
    CKernel kernel;
    const pgz_argument constant = pgz_arg_number("scale", 3);
    EXPECT_OK(pgz_kernel_from_glsl(R"(#version 450
        layout(local_size_x = 2) in;
        layout(constant_id = 0) const float scale = 1;
        layout(std430, binding = 0) buffer Values { float values[]; };
        uniform int first;
        uniform float second;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            values[i] = values[i] * scale + float(first) + second;
        })",
                                   nullptr, general.place()));
    EXPECT_OK(pgz_kernel_specialize(general, &constant, 1, kernel.place()));
    const CBuffer values = counting(4);
    const float half = 0.5;
    const pgz_split_part part{"values", 2 * sizeof(float), 0};
    options.split_parts = &part;
    options.split_part_count = 1;
    pgz_kernel_info info{.struct_size = sizeof info};

    launch(kernel, 2,
           {pgz_arg_buffer("values", values), pgz_arg_number("first", 10),
            pgz_arg_bytes("second", &half, sizeof half)});
    EXPECT_OK(pgz_kernel_get_info(kernel, &info));

    EXPECT_EQ(read(values), (Numbers{10.5, 13.5, 16.5, 19.5}));
    EXPECT_EQ(info.group_size[0], 2);
    EXPECT_EQ(info.parameter_count, 4);
}

TEST_P(CCompute, ATextureIsSampledAsItsSamplerSays) {
    CKernel kernel;
    EXPECT_OK(pgz_kernel_from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        uniform sampler2D table;
        layout(std430) buffer Values { float values[]; };
        void main() { values[0] = texture(table, vec2(1.5, 0.5)).r; })",
                                   "sample", kernel.place()));
    Owned<pgz_texture, pgz_texture_unref> texture;
    CBuffer texels;
    EXPECT_OK(pgz_texture_new(2, 1, PGZ_TEXEL_F32, 1, texture.place()));
    EXPECT_OK(pgz_texture_get_texels(texture, texels.place()));
    EXPECT_OK(pgz_buffer_copy(counting(2), texels, nullptr, nullptr));
    const CBuffer values = counting(1);

    launch(kernel, 1,
           {pgz_arg_texture("table", texture, PGZ_SAMPLER_LINEAR | PGZ_SAMPLER_REPEAT),
            pgz_arg_buffer("values", values)});

    EXPECT_EQ(read(values), Numbers{0.5});
}

TEST_P(CCompute, ViewsShareTheirBytes) {
    const CBuffer grid = counting(3, 2);
    CBuffer column;
    CBuffer row;
    CBuffer flat;
    const float minus = -1;
    EXPECT_OK(pgz_buffer_crop(grid, PGZ_AXIS_X, 1, 1, column.place()));
    EXPECT_OK(pgz_buffer_slice(grid, PGZ_AXIS_Y, 1, row.place()));
    EXPECT_OK(pgz_buffer_reshape(grid, 6, 1, 1, sizeof(float), flat.place()));

    EXPECT_OK(pgz_buffer_fill(column, &minus, sizeof minus, device, nullptr));
    {
        Owned<pgz_mapping, pgz_mapping_unref> mapping;
        pgz_mapping_info info{.struct_size = sizeof info};
        EXPECT_OK(pgz_buffer_map(row, PGZ_MAP_READ_WRITE, mapping.place()));
        EXPECT_OK(pgz_mapping_get_info(mapping, &info));
        *static_cast<float*>(info.data) += 10;
    }

    EXPECT_EQ(read(flat), (Numbers{0, -1, 2, 13, -1, 5}));
}

TEST_P(CCompute, OpenClCRunsOnOpenClAloneAlsoFromItsBinary) {
    CKernel source;
    EXPECT_OK(
        pgz_kernel_from_opencl("kernel void turn(global float* values, local float* spare) {"
                               "    spare[get_local_id(0)] = values[get_global_id(0)];"
                               "    barrier(CLK_LOCAL_MEM_FENCE);"
                               "    values[get_global_id(0)] = spare[LAST - get_local_id(0)];"
                               "}",
                               "turn", "-DLAST=1", source.place()));
    if (GetParam().info().api != "opencl") {
        EXPECT_EQ(pgz_kernel_build(source, device), PGZ_ERROR_UNSUPPORTED);
        return;
    }
    std::size_t size = 0;
    EXPECT_OK(pgz_kernel_get_binary(source, device, nullptr, 0, &size));
    std::vector<char> binary(size);
    EXPECT_OK(pgz_kernel_get_binary(source, device, binary.data(), size, &size));
    CKernel kernel;
    EXPECT_OK(pgz_kernel_from_opencl_binary(binary.data(), size, "turn", nullptr, kernel.place()));
    EXPECT_OK(pgz_kernel_build(kernel, device));
    std::array<pgz_kernel_parameter, 2> parameters{};
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        parameters[index].struct_size = sizeof(pgz_kernel_parameter);
        EXPECT_OK(pgz_kernel_get_parameter(kernel, index, &parameters[index]));
    }
    const CBuffer values = counting(4);
    options.group_size[0] = 2;

    launch(
        kernel, 2,
        {pgz_arg_buffer(parameters[0].name, values), pgz_arg_local_memory(parameters[1].name, 8)});

    EXPECT_EQ(read(values), (Numbers{1, 0, 3, 2}));
}

POLYGLAZE_DEVICE_SUITE(CCompute);

}  // namespace
}  // namespace polyglaze::test
