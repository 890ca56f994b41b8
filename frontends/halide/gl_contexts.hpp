#pragma once

#include "place.hpp"

namespace polyglaze::halide {

/// They work in the application's context if one is current, or if its hook makes one so. Otherwise
/// they work in one of our own, which needs no display and serves every thread.
Contexts& gl_contexts(GlDispatch dispatch);

}  // namespace polyglaze::halide
