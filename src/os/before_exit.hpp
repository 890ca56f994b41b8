#pragma once

namespace polyglaze::os {

/// Has `action` run when this process exits, before any library's globals are destroyed. There is
/// one such action. It may run more than once, but never in a forked child, which lacks our
/// threads.
void before_exit(void (*action)() noexcept);

}  // namespace polyglaze::os
