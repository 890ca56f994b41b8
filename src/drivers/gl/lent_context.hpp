#pragma once

#include "drivers/gl/context.hpp"

namespace polyglaze::gl {

/// The application's context, which must be current. Commands run at once on the calling thread.
/// It never calls glGetError, which would take the application's errors away.
ContextPtr borrow_current_context(const Loader& loader);

}  // namespace polyglaze::gl
