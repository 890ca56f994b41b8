#pragma once

#include <lcms2.h>

#include <cstddef>
#include <string>
#include <vector>

#include "bitmap.hpp"

// ICC profiles of each kind, and what LittleCMS itself makes of pixels in them.

namespace polyglaze::test {

struct Profile {
    std::string name;
    int channels = 3;
    std::vector<std::byte> bytes;

    PixelFormat format(SampleType type) const {
        return {type, channels, ChannelOrder::rgb, Encoding{.space = ColorSpace::from_icc(bytes)}};
    }
};

Profile srgb_profile();
Profile display_p3_profile();
Profile prophoto_profile();

/// Each channel has another curve, given as samples.
Profile sampled_curves_profile();

Profile grey_profile();

/// Profiles with grids over Lab. Without `has_way_back`, the profile can only be converted from,
/// like a scanner's.
Profile rgb_table_profile(bool has_way_back = true);
Profile cmyk_table_profile();

/// The pixels in another profile, as 16 bits.
Bitmap converted_by_lcms(const Bitmap& pixels, const Profile& from, const Profile& to);

/// The largest CIE 1976 difference between the pixels of two bitmaps in one profile.
double largest_delta_e(const Bitmap& one, const Bitmap& other, const Profile& profile);

}  // namespace polyglaze::test
