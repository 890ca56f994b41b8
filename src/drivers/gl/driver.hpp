#pragma once

#include <functional>

#include "drivers/registry.hpp"
#include "polyglaze/native.hpp"

// The GL driver's entry in the registry, and what the public API needs of it. This header includes
// none of GL's.

namespace polyglaze::gl {

drivers::Driver driver();

/// For `drivers::adopt`: the context that is current on the calling thread. The result is one
/// device.
struct ExternalContext {
    std::function<void*(const char*)> loader;  ///< Finds a GL function by its name.
    GlDispatch dispatch = GlDispatch::automatic;
};

}  // namespace polyglaze::gl
