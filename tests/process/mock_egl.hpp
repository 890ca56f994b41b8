#pragma once

#include <string_view>

#include "drivers/gl/api.hpp"  // Before the older GL header that the loader includes.

// An EGL vendor library that wraps Mesa's. mock_egl.cpp lists the ways in which it misbehaves.

namespace polyglaze::test::mock {

/// Returns the mock's function for a GL function that Mesa has at `real`, or else `real`.
void* wrap_gl_function(std::string_view name, void* real);

/// Starts the record of a new context, which this thread is about to use. Returns false if making
/// the context must fail.
bool begin_context(bool is_faulty, bool reports_resets);

}  // namespace polyglaze::test::mock
