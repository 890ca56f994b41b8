#pragma once

#include <ImfForward.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "formats/codec.hpp"

// OpenEXR through its own library. Each part is a page, and a page's pixels are its data window.

namespace polyglaze::cli {

/// The `Page::layout` of a part.
struct ExrLayout {
    Imf::Header header;
    std::vector<std::string> channels;  ///< Their names, in the order of a pixel's samples.
};

/// Opens a file whose errors are raised, and never printed.
std::unique_ptr<Imf::MultiPartInputFile> open_exr_parts(const std::filesystem::path& path);

/// For a type of `f16`, `f32` or `u32`.
Imf::PixelType exr_pixel_type(SampleType type);

/// Lends tightly packed rows to the library. `corner` is where their first pixel is in the part.
Imf::FrameBuffer exr_frame_buffer(const ImageView& rows, const Imath::V2i& corner,
                                  const std::vector<std::string>& channels);

/// The attributes that say nothing of how the pixels are stored, or of their colors.
Metadata read_exr_metadata(const Imf::Header& header);
void write_exr_metadata(Imf::Header& header, const Metadata& metadata);

OpenDecoder open_exr;
Encode encode_exr;

}  // namespace polyglaze::cli
