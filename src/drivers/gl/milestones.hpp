#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <type_traits>

#include "drivers/gl/api.hpp"

namespace polyglaze::gl {

/// Points in a context's stream of numbered commands, which can be waited for without draining the
/// stream. In a context with no sync objects, every wait drains it.
class Milestones {
public:
    explicit Milestones(const Api& gl) : gl_(gl) {}

    /// Makes sure of one after the command with this number, which must be the latest.
    void set(std::uint64_t serial);

    /// Waits a little for the oldest, on the way to `wanted`, and gives its number if it is passed.
    std::optional<std::uint64_t> approach(std::uint64_t wanted, std::uint64_t latest);

private:
    using Sync = std::unique_ptr<std::remove_pointer_t<GLsync>, PFNGLDELETESYNCPROC>;

    struct Milestone {
        std::uint64_t serial;
        Sync sync;
    };

    const Api& gl_;
    std::deque<Milestone> pending_;
    std::uint64_t newest_ = 0;
};

}  // namespace polyglaze::gl
