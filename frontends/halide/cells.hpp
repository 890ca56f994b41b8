#pragma once

#include "layout.hpp"

namespace polyglaze::halide {

/// An array in the host's memory. A cell holds one element, perhaps widened to 4 bytes.
struct Cells {
    std::byte* data = nullptr;
    std::size_t size = 1;
    halide_type_t::Code code = halide_type_t::unsigned_integer;
};

/// Whether the bytes are so many that they should go past the cache.
enum class Bulk { no, yes };

/// Widens or narrows each element if the cells differ in size.
void copy_cells(const Cells& to, const Cells& from, const compute::Rectangle& rectangle,
                Bulk bulk = Bulk::no);

/// A buffer's elements in the host's memory.
struct HostView {
    /// Raises an error if it has no such memory.
    static HostView of(const halide_buffer_t& buffer);

    Cells cells;
    Layout layout;
};

void copy(const HostView& to, const HostView& from);

}  // namespace polyglaze::halide
