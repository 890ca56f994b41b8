#pragma once

#include "drivers/gl/context/context.hpp"
#include "drivers/gl/egl.hpp"

// GL contexts that Polyglaze makes itself.

namespace polyglaze::gl {

/// Makes a context on a thread of its own. Any thread may give it commands. After a GL error
/// nothing in the context can be trusted, so it then counts as lost.
ContextPtr start_own_context(const ContextRecipe& recipe);

}  // namespace polyglaze::gl
