#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// How much of the machine this process may use.

namespace polyglaze::os {

/// The bytes of memory that this process may use: the smallest of the machine's memory, the
/// process's resource limits, and the limits of its container.
std::uint64_t usable_memory();

/// The same, less what already counts against the resource limits and the container's. The
/// container's limits are read only once.
std::uint64_t available_memory();

/// The same for a system whose /proc and /sys are in `root`.
std::uint64_t available_memory_under(const std::filesystem::path& root);

/// The processors that the process's affinity allows now. At least 1.
unsigned cores_in_affinity() noexcept;

/// Gives the calling thread the process's affinity, in place of that of the thread that started it.
void adopt_process_affinity() noexcept;

/// The processors that the CPU quota of the process's container pays for, rounded up, if there is a
/// quota. `root` is where to find /proc and /sys.
std::optional<unsigned> cores_in_quota(const std::filesystem::path& root = "/");

}  // namespace polyglaze::os
