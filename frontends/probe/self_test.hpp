#pragma once

#include "polyglaze/device.hpp"

namespace polyglaze::probe {

enum class Result {
    harmless,  ///< Right pixels, or a refusal that would be the same every time.
    wrong,
    failed,  ///< An error that may pass, such as a busy device's. An application survives it.
};

/// Renders a small image whose pixels are known.
Result self_test(const Device& device);

}  // namespace polyglaze::probe
