#pragma once

#include <vips/vips8>

#include <filesystem>
#include <memory>
#include <string>

#include "formats/codec.hpp"

/// Support for the codecs that libvips provides. Each loader and saver is called by name, so
/// libvips never chooses one by a file's contents, and never looks for options in a file's name.
namespace polyglaze::cli::libvips {

/// The rows that pass to or from libvips at a time.
inline constexpr int strip_height = 16;

/// Starts libvips, with its warnings silenced. Only the first call does anything.
void start();

/// Whether libvips was built with an optional loader or saver. Both functions start libvips.
bool has_operation(const char* name);
void require_operation(const char* name);

VipsBandFormat band_format(SampleType type);

/// Why libvips failed, in one line.
std::string reason(const vips::VError& error);

/// The bytes of one of libvips's own ICC profiles, such as "cmyk".
std::string built_in_profile(const char* name);

/// Reads a file's header with a loader that takes a source, such as "radload_source". The image
/// can be read once, from the top down.
vips::VImage load(const char* loader, const std::filesystem::path& path);

/// An image's size, samples, ICC profile, orientation and metadata. Refuses complex samples.
Page page_of(const vips::VImage& image, const DecoderOptions& options);

/// A reader of one page, whose samples are the image's.
std::unique_ptr<PageReader> reader(const vips::VImage& image, const Page& page);

/// A libvips image with the page's header, profile and metadata. It refers to the tightly packed
/// pixels, without a copy.
vips::VImage borrowed_image(const Page& page, const void* pixels);

}  // namespace polyglaze::cli::libvips
