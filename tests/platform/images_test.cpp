#include "platform_case.hpp"

namespace platform_test {
namespace {

using Corner = cl::array<std::size_t, 3>;

/// One word for each pixel.
const cl::ImageFormat four_bytes(CL_RGBA, CL_UNSIGNED_INT8);

struct ImageKind {
    cl_mem_object_type type;
    Corner extent;
    const char* type_name;
    const char* position;
};

constexpr std::array<ImageKind, 5> image_kinds{{
    {CL_MEM_OBJECT_IMAGE1D, {6, 1, 1}, "image1d_t", "x"},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, {6, 4, 1}, "image1d_array_t", "(int2)(x, y)"},
    {CL_MEM_OBJECT_IMAGE2D, {6, 4, 1}, "image2d_t", "(int2)(x, y)"},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, {6, 4, 3}, "image2d_array_t", "(int4)(x, y, z, 0)"},
    {CL_MEM_OBJECT_IMAGE3D, {6, 4, 3}, "image3d_t", "(int4)(x, y, z, 0)"},
}};

std::size_t volume(const Corner& extent) {
    return extent[0] * extent[1] * extent[2];
}

class Images : public OnEachDevice {
protected:
    cl::Image2D image_of(const ImageKind& kind, Words& pixels) const {
        const auto [width, height, depth] = kind.extent;
        const std::size_t layers = kind.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? height : depth;
        const cl_image_desc shape{kind.type, width, height, depth, layers};
        cl_int status = CL_SUCCESS;
        cl::Image2D image(clCreateImage(context(), CL_MEM_COPY_HOST_PTR, &four_bytes, &shape,
                                        pixels.data(), &status));
        EXPECT_EQ(status, CL_SUCCESS);
        return image;
    }

    Words read_image(const cl::Image& image, const Corner& extent) const {
        Words pixels(volume(extent));
        queue.enqueueReadImage(image, CL_TRUE, Corner{}, extent, 0, 0, pixels.data());
        return pixels;
    }

    Words read_by_kernel(const cl::Image& image, const ImageKind& kind) const {
        const std::string options = std::string("-DKIND=") + kind.type_name;
        const std::string source = std::string("#define POSITION ") + kind.position + R"(
            kernel void run(read_only KIND image, global uchar4* out) {
                const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
                    convert_uchar4(read_imageui(image, POSITION));
            })";
        const cl::Buffer out(context, CL_MEM_WRITE_ONLY, volume(kind.extent) * word);
        const auto [width, height, depth] = kind.extent;
        launch(kernel_of(built(source, options.c_str()), "run", image, out),
               {width, height, depth});
        return read(out);
    }
};
RUN_ON_EACH_DEVICE(Images);

TEST_P(Images, EveryKindIsWrittenMappedAndRead) {
    for (const ImageKind& kind : image_kinds) {
        SCOPED_TRACE(kind.type_name);
        Words pixels = counting(volume(kind.extent), 100);
        const cl::Image2D image = image_of(kind, pixels);
        const auto [width, height, depth] = kind.extent;
        const Words pair{1, 2};
        queue.enqueueWriteImage(image, CL_FALSE, Corner{width - 2, height - 1, depth - 1},
                                Corner{2, 1, 1}, 0, 0, pair.data());
        std::ranges::copy(pair, pixels.end() - 2);

        std::size_t row_pitch = 0;
        std::size_t slice_pitch = 0;
        auto* const mapped = static_cast<cl_uint*>(
            queue.enqueueMapImage(image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, Corner{1, 0, 0},
                                  Corner{2, height, depth}, &row_pitch, &slice_pitch));
        cl_uint& corner = mapped[((height - 1) * row_pitch + (depth - 1) * slice_pitch) / word];
        EXPECT_EQ(corner, pixels[pixels.size() - width + 1]);
        pixels[pixels.size() - width + 1] = corner = 5;
        queue.enqueueUnmapMemObject(image, mapped);

        EXPECT_EQ(read_by_kernel(image, kind), pixels);
        EXPECT_EQ(read_image(image, kind.extent), pixels);
    }
}

TEST_P(Images, FillsAndCopiesTouchOnlyTheirBoxes) {
    Words pixels = counting(8);
    const cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, four_bytes, 4, 2, 0, pixels.data());
    const cl::Image2D other(context, CL_MEM_READ_WRITE, four_bytes, 2, 2);
    const cl::Buffer buffer = buffer_of({50, 51, 52, 53, 54, 55});
    queue.enqueueFillImage(image, cl_uint4{{9, 0, 0, 0}}, Corner{3, 0, 0}, Corner{1, 2, 1});
    queue.enqueueCopyImage(image, other, Corner{2, 0, 0}, Corner{}, Corner{2, 2, 1});
    queue.enqueueCopyImageToBuffer(other, buffer, Corner{}, Corner{2, 2, 1}, word);
    queue.enqueueCopyBufferToImage(buffer, image, 0, Corner{0, 1, 0}, Corner{2, 1, 1});
    EXPECT_THAT(read(buffer), ElementsAre(50, 2, 9, 6, 9, 55));
    EXPECT_THAT(read_image(image, {4, 2, 1}), ElementsAre(0, 1, 2, 9, 50, 2, 6, 9));
    EXPECT_REFUSED(CL_MEM_COPY_OVERLAP, queue.enqueueCopyImage(image, image, Corner{},
                                                               Corner{1, 0, 0}, Corner{2, 1, 1}));
    EXPECT_REFUSED(CL_INVALID_VALUE, read_image(image, {4, 3, 1}));
}

