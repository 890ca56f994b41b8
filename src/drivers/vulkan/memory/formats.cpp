#include "drivers/vulkan/memory/formats.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace polyglaze::vulkan {
namespace {

constexpr ImageFormat plain_format(VkFormat format, SampleType type, int channels) {
    return {format, format,   format,
            type,   channels, static_cast<std::uint32_t>(channels * sample_size(type))};
}

constexpr ImageFormat packed_format(VkFormat format, VkFormat plain, SampleType type,
                                    int channels) {
    return {format, format, plain, type, channels, 4};
}

constexpr ImageFormat byte_format(VkFormat format, VkFormat unconverted, VkFormat plain,
                                  int channels) {
    return {format,         unconverted, plain,
            SampleType::u8, channels,    static_cast<std::uint32_t>(channels)};
}

constexpr std::array image_formats{
    plain_format(VK_FORMAT_R8_UNORM, SampleType::u8, 1),
    plain_format(VK_FORMAT_R8G8_UNORM, SampleType::u8, 2),
    plain_format(VK_FORMAT_R8G8B8A8_UNORM, SampleType::u8, 4),
    plain_format(VK_FORMAT_R16_UNORM, SampleType::u16, 1),
    plain_format(VK_FORMAT_R16G16_UNORM, SampleType::u16, 2),
    plain_format(VK_FORMAT_R16G16B16A16_UNORM, SampleType::u16, 4),
    plain_format(VK_FORMAT_R16_SFLOAT, SampleType::f16, 1),
    plain_format(VK_FORMAT_R16G16_SFLOAT, SampleType::f16, 2),
    plain_format(VK_FORMAT_R16G16B16A16_SFLOAT, SampleType::f16, 4),
    plain_format(VK_FORMAT_R32_SFLOAT, SampleType::f32, 1),
    plain_format(VK_FORMAT_R32G32_SFLOAT, SampleType::f32, 2),
    plain_format(VK_FORMAT_R32G32B32A32_SFLOAT, SampleType::f32, 4),
    byte_format(VK_FORMAT_R8_SRGB, VK_FORMAT_R8_UNORM, VK_FORMAT_R8_UNORM, 1),
    byte_format(VK_FORMAT_R8G8_SRGB, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8_UNORM, 2),
    byte_format(VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, 4),
    byte_format(VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, 4),
    byte_format(VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, 4),
    packed_format(VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                  SampleType::u16, 4),
    packed_format(VK_FORMAT_A2R10G10B10_UNORM_PACK32, VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                  SampleType::u16, 4),
    packed_format(VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_B10G11R11_UFLOAT_PACK32,
                  SampleType::f16, 3),
};

}  // namespace

const ImageFormat& image_format(std::uint32_t format) {
    const auto* const found = std::ranges::find_if(image_formats, [&](const ImageFormat& known) {
        return static_cast<std::uint32_t>(known.format) == format;
    });
    if (found == image_formats.end()) {
        base::fail(ErrorCode::unsupported,
                   "images of VkFormat {} cannot be used; those with 1, 2 or 4 channels of UNORM, "
                   "SRGB or SFLOAT can",
                   format);
    }
    return *found;
}

const ImageFormat& image_format(SampleType type, int channels) {
    const auto* const found = std::ranges::find_if(image_formats, [&](const ImageFormat& known) {
        return known.type == type && known.channels == channels;
    });
    if (found == image_formats.end() || channels == 3) {
        base::fail(ErrorCode::unsupported, "the device has no such textures of {} channels",
                   channels);
    }
    return *found;
}

}  // namespace polyglaze::vulkan
