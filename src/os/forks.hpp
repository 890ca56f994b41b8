#pragma once

#include <cstdint>

// What a forked child may use. It has none of its parent's threads. Our own objects recover from
// that (see fork_guard.hpp), but a vendor's driver would wait for its threads forever.

namespace polyglaze::os {

/// How many forks lie between the process that loaded this library and this one. An object that was
/// made under a lower number is inherited from a parent.
std::uint32_t fork_generation() noexcept;

/// Call this before a vendor's driver is loaded. Children that are forked later can use none.
void forbid_drivers_after_fork() noexcept;

/// Whether this process was forked after `forbid_drivers_after_fork`. If so, it must not touch any
/// object of a vendor's driver, not even to free it.
bool are_drivers_forbidden() noexcept;

/// Raises `unsupported` in such a process.
void require_drivers_allowed();

}  // namespace polyglaze::os
