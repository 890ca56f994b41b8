#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "drivers/gl/context/context.hpp"

// Pinned host memory for fast transfers.

namespace polyglaze::gl {

/// Allocates pinned memory as GL buffers that stay mapped, and finds them by address. Safe from any
/// thread.
class Staging : public std::enable_shared_from_this<Staging> {
public:
    struct Location {
        GLuint buffer = 0;
        std::uint64_t offset = 0;
    };

    /// Gives ordinary memory if the context has no such buffers. So it does in the application's
    /// context, which could be destroyed at any time, and the mapping with it.
    std::unique_ptr<hal::Memory> allocate(const ContextPtr& context, std::uint64_t bytes);

    /// Returns the buffer and the offset of an address, if it lies in one of the buffers.
    std::optional<Location> find(const std::byte* address);

private:
    class Mapping;

    struct Extent {
        GLuint buffer = 0;
        std::uint64_t bytes = 0;
    };

    std::mutex mutex_;
    std::map<const std::byte*, Extent, std::greater<>> buffers_;
};

}  // namespace polyglaze::gl
