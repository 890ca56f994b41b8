#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hal/driver.hpp"

// Finding GL devices: through EGL, or in the application's context.

namespace polyglaze::gl {

inline constexpr const char* driver_name = "gl";
inline constexpr const char* compute_api = "gl-compute";
inline constexpr const char* fragment_api = "gl-fragment";
inline constexpr const char* egl_library = "libEGL.so.1";

/// Returns the files and folders that tell EGL which vendors to load.
std::vector<std::string> vendor_lists();

/// Tries desktop GL and ES on each of EGL's devices. Each context gives an adapter that draws, and
/// one that runs compute shaders if it can.
hal::Discovery discover();

/// Describes the context that is current on this thread. Opening the adapter uses the context that
/// is current at that time, which must be of the same kind.
hal::Adapter adopt_current_context(const std::function<void*(const char*)>& loader,
                                   GlDispatch dispatch);

}  // namespace polyglaze::gl
