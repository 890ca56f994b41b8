#pragma once

#include "queues/vendor_command.hpp"

// The commands that move data between a memory object and the host. Mapping uses them too.

namespace polyglaze::icd {

Command read_bytes(const Request& request, cl_command_type type, Memory& buffer,
                   const runtime::Range& range, void* to);
Command write_bytes(const Request& request, cl_command_type type, Memory& buffer,
                    const runtime::Range& range, const void* from);

/// The pointer is to the box's first pixel, and `layout` gives the pitches.
Command read_pixels(const Request& request, cl_command_type type, Memory& image, const Box& box,
                    const Rectangle& layout, void* to);
Command write_pixels(const Request& request, cl_command_type type, Memory& image, const Box& box,
                     const Rectangle& layout, const void* from);

/// The operand of a command that writes every pixel of the box.
Operand written_pixels(Memory& image, const Box& box);

}  // namespace polyglaze::icd
