#pragma once

#include <functional>
#include <string_view>

#include "formats/codec.hpp"
#include "polyglaze/pixels.hpp"

// Reading and writing ICC profiles, the color tags that most formats share.

namespace polyglaze::cli {

/// The format of a file's samples. With no color space they are untagged.
PixelFormat tagged_format(SampleType type, int channels, const ColorSpace& space,
                          Alpha alpha = Alpha::straight);

/// Calls `interpret` to turn a file's tags into a color space. If it rejects the tags, the file is
/// refused, unless the options say to ignore damaged tags.
ColorSpace tagged_space(const DecoderOptions& options,
                        const std::function<ColorSpace()>& interpret);

/// The color space that a file's profile, which may be empty, gives to samples of that model. As in
/// browsers, a profile for another model is ignored, except an RGB profile for grey samples. CMYK
/// with no profile gets a generic one.
ColorSpace embedded_profile(std::string_view profile, ColorModel model,
                            const DecoderOptions& options);

/// Whether two sets of chromaticities differ only by rounding.
bool are_near(const Chromaticities& first, const Chromaticities& second);

/// Grey for one or two channels, and otherwise RGB.
ColorModel grey_or_rgb(int channels);

/// The color space that an encoder is to tag these samples with, if any.
ColorSpace space_to_tag(const PixelFormat& format);

/// Whether the samples are grey or RGB, and an ICC profile of that model describes them.
bool can_embed_profile(const PixelFormat& format);

/// Whether the samples are grey or RGB, and either such a profile or CICP code points describe
/// them.
bool can_embed_profile_or_cicp(const PixelFormat& format);

/// Whether the samples are linear light with known primaries, which is all that OpenEXR and
/// Radiance can tag.
bool can_tag_as_linear(const PixelFormat& format);

/// The ICC profile for a file of these samples. It is empty for untagged samples, and for sRGB that
/// did not come from a profile, since readers assume sRGB anyway.
std::string_view profile_to_embed(const PixelFormat& format);

}  // namespace polyglaze::cli
