#pragma once

#include <functional>

#include "hal/driver.hpp"

namespace polyglaze::gl {

/// Tries desktop GL and ES on each of EGL's devices, and lists each way in which they can dispatch.
hal::Discovery discover();

/// The context that is current on this thread. Opening the adapter takes the one that is current
/// then.
hal::Adapter adopt_current_context(const std::function<void*(const char*)>& loader,
                                   GlDispatch dispatch);

}  // namespace polyglaze::gl
