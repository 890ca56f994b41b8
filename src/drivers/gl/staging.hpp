#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "drivers/gl/context.hpp"

namespace polyglaze::gl {

/// Pinned memory, as buffers that stay mapped. Safe from any thread.
class Staging : public std::enable_shared_from_this<Staging> {
public:
    struct Place {
        GLuint buffer = 0;
        std::uint64_t offset = 0;
    };

    /// Gives ordinary memory in a context that has no such buffers, or that is not ours: the
    /// application could destroy it, and the mapping with it, at any time.
    std::unique_ptr<hal::Memory> allocate(const ContextPtr& context, std::uint64_t bytes);

    /// Where an address lies, if it is in one of the buffers.
    std::optional<Place> find(const std::byte* address);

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
