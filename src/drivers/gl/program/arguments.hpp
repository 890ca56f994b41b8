#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "drivers/gl/memory.hpp"

// The arguments of a queued launch or draw.

namespace polyglaze::gl {

/// A buffer or a texture, with what `hal::Binding` adds for a native kernel.
struct BoundResource {
    Resource resource;
    std::uint64_t bytes = 0;
    Sampler sampler;
};

/// Where the bytes of a value lie in `Arguments::values`.
struct StoredValue {
    std::size_t offset = 0;
    std::size_t bytes = 0;
};

using StoredArgument = std::variant<BoundResource, StoredValue>;

/// A view of one command's arguments in a `Batch`.
struct Arguments {
    std::span<const StoredArgument> list;
    std::string_view values;

    /// Returns the bytes of an argument that is a value.
    std::string_view value(std::size_t index) const {
        const auto [offset, bytes] = std::get<StoredValue>(list[index]);
        return values.substr(offset, bytes);
    }
};

}  // namespace polyglaze::gl
