#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "drivers/gl/api.hpp"

// Waiting for part of a context's work.

namespace polyglaze::gl {

/// Sync objects in a context's stream of numbered commands. They let us wait for an earlier command
/// without waiting for the later ones. In a context that has none, every wait is a `glFinish`.
class SyncPoints {
public:
    explicit SyncPoints(const Api& gl) : gl_(gl) { pending_.reserve(64); }

    /// Puts a sync object behind the latest command, which has this number, unless it has one.
    void insert(std::uint64_t serial);

    /// Takes one short step in waiting for the command `wanted`: it waits briefly for the oldest
    /// sync object. If that one has signaled, it returns the number of the command before it.
    /// Raises `device_failed` if the wait fails.
    std::optional<std::uint64_t> poll(std::uint64_t wanted, std::uint64_t latest);

private:
    using Sync = std::unique_ptr<std::remove_pointer_t<GLsync>, PFNGLDELETESYNCPROC>;

    struct SyncPoint {
        std::uint64_t serial;
        Sync sync;
    };

    const Api& gl_;
    std::vector<SyncPoint> pending_;  // Oldest first. A deque would allocate as it advances.
    std::uint64_t newest_ = 0;
};

}  // namespace polyglaze::gl
