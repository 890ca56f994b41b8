#pragma once

#include <functional>
#include <string_view>

#include "formats/codec.hpp"
#include "polyglaze/pixels.hpp"

// The color tags that most formats share: ICC profiles.

namespace polyglaze::cli {

/// The format of a file's samples. With no color space they are untagged.
PixelFormat tagged_format(SampleType type, int channels, const ColorSpace& space,
                          Alpha alpha = Alpha::straight);

/// The color space that `interpret` makes of a file's tags. Tags that it rejects are a reason to
/// refuse the file, unless the options say to ignore them.
ColorSpace tagged_space(const DecoderOptions& options,
                        const std::function<ColorSpace()>& interpret);

/// What a file's profile, which may be empty, says about samples of that model. As in browsers, a
/// profile for another model counts as none, except RGB for grey. CMYK with none gets a generic
/// one.
ColorSpace embedded_profile(std::string_view profile, ColorModel model,
                            const DecoderOptions& options);

/// Whether two sets of primaries and white differ only as writers round them.
bool are_near(const Chromaticities& first, const Chromaticities& second);

/// Grey for one or two channels, and otherwise RGB.
ColorModel grey_or_rgb(int channels);

/// The color space that an encoder is to tag these samples with, if any.
ColorSpace space_to_tag(const PixelFormat& format);

/// Whether the samples are grey or RGB, and an ICC profile of that model describes them.
bool can_embed_profile(const PixelFormat& format);

/// Whether they are grey or RGB, and either such a profile or CICP code points describe them.
bool can_embed_profile_or_cicp(const PixelFormat& format);

/// Whether they are linear light with known primaries, which is all that OpenEXR and Radiance tag.
bool can_tag_as_linear(const PixelFormat& format);

/// The ICC profile for a file of these samples. It is empty for untagged samples, and for sRGB that
/// did not come from a profile, which is what readers assume anyway.
std::string_view profile_to_embed(const PixelFormat& format);

}  // namespace polyglaze::cli
