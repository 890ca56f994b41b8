#pragma once

namespace polyglaze::os {

/// Runs `action` when this process exits, before any library's globals are destroyed. There is only
/// one action: a later call replaces it. It may run more than once, but in a forked child only if
/// that has called this itself.
void before_exit(void (*action)() noexcept);

}  // namespace polyglaze::os
