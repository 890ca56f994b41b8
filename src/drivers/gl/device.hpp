#pragma once

#include "drivers/gl/context/context.hpp"

// An open GL device.

namespace polyglaze::gl {

/// One class of device can both launch and draw. Its description tells the layers above which of
/// the two to use.
std::unique_ptr<hal::Device> open_device(ContextPtr context, const hal::Description& description);

}  // namespace polyglaze::gl
