#pragma once

#include <cstdint>

// What the mock of libcuda offers to tests, besides the driver's functions and `mock_faults`.

/// Gives one of these numbers:
/// - of live objects: "contexts", "allocations", "pinned", "streams", "events",
///   "modules", "graphs", "executables" and "user objects";
/// - of work that is queued and has not run: "pending";
/// - of calls so far: "launches", "graph launches", "uploads", "downloads", "copies" within a
///   device, "peer copies", and "waits", which are the calls that block the host.
extern "C" [[gnu::visibility("default")]] std::int64_t mock_cuda_count(const char* name);

/// While this is not 0, polling runs no work. Only a wait does.
extern "C" [[gnu::visibility("default")]] void mock_cuda_hold(int is_held);
