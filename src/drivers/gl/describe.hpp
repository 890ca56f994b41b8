#pragma once

#include "drivers/gl/formats.hpp"

// The description of a GL context as a device.

namespace polyglaze::gl {

/// Describes the current context. Raises `no_device` with the reason if it cannot run filters in
/// the way that `dispatch` asks for.
hal::Description describe(const Api& gl, const Formats& formats, GlDispatch dispatch);

}  // namespace polyglaze::gl
