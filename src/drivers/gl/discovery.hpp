#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hal/driver.hpp"

namespace polyglaze::gl {

inline constexpr const char* egl_library = "libEGL.so.1";

/// The files and folders that tell EGL which vendors to load.
std::vector<std::string> vendor_lists();

/// Tries desktop GL and ES on each of EGL's devices, and lists each way in which they can dispatch.
hal::Discovery discover();

/// The context that is current on this thread. Opening the adapter takes the one that is current
/// then.
hal::Adapter adopt_current_context(const std::function<void*(const char*)>& loader,
                                   GlDispatch dispatch);

}  // namespace polyglaze::gl
