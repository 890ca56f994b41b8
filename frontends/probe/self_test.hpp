#pragma once

#include "polyglaze/device.hpp"

namespace polyglaze::probe {

/// Renders a small image whose pixels are known. An error is no wrong result: the device may only
/// be busy, and an application survives its errors.
bool computes_wrongly(const Device& device);

}  // namespace polyglaze::probe
