#pragma once

#include <vips/vips8>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "formats/codec.hpp"

/// Codecs that are libvips's. Each loader and saver is called by name, so libvips never chooses one
/// by a file's contents, and never looks for options in a file's name.
namespace polyglaze::cli::libvips {

/// Starts libvips, with its warnings silenced. Only the first call does anything.
void start();

/// Why libvips failed, in one line.
std::string reason(const vips::VError& error);

/// The bytes of one of libvips's own ICC profiles, such as "cmyk".
std::string built_in_profile(const char* name);

/// Reads a file's header with a loader that takes a source, such as "jp2kload_source". The image
/// can be read once, from the top down.
vips::VImage load(const char* loader, const std::filesystem::path& path);

/// An image's size, samples, ICC profile, orientation and metadata. Refuses complex samples and
/// more than four channels.
Page page_of(const vips::VImage& image, const DecoderOptions& options);

/// A reader of one page, whose samples are the image's.
std::unique_ptr<PageReader> reader(const vips::VImage& image, const Page& page);

/// An image with the page's header, profile and metadata, which borrows tightly packed pixels.
vips::VImage borrowed_image(const Page& page, const void* pixels);

/// Writes the open page with a saver that takes a target, such as "jp2ksave_target". `options` has
/// the form "[lossless,Q=90]". `prepare` may change the image first, and leave its rows in order.
void save(const char* saver, const std::string& options, const std::filesystem::path& path,
          PageReader& pages, const Page& page,
          const std::function<vips::VImage(const vips::VImage&)>& prepare = {});

}  // namespace polyglaze::cli::libvips
