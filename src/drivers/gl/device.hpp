#pragma once

#include "drivers/gl/context.hpp"

namespace polyglaze::gl {

/// Both ways to dispatch are one device. Its description says which the layers above use.
std::unique_ptr<hal::Device> open_device(ContextPtr context, const hal::Description& description);

}  // namespace polyglaze::gl
