// The application's Vulkan images and buffers, as sources and destinations.

#include <algorithm>
#include <bit>
#include <numeric>

#include "vulkan_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;

constexpr VkImageUsageFlags copied_from = VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
constexpr VkImageUsageFlags copied_to = VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr VkImageCreateFlags any_format =
    VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;

using VulkanSurfaces = VulkanCase;

TEST_F(VulkanSurfaces, AFilterRunsFromImageToImageAndLeavesTheLayoutsAsStated) {
    const auto [width, height] = size;
    VkImage input = image_of(noise, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL).handle;
    VkImage output = image_of(blank).handle;

    const pg::VulkanImage texture{.handle = input,
                                  .width = width,
                                  .height = height,
                                  .format = VK_FORMAT_R8G8B8A8_UNORM,
                                  .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
                                  .layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    const pg::VulkanImage target{.handle = output,
                                 .width = width,
                                 .height = height,
                                 .format = VK_FORMAT_R8G8B8A8_UNORM,
                                 .usage = VK_IMAGE_USAGE_STORAGE_BIT,
                                 .layout = VK_IMAGE_LAYOUT_UNDEFINED,
                                 .final_layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    const pg::Surface source(device, pg::vulkan_image(texture));
    const pg::Surface result(device, pg::vulkan_image(target));
    source.image().apply("blur", {{"sigma", 1.5}}).render(result);

    EXPECT_TRUE(matches(app.read(target, rgba8), reference::blur(reference::decode(noise), 1.5)));

    darkened(source.image()).render(result, {.max_tile_edge = 16});
    EXPECT_TRUE(matches(app.read(target, rgba8), darkened(noise)));
    EXPECT_EQ(device.info().id, "vulkan:adopted");
}

TEST_F(VulkanSurfaces, EachFormatIsReadAndWrittenAsStoredByEveryWayThatItsUsageAllows) {
    struct Case {
        VkFormat format;
        PixelFormat stored;
        VkImageUsageFlags usage;
        VkImageCreateFlags flags = 0;
    };
    constexpr VkImageUsageFlags copied = copied_from | copied_to;
    const std::vector<Case> cases{{VK_FORMAT_R8G8B8A8_UNORM, rgba8, copied},
                                  {VK_FORMAT_R8G8B8A8_SRGB, rgba8, sampled | copied},
                                  {VK_FORMAT_R8G8B8A8_SRGB, rgba8, sampled | storage, any_format},
                                  {VK_FORMAT_B8G8R8A8_UNORM, bgra8, sampled | storage},
                                  {VK_FORMAT_B8G8R8A8_UNORM, bgra8, storage | copied_from},
                                  {VK_FORMAT_B8G8R8A8_UNORM, bgra8, sampled | copied_to},
                                  {VK_FORMAT_B8G8R8A8_SRGB, bgra8, copied},
                                  {VK_FORMAT_B8G8R8A8_SRGB, bgra8, sampled | copied_to, any_format},
                                  {VK_FORMAT_R8_UNORM, grey8, sampled | storage},
                                  {VK_FORMAT_R16G16B16A16_UNORM, rgba16, sampled | storage},
                                  {VK_FORMAT_R16G16B16A16_SFLOAT, rgba16f, sampled | copied_to},
                                  {VK_FORMAT_R32G32B32A32_SFLOAT, rgba32f, sampled | storage}};
    for (const auto& [format, stored, usage, flags] : cases) {
        SCOPED_TRACE(testing::Message() << "format " << format << ", usage " << usage);
        if ((usage & storage) != 0 && flags == 0 && !app.can_store_to(format)) {
            continue;
        }
        const Bitmap pixels = Bitmap::noise(size, stored);
        const VulkanImage image = app.make_image(pixels, format, usage, general, flags);
        const Surface surface = surface_of(image);

        // Through the host, so that a mistake in reading cannot cancel one in writing.
        Bitmap seen(size, stored);
        surface.image().render(seen.view());
        EXPECT_TRUE(matches(seen, reference::decode(pixels)));

        darkened(pixels.image()).render(surface);
        EXPECT_TRUE(matches(app.read(image, stored), darkened(pixels)));
    }
}

TEST_F(VulkanSurfaces, TenBitsKeepTheirChannelsInEitherOrder) {
    Bitmap red({1, 1}, rgba16);
    for (const int channel : {0, 1, 2, 3}) {
        red.set(0, 0, channel, channel % 3 == 0 ? 1 : 0);
    }
    for (const auto& [format, bits] :
         {std::pair(VK_FORMAT_A2B10G10R10_UNORM_PACK32, 0xc00003ffU),
          std::pair(VK_FORMAT_A2R10G10B10_UNORM_PACK32, 0xfff00000U)}) {
        const VulkanImage image =
            app.make_image(Bitmap({1, 1}, rgba8), format, sampled | copied_to, general);
        red.image().render(surface_of(image));
        EXPECT_TRUE(std::ranges::equal(rows_of(app.read(image, rgba8)),
                                       std::bit_cast<std::array<std::uint8_t, 4>>(bits)));
        Bitmap seen({1, 1}, rgba16);
        surface_of(image).image().render(seen.view());
        EXPECT_TRUE(same_bytes(seen, red));
    }
}

TEST_F(VulkanSurfaces, APartOfAnImageIsWrittenAndTheRestStays) {
    for (const VkImageUsageFlags usage : {sampled | storage, copied_from | copied_to}) {
        const VulkanImage image = app.make_image(noise, VK_FORMAT_R8G8B8A8_UNORM, usage, general);
        NativeView part = vulkan_image(image);
        part.x = 5;
        part.y = 3;
        part.width = 20;
        part.height = 9;
        const Surface surface(device, part);
        darkened(surface.image()).render(surface);

        const Picture before = reference::decode(noise);
        const Picture after = darkened(noise);
        const Picture expected(size, [&](int x, int y) {
            return (x >= 5 && x < 25 && y >= 3 && y < 12 ? after : before).at(x, y);
        });
        EXPECT_TRUE(matches(app.read(image, rgba8), expected));
    }
}

TEST_F(VulkanSurfaces, ALayoutCanBeStatedAgain) {
    VulkanImage image = image_of(blank);
    const Surface surface = surface_of(image);
    noise.image().render(surface);

    VkCommandBuffer commands = app.begin_commands();
    VulkanApplication::change_layout(commands, image.handle, general,
                                     VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    app.submit(commands);
    image.final_layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    set_vulkan_layouts(surface, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, image.final_layout);
    darkened(surface.image()).render(surface);
    EXPECT_TRUE(matches(app.read(image, rgba8), darkened(noise)));
}

TEST_F(VulkanSurfaces, AnSrgbImageThatCanOnlyBeSampledIsDecodedOnRequest) {
    NativeView view =
        vulkan_image(app.make_image(noise, VK_FORMAT_R8G8B8A8_SRGB, sampled, general));
    Bitmap seen = blank;
    EXPECT_TRUE(raises([&] { Surface(device, view).image().render(seen.view()); },
                       {ErrorCode::invalid_argument},
                       {"MUTABLE_FORMAT", "TRANSFER_SRC", "rgba16f"}));
    view.format = rgba16f;
    Surface(device, view).image().render(seen.view());
    EXPECT_TRUE(matches(seen, reference::decode(noise)));
}

TEST_F(VulkanSurfaces, WhatIsMissingIsNamed) {
    const auto refuses = [](const std::function<void()>& action,
                            const std::vector<std::string>& words) {
        return raises(action, {ErrorCode::invalid_argument, ErrorCode::unsupported}, words);
    };
    VulkanImage image = image_of(noise);
    Bitmap seen = blank;
    image.usage = sampled;
    EXPECT_TRUE(
        refuses([&] { noise.image().render(surface_of(image)); }, {"STORAGE", "TRANSFER_DST"}));
    image.usage = storage;
    EXPECT_TRUE(refuses([&] { surface_of(image).image().render(seen.view()); }, {"SAMPLED"}));
    EXPECT_TRUE(same_bytes(app.read(image, rgba8), noise));

    image.layout = VK_IMAGE_LAYOUT_UNDEFINED;
    EXPECT_TRUE(refuses([&] { surface_of(image); }, {"final layout"}));
    image.format = VK_FORMAT_D32_SFLOAT;
    EXPECT_TRUE(refuses([&] { surface_of(image); }, {"VkFormat 126"}));
    EXPECT_TRUE(refuses([&] { Surface(device, vulkan_buffer(nullptr, 0, 1, 1)); }, {"null"}));
    EXPECT_TRUE(refuses([&] { Surface(device, gl_texture(1, 1, 1)); }, {"VkImage"}));

    VkBuffer buffer = app.make_buffer(rows_of(noise)).handle;
    EXPECT_TRUE(refuses([&] { Surface(device, vulkan_buffer(buffer, 0, 999, 999)); }, {"at most"}));
    const Surface unusable(device, vulkan_buffer(buffer, 0, size.width, size.height));
    EXPECT_TRUE(refuses([&] { noise.image().render(unusable); }, {"STORAGE_BUFFER"}));
    EXPECT_TRUE(refuses([&] { set_vulkan_layouts(unusable, general); }, {"only a VkImage"}));
}

TEST_F(VulkanSurfaces, ABufferWithPaddedRowsIsASourceAndADestination) {
    const Strides padded{.row = 3 * size.width + 5};
    Bitmap pixels = Bitmap::noise(size, rgb8, 2, padded);
    const VulkanApplication::Buffer buffer = app.make_buffer(rows_of(pixels));
    NativeView view = vulkan_buffer(buffer.handle, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, size.width,
                                    size.height, rgb8);
    view.row_stride = padded.row;
    const Surface surface(device, view);
    const Picture expected = darkened(pixels);

    darkened(surface.image()).render(surface);
    app.wait_until_idle();
    std::ranges::copy(buffer.bytes, rows_of(pixels).begin());
    EXPECT_TRUE(matches(pixels, expected));
}

TEST_F(VulkanSurfaces, ABufferMayHaveAnyStrides) {
    const std::vector<std::uint8_t> bytes{0, 1, 2, 3, 4, 5, 6, 7};
    const VulkanApplication::Buffer buffer = app.make_buffer(bytes);
    NativeView view = vulkan_buffer(buffer.handle, VulkanApplication::buffer_usage, 3, 1, grey8);
    view.offset = 5;
    view.pixel_stride = -2;
    const Surface odd(device, view);
    NativeArray backward = vulkan_array(buffer.handle, VulkanApplication::buffer_usage, 8, 1);
    backward.offset = 7;
    backward.strides = {-1};

    odd.image().apply("invert").render(odd);

    EXPECT_EQ(Buffer::wrap(device, backward).read<std::uint8_t>(),
              (std::vector<std::uint8_t>{7, 6, 250, 4, 252, 2, 254, 0}));
}

TEST_F(VulkanSurfaces, TheApplicationReadsAResultInItsOwnCommands) {
    const Image result = darkened(noise.image()).render_to_device(rgba8, {.devices = {device}});
    const NativeView view = result.native_view();
    ASSERT_EQ(view.kind, NativeKind::vulkan_buffer);

    Bitmap seen = blank;
    const VulkanApplication::Buffer copy = app.make_buffer(rows_of(seen));
    const VkBufferCopy all{0, 0, rows_of(seen).size()};
    VkCommandBuffer commands = app.begin_commands();
    vkCmdCopyBuffer(commands, std::bit_cast<VkBuffer>(view.handle), copy.handle, 1, &all);
    app.submit(commands);
    app.wait_until_idle();
    std::ranges::copy(copy.bytes, rows_of(seen).begin());
    EXPECT_TRUE(matches(seen, darkened(noise)));
}

TEST_F(VulkanSurfaces, AKernelWorksOnAWrappedBuffer) {
    std::vector<std::uint8_t> bytes(64);
    std::iota(bytes.begin(), bytes.end(), 0);
    const VulkanApplication::Buffer buffer = app.make_buffer(bytes);
    const Buffer words =
        Buffer::wrap(device, vulkan_array(buffer.handle, VulkanApplication::buffer_usage, 16, 4));
    Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Words { uint data[]; } words;
        void main() { words.data[gl_LocalInvocationID.x] += 0x01010101u; })")
        .launch(1, {{"words", words}});
    std::iota(bytes.begin(), bytes.end(), 1);
    EXPECT_EQ(words.read<std::uint8_t>(), bytes);
    app.wait_until_idle();
    EXPECT_TRUE(std::ranges::equal(buffer.bytes, bytes));
}

TEST_F(VulkanSurfaces, AKernelWorksOnAnImageThroughATexture) {
    const Bitmap pixels = Bitmap::noise(size, bgra8);
    const VulkanImage image =
        app.make_image(pixels, VK_FORMAT_B8G8R8A8_SRGB, copied_from | copied_to, general);
    const Surface surface = surface_of(image);
    const Kernel kernel = Kernel::from_glsl(R"(#version 450
        layout(local_size_x = 1) in;
        layout(rgba8, binding = 0) uniform image2D picture;
        void main() {
            ivec2 p = ivec2(gl_GlobalInvocationID.xy);
            imageStore(picture, p, vec4(0, imageLoad(picture, p).gba));
        })");
    constexpr std::uint64_t width = size.width;
    constexpr std::uint64_t height = size.height;

    const pg::Texture texture(width, height, {pg::TexelType::unorm8, 4});
    surface.copy_to(texture);
    kernel.launch({width, height}, {{"picture", texture}}, {.devices = {device}});
    surface.copy_from(texture);

    Bitmap without_red = pixels;
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            without_red.set(x, y, 2, 0);
        }
    }
    EXPECT_TRUE(same_bytes(app.read(image, bgra8), without_red));
    EXPECT_TRUE(raises([&] { surface.copy_to(Texture(width, 2, {})); },
                       {ErrorCode::invalid_argument}, {"37x2 ", "37x21"}));
    EXPECT_TRUE(raises([&] { surface.copy_from(Texture(width, height, {TexelType::i32})); },
                       {ErrorCode::invalid_argument}, {"unorm8"}));
}

}  // namespace
}  // namespace polyglaze::test
