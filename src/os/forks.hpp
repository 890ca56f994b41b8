#pragma once

// A forked child has none of its parent's threads, so it would wait for them for ever, and the
// locks that they held stay locked.

namespace polyglaze::os {

/// Says that there are threads now, ours or a driver's.
void forbid_use_after_fork();

/// Whether this process was forked after that. If so, what drivers made must be left as it is.
bool is_forked_child() noexcept;

/// Raises `unsupported` in such a process.
void require_not_forked();

}  // namespace polyglaze::os
