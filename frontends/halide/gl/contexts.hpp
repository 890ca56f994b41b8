#pragma once

#include "queue.hpp"

namespace polyglaze::halide {

/// Provides the application's context if one is current, or if the application's hook makes one
/// current. Otherwise it provides a context of our own, which needs no display and serves every
/// thread.
ContextProvider& gl_contexts(GlDispatch dispatch);

}  // namespace polyglaze::halide
