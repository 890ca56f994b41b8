#include "image/codegen/texture_pixels.hpp"

#include "image/codegen/texel_encoding.hpp"

namespace polyglaze::image::codegen {
namespace {

std::size_t texels_per_pixel(const PassKernel::Image& image) {
    return image.storage == Storage::byte_texture ? image.components.size() : 1;
}

/// Pixel p starts at the texel `origin + p * (texels per pixel, row_direction)`.
struct TexelAddressing {
    Vec2 origin;
    Number row_direction;
};

TexelAddressing load_addressing(PassBuilder& builder, const PassKernel::Image& image,
                                const std::string& name) {
    const Numbers words = builder.integers(image.addressing, name + "_addressing");
    return {{words[0], words[1]}, words[2]};
}

Numbers fetch_channels(const ir::ArrayRef& texture, const PassKernel::Image& image,
                       const Vec2& first_texel) {
    if (image.storage == Storage::texture) {
        return texture.fetch(first_texel);
    }
    Numbers channels;
    for (std::size_t channel = 0; channel < image.components.size(); ++channel) {
        const Numbers texel = texture.fetch({first_texel.x + channel, first_texel.y});
        channels.push_back(sample_from_texel(texel, image.type));
    }
    return channels;
}

/// The texel of a texture that has the samples' own type.
Numbers texel_of_pixel(const Numbers& channels, SampleType type) {
    const Number zero = channels[0].literal(0);
    Numbers texel{zero, zero, zero, zero.literal(1)};
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        texel[channel] = round_for_texture(channels[channel], type);
    }
    if (channels.size() == 1) {  // Grey must look grey in a framebuffer with more channels.
        texel[1] = texel[2] = texel[0];
    }
    return texel;
}

}  // namespace

PixelLoader texture_loader(PassBuilder& builder, const PassKernel::Image& image,
                           const std::string& name) {
    const ir::ArrayRef texture =
        builder.bound_array(ir::Space::texture, image.buffer, ir::Scalar::f32, name);
    return [&builder, &image, name, texture](const Vec2& unclamped) {
        const auto [origin, row_direction] = load_addressing(builder, image, name);
        const Vec2 pixel = builder.rect(image.rect, name + "_rect").clamped(unclamped);
        const Vec2 offset{pixel.x * texels_per_pixel(image), pixel.y * row_direction};
        return color_of(fetch_channels(texture, image, origin + offset), image);
    };
}

void emit_draw(PassBuilder& builder, const PassKernel::Image& output, const PixelLoader& compute) {
    const ir::ArrayRef fragment(builder.ir_builder(),
                                {ir::Space::fragment_position, "fragment", ir::Scalar::f32, 4});
    const ir::ArrayRef target =
        builder.bound_array(ir::Space::target, output.buffer, ir::Scalar::f32, "output");

    const auto [origin, row_direction] = load_addressing(builder, output, "output");
    const Vec2 texel = Vec2{to_int(fragment[0]), to_int(fragment[1])} - origin;
    const std::size_t texels = texels_per_pixel(output);
    const Vec2 pixel{texels == 1 ? texel.x : texel.x / texels, texel.y * row_direction};
    const Numbers channels = channels_of(compute(pixel), output);

    if (output.storage == Storage::byte_texture) {
        const Number sample = component_at(channels, texel.x % texels);
        target.store(builder.integer(0), texel_from_sample(sample, output.type));
    } else {
        target.store(builder.integer(0), texel_of_pixel(channels, output.type));
    }
}

}  // namespace polyglaze::image::codegen
