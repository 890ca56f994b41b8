#pragma once

// Detects use after a fork. A forked child has none of its parent's threads, so it would wait for
// them forever, and the locks that they held stay locked.

namespace polyglaze::os {

/// Call this before threads start, ours or a driver's. Children that are forked later cannot use
/// Polyglaze.
void forbid_use_after_fork();

/// Whether this process was forked after `forbid_use_after_fork`. If so, it must not touch any
/// object of a driver, not even to free it.
bool is_forked_child() noexcept;

/// Raises `unsupported` in such a process.
void require_not_forked();

}  // namespace polyglaze::os
