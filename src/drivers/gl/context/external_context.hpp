#pragma once

#include "drivers/gl/context/context.hpp"

// GL contexts that belong to the application.

namespace polyglaze::gl {

/// Works in the context that is current on this thread. Commands run at once on the calling thread.
/// It never calls `glGetError`, which would take the application's errors away.
ContextPtr use_current_context(const Loader& loader);

}  // namespace polyglaze::gl
