#pragma once

#include <libheif/heif.h>

#include <memory>
#include <string_view>

#include "formats/codec.hpp"

// HEIF, through libheif: libvips 8.14 hides the CICP code points, and cannot write several images.
// AVIF is a kind of HEIF file, and uses some of these functions too.

namespace polyglaze::cli {

struct HeifRelease {
    void operator()(heif_context* context) const { heif_context_free(context); }
    void operator()(heif_image_handle* handle) const { heif_image_handle_release(handle); }
    void operator()(heif_image* image) const { heif_image_release(image); }
    void operator()(heif_encoder* encoder) const { heif_encoder_release(encoder); }
    void operator()(heif_encoding_options* options) const { heif_encoding_options_free(options); }
    void operator()(heif_color_profile_nclx* nclx) const { heif_nclx_color_profile_free(nclx); }
};

template <class Object>
using HeifPtr = std::unique_ptr<Object, HeifRelease>;

/// The first call starts libheif.
HeifPtr<heif_context> new_heif_context();

/// libheif's name for interleaved RGB or RGBA of that type. Samples of 16 bits are big-endian.
heif_chroma interleaved_layout(SampleType type, bool has_alpha);

/// Whether a file that starts with these bytes lists the brand, such as "avif".
bool has_heif_brand(std::string_view start, const char* brand);

/// Reads all top-level images. Page 0 is the primary one.
OpenDecoder open_heif;

Encode encode_heif;

}  // namespace polyglaze::cli