TEST_P(Images, AnImageInTheApplicationsMemoryMapsThereWithItsPitch) {
    Words rows{1, 2, 99, 3, 4, 99};
    const cl::Image2D image(context, CL_MEM_USE_HOST_PTR, four_bytes, 2, 2, 3 * word, rows.data());
    EXPECT_THAT(read_image(image, {2, 2, 1}), ElementsAre(1, 2, 3, 4));
    const auto program = built(R"(kernel void run(write_only image2d_t image) {
        write_imageui(image, (int2)(1, 1), (uint4)(8, 0, 0, 0));
    })");
    launch(kernel_of(program, "run", image), 1);
    std::size_t pitch = 0;
    void* const mapped = queue.enqueueMapImage(image, CL_TRUE, CL_MAP_READ, Corner{},
                                               Corner{2, 2, 1}, &pitch, nullptr);
    EXPECT_EQ(mapped, rows.data());
    EXPECT_EQ(pitch, 3 * word);
    EXPECT_THAT(rows, ElementsAre(1, 2, 99, 3, 8, 99));
    queue.enqueueUnmapMemObject(image, mapped);
    queue.finish();
}

TEST_P(Images, AnImageInABufferSharesItsBytes) {
    const cl::Buffer buffer = plain_buffer_of(counting(8));
    const cl::Image1DBuffer image(context, CL_MEM_READ_ONLY, four_bytes, 6, buffer);
    launch(kernel("step_up", buffer, 1U), 8);
    const ImageKind kind{CL_MEM_OBJECT_IMAGE1D_BUFFER, {6, 1, 1}, "image1d_buffer_t", "x"};
    EXPECT_EQ(read_by_kernel(image, kind), stepped_up(counting(6), 1));
}

TEST_P(Images, AnImageInABufferMayStateItsRowPitch) {
    const cl::Buffer buffer = plain_buffer_of(counting(8));
    const auto status_with = [&](std::size_t row_pitch) {
        cl_image_desc description{CL_MEM_OBJECT_IMAGE1D_BUFFER, 6};
        description.image_row_pitch = row_pitch;
        description.buffer = buffer();
        cl_int status = CL_SUCCESS;
        const cl::Image1DBuffer image(
            clCreateImage(context(), 0, &four_bytes, &description, nullptr, &status));
        return status;
    };
    EXPECT_EQ(status_with(6 * word), CL_SUCCESS);
    EXPECT_EQ(status_with(8 * word), CL_SUCCESS);
    EXPECT_EQ(status_with(5 * word), CL_INVALID_IMAGE_DESCRIPTOR);
}

TEST_P(Images, SamplersWrapAndFilter) {
    std::array<float, 8> pixels{10, 0, 0, 0, 20, 0, 0, 0};
    const cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, {CL_RGBA, CL_FLOAT}, 2, 1, 0,
                            pixels.data());
    const auto program = built(R"(
        kernel void run(read_only image2d_t image, sampler_t how, float x, global uint* out) {
            *out = round(read_imagef(image, how, (float2)(x, 0.5f)).x);
        })");
    const auto sample = [&](bool normalized, cl_addressing_mode mode, cl_filter_mode filter,
                            float x) {
        const cl::Buffer out = buffer_of({99});
        const cl::Sampler sampler(context, normalized ? CL_TRUE : CL_FALSE, mode, filter);
        launch(kernel_of(program, "run", image, sampler, x, out), 1);
        return read(out).front();
    };
    EXPECT_EQ(sample(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 5), 20);
    EXPECT_EQ(sample(false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 5), 0);
    EXPECT_EQ(sample(true, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.25F), 10);
    EXPECT_EQ(sample(true, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.25F), 20);
    EXPECT_EQ(sample(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 1), 15);
}

TEST_P(Images, WhatTheDeviceCannotHoldIsRefusedAtOnce) {
    const std::size_t widest = device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>();
    EXPECT_REFUSED(CL_INVALID_IMAGE_SIZE, cl::Image2D(context, 0, four_bytes, widest + 1, 1));
    EXPECT_REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED,
                   cl::Image2D(context, 0, {CL_RGx, CL_FLOAT}, 1, 1));
    EXPECT_REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                   cl::Image2D(context, 0, {CL_RGB, CL_FLOAT}, 1, 1));
}

}  // namespace
}  // namespace platform_test
