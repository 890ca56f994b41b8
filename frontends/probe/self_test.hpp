#pragma once

#include "polyglaze/device.hpp"

namespace polyglaze::probe {

enum class Result {
    harmless,  ///< Right pixels, or a refusal that would be the same every time.
    wrong,
    failed,  ///< The device may only be busy, and an application survives its errors.
};

/// Renders a small image whose pixels are known.
Result self_test(const Device& device);

}  // namespace polyglaze::probe
