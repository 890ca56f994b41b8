#pragma once

#include <optional>

#include "image/graph/image_value.hpp"
#include "image/graph/surface.hpp"
#include "image/io/destination.hpp"

namespace polyglaze::image {

/// Where a pipeline's result is to go, as the caller has described it. With neither a view nor a
/// surface, the result stays on the device.
struct Target {
    /// All about a target that a plan depends on.
    struct Kind {
        PixelFormat format;
        bool is_on_host = false;
        bool is_planar = false;
        const runtime::Device* device_of_surface = nullptr;
        Storage storage_of_surface = Storage::buffer;
        bool is_strided = false;

        bool operator==(const Kind& other) const = default;
    };

    /// Raises an error if the view is not valid.
    static Target on_host(const ImageView& view);

    /// Memory on the host that is only described, with its samples tightly packed.
    static Target like_host(const PixelFormat& format);

    static Target on_surface(const Surface& surface) { return {surface.declared, {}, &surface}; }

    Kind kind() const;

    /// Whether a result of this size fits it exactly.
    bool takes(const Size& size) const;

    /// What a render of `result` would be given.
    Destination destination_for(const ImageValue& result) const;

    PixelFormat format;
    std::optional<ImageView> host = std::nullopt;  ///< With its strides filled in.
    const Surface* surface = nullptr;
};

}  // namespace polyglaze::image
