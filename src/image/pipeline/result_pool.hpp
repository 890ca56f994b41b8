#pragma once

#include <memory>
#include <vector>

#include "image/graph/image_value.hpp"

namespace polyglaze::image {

/// The results that a pipeline leaves on the device. Images are immutable, so a result is written
/// again only after its last handle has gone.
class ResultPool {
public:
    struct Result {
        std::shared_ptr<const ImageValue> value;
        std::shared_ptr<Node> node;  ///< That of `value`.

        DeviceSource& memory() const { return std::get<DeviceSource>(node->operation); }
    };

    /// Each result is like `model`, a source on a device, but has a buffer of its own.
    explicit ResultPool(ImageValue model) : model_(std::move(model)) {}

    /// A result that nothing else refers to. It allocates only if the pool has none.
    const Result& take();

private:
    ImageValue model_;
    std::vector<Result> results_;  // The newest comes last.
};

}  // namespace polyglaze::image
