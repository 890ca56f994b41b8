#pragma once

#include "base/private_api.hpp"

// A forked child has none of its parent's threads, so it would wait for them for ever, and the
// locks that they held stay locked.

namespace polyglaze::os {

/// Says that there are threads now, ours or a driver's.
void exclude_forked_children();

/// Whether this process was forked after that. If so, what drivers made must be left as it is.
POLYGLAZE_PRIVATE bool is_excluded_child() noexcept;

/// Raises `unsupported` in such a process.
POLYGLAZE_PRIVATE void refuse_excluded_child();

}  // namespace polyglaze::os
