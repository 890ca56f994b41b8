#pragma once

#if __has_include(<MagickWand/MagickWand.h>)
#include <MagickWand/MagickWand.h>
#else
#include <wand/MagickWand.h>
#endif

#include <memory>
#include <optional>
#include <string>

/// ImageMagick's handles and errors.
namespace polyglaze::cli::magick {

using Wand = std::unique_ptr<MagickWand, MagickWand* (*)(MagickWand*)>;

/// Memory that ImageMagick allocated. Its deleter is `MagickRelinquishMemory`.
template <class Element>
using Memory = std::unique_ptr<Element, void* (*)(void*)>;

/// The first call starts ImageMagick.
Wand new_wand();

/// Why a call failed, if it did. ImageMagick may report an error and still succeed, with pixels
/// that it has made up.
std::optional<std::string> failure(const Wand& wand, bool has_succeeded);

/// Raises the reason that `failure` gives, if there is one.
void require(const Wand& wand, bool has_succeeded);

}  // namespace polyglaze::cli::magick
