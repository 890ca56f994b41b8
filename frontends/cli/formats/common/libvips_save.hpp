#pragma once

#include <vips/vips8>

#include <filesystem>
#include <functional>

#include "formats/codec.hpp"

namespace polyglaze::cli::libvips {

/// Streams the open page to a saver that takes a target and never seeks, such as "radsave_target".
/// `prepare` turns the untagged samples into the image to save, and must keep the rows in order.
void save(const char* saver, const std::filesystem::path& path, PageReader& pages, const Page& page,
          const std::function<vips::VImage(const vips::VImage&)>& prepare);

}  // namespace polyglaze::cli::libvips
