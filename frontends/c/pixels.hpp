#pragma once

#include "polyglaze/pixels.hpp"
#include "polyglaze/polyglaze.h"
#include "polyglaze/region.hpp"

// Converts pixel formats and views between C and C++.

namespace polyglaze::c {

SampleType sample_type_of(pgz_format format);
PixelFormat format_of(pgz_format format, const pgz_color_space* space = nullptr);
pgz_format code_of(const PixelFormat& format);

ImageView view_of(const pgz_view* view, const char* name);

/// Converts a tightly packed view, with all three strides filled in.
pgz_view packed_view(const ConstImageView& view);

/// Passes a strip to an application's callback. `format` is the one that the application gave.
void pass_strip(pgz_region_callback callback, void* user, const Region& region,
                const ConstImageView& view, pgz_format format, const char* name);

}  // namespace polyglaze::c
