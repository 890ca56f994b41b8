#pragma once

#include <memory>
#include <optional>

#include "image/graph/graph.hpp"

// Nodes with the meaning of their values, and the conversions between meanings.

namespace polyglaze::image {

struct Recipe;

/// What a public `Image` holds.
struct ImageValue {
    NodePtr node;
    Encoding encoding;   ///< What the node's values mean.
    PixelFormat format;  ///< What the image would best be stored as.

    /// Whether the caller declared it plain data, which no filter may then turn into color.
    bool is_raw = false;

    bool is_reinterpreted = false;  ///< See `polyglaze::Image`.

    /// The color space that a filter has put plain data into.
    ColorSpace label = {};

    /// The format that the image has instead if it is a further input to plain data. Only an
    /// untagged source has one, and pixels that were moved from such a source.
    std::optional<PixelFormat> format_beside_data = std::nullopt;

    /// How it was made, if it depends on a placeholder or a variable.
    std::shared_ptr<const Recipe> recipe = nullptr;
};

/// Whether two images differ at most in their nodes and recipes.
bool has_same_meaning(const ImageValue& a, const ImageValue& b);

/// A source's view with its encoding and strides filled in. Raises an error if it is not valid.
ConstImageView checked_source(ConstImageView view);

// Images that are sources. A view is borrowed, unless `owner` keeps it alive and unchanged.

ImageValue host_value(const ConstImageView& view, std::shared_ptr<const void> owner = nullptr);
ImageValue partial_value(const Size& size, const ConstImageView& part, std::int64_t x,
                         std::int64_t y);
ImageValue stream_value(const Size& size, const PixelFormat& format, RegionSource supply);

/// `format` is as the caller gave it.
ImageValue device_value(DeviceSource source, const Size& size, const PixelFormat& format,
                        bool opaque);

/// The image's values in another encoding. Plain data changes only its kind of alpha, and a band
/// that is no alpha stays as it is.
NodePtr converted(const ImageValue& image, Encoding encoding, bool to_grey = false);

/// The image's stored values, as plain data.
ImageValue as_data(const ImageValue& image);

/// The image without its alpha or its last band.
ImageValue without_last_channel(const ImageValue& image);

/// The last band of an image, as one channel of plain data.
ImageValue last_band_of(const ImageValue& image);

/// Rescales values so that they are stored as the same whole numbers in another type of integer.
/// Between `u8` and `u16`, and with floats, values stand for 0..1 and stay as they are.
NodePtr with_same_counts(const NodePtr& values, const PixelFormat& from, const PixelFormat& to);

}  // namespace polyglaze::image
