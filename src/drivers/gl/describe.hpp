#pragma once

#include "drivers/gl/formats.hpp"

namespace polyglaze::gl {

/// The current context as a device. Raises `no_device` with the reason if it cannot dispatch so.
hal::Description describe(const Api& gl, const Formats& formats, GlDispatch dispatch);

}  // namespace polyglaze::gl
