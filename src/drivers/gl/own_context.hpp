#pragma once

#include "drivers/gl/context.hpp"
#include "drivers/gl/egl.hpp"

namespace polyglaze::gl {

/// A context of ours on a thread of its own, which any thread may give commands to.
/// After a GL error nothing in it can be trusted, so it then counts as lost.
ContextPtr start_own_context(const ContextRecipe& recipe);

}  // namespace polyglaze::gl
