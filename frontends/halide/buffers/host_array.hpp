#pragma once

#include "buffers/element_layout.hpp"

namespace polyglaze::halide {

/// An array in the host's memory. Each entry has `size` bytes and holds one element, which may have
/// been widened to 4 bytes.
struct HostArray {
    std::byte* data = nullptr;
    std::size_t size = 1;
    halide_type_t::Code code = halide_type_t::unsigned_integer;
};

/// Whether a copy is so large that it should bypass the CPU's cache.
enum class Bulk { no, yes };

/// Copies a rectangle. Widens or narrows each element if the arrays' entries differ in size.
void copy_elements(const HostArray& to, const HostArray& from, const compute::Rectangle& rectangle,
                   Bulk bulk = Bulk::no);

/// A buffer's elements in the host's memory.
struct HostView {
    /// Raises an error if the buffer has no memory on the host.
    static HostView of(const halide_buffer_t& buffer);

    HostArray array;
    ElementLayout layout;
};

void copy(const HostView& to, const HostView& from);

}  // namespace polyglaze::halide
