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
    std::vector<std::string> channels;  ///< The channels' names, in the order of a pixel's samples.
};

/// Opens a file so that its errors are raised, and never printed.
std::unique_ptr<Imf::MultiPartInputFile> open_exr_parts(const std::filesystem::path& path);

/// For a type of `f16`, `f32` or `u32`.
Imf::PixelType exr_pixel_type(SampleType type);

/// A frame buffer that refers to tightly packed rows. `corner` is the position of their first pixel
/// in the part.
Imf::FrameBuffer exr_frame_buffer(const ImageView& rows, const Imath::V2i& corner,
                                  const std::vector<std::string>& channels);

/// Read and write the attributes that describe neither the storage of the pixels nor their colors.
Metadata read_exr_metadata(const Imf::Header& header);
void write_exr_metadata(Imf::Header& header, const Metadata& metadata);

OpenDecoder open_exr;
Encode encode_exr;

}  // namespace polyglaze::cli
