// Mapping and unmapping. A buffer that was made with host memory is mapped at the runtime's copy on
// the host, so only stale bytes move. Any other object is read to the host, and written back when
// it is unmapped.

#include "memory/transfers.hpp"

namespace polyglaze::icd {
namespace {

/// What a mapping does with the contents.
runtime::Mode mode_of_mapping(const Memory& memory, cl_map_flags flags) {
    constexpr cl_map_flags keeping = CL_MAP_READ | CL_MAP_WRITE;
    require((flags & ~keeping) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE);
    if ((flags & CL_MAP_READ) != 0) {
        memory.require_readable_by_host();
    }
    if ((flags & ~CL_MAP_READ) != 0) {
        memory.require_writable_by_host();
    }
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION) {
        return runtime::Mode::overwrite;
    }
    return flags == CL_MAP_READ ? runtime::Mode::read : runtime::Mode::write;
}

bool is_mapped_in_place(const Memory& memory) {
    return memory.is_linear() && memory.traits().on_host != nullptr;
}

runtime::Range bytes_of(const Mapping& linear) {
    return runtime::Range{0, linear.box.region[0]}.shifted(linear.box.origin[0]);
}

std::size_t offset_of(const Memory& memory, const Box& box) {
    if (memory.is_linear()) {
        return box.origin[0];
    }
    const Rectangle& layout = *memory.traits().pixels_on_host;
    const auto [x, y, z] = box.origin;
    return x * memory.image()->element_bytes() + y * layout.row_pitch + z * layout.slice_pitch;
}

Command bring_to_host(const Request& request, cl_command_type type, Memory& memory,
                      const Mapping& mapping, runtime::Mode mode) {
    if (is_mapped_in_place(memory)) {
        return host_command(type, {{&memory, mode, bytes_of(mapping)}});
    }
    if (mode == runtime::Mode::overwrite) {
        return empty_command(request, type);
    }
    if (memory.is_linear()) {
        return read_bytes(request, type, memory, bytes_of(mapping), mapping.address);
    }
    return read_pixels(request, type, memory, mapping.box, *memory.traits().pixels_on_host,
                       mapping.address);
}

Command take_from_host(const Request& request, Memory& memory, const Mapping& mapping) {
    constexpr cl_command_type type = CL_COMMAND_UNMAP_MEM_OBJECT;
    // Earlier commands may still read the mapped bytes, so unmapping is an access even if they were
    // only read.
    const runtime::Mode mode = mapping.is_written ? runtime::Mode::overwrite : runtime::Mode::read;
    const Operand mapped{&memory, mode, memory.is_linear() ? bytes_of(mapping) : runtime::Range()};
    if (is_mapped_in_place(memory)) {
        return host_command(type, {mapped});
    }
    if (!mapping.is_written) {
        return empty_command(request, type, {mapped});
    }
    if (memory.is_linear()) {
        return write_bytes(request, type, memory, bytes_of(mapping), mapping.address);
    }
    return write_pixels(request, type, memory, mapping.box, *memory.traits().pixels_on_host,
                        mapping.address);
}

void* map(Request& request, cl_command_type type, Memory& memory, cl_bool blocking,
          cl_map_flags flags, const Box& box) {
    const runtime::Mode mode = mode_of_mapping(memory, flags);
    memory.require_usable_on(request.queue().device());
    std::byte* const on_host = memory.traits().on_host;
    std::byte* const first = on_host ? on_host : memory.mappings().shadow(memory.size());
    const Mapping mapping{first + offset_of(memory, box), mode != runtime::Mode::read, box};
    Command command = bring_to_host(request, type, memory, mapping, mode);
    command.operands.push_back(memory.shared_from_this());  // Keeps its shadow alive.
    request.submit(std::move(command), blocking);
    memory.mappings().add(mapping);
    return mapping.address;
}

void* map_buffer(Request& request, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                 std::size_t offset, std::size_t size) {
    Memory& buffer = request.buffer(handle);
    range_within(offset, size, buffer.size());
    return map(request, CL_COMMAND_MAP_BUFFER, buffer, blocking, flags, {{offset}, {size}});
}

void* map_image(Request& request, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                const std::size_t* origin, const std::size_t* region, std::size_t* row_pitch,
                std::size_t* slice_pitch) {
    Memory& image = request.image(handle);
    const ImageShape& shape = *image.image();
    Box box = shape.box(origin, region);
    require(row_pitch != nullptr && (slice_pitch != nullptr || !shape.has_slices()),
            CL_INVALID_VALUE);
    if (image.is_linear()) {
        box.origin[0] *= shape.element_bytes();
        box.region[0] *= shape.element_bytes();
    }
    const Rectangle& layout = *image.traits().pixels_on_host;
    *row_pitch = layout.row_pitch;
    if (slice_pitch != nullptr) {
        *slice_pitch = shape.slice_pitch_of(layout);
    }
    return map(request, CL_COMMAND_MAP_IMAGE, image, blocking, flags, box);
}

void unmap(Request& request, cl_mem handle, void* address) {
    Memory& memory = request.memory(handle);
    const Mapping mapping = memory.mappings().take(address);
    try {
        Command command = take_from_host(request, memory, mapping);
        command.operands.push_back(memory.shared_from_this());
        request.submit(std::move(command));
    } catch (...) {
        memory.mappings().add(mapping);
        throw;
    }
}

}  // namespace

void add_map_commands(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clEnqueueMapBuffer, map_buffer);
    POLYGLAZE_DISPATCH(clEnqueueMapImage, map_image);
    POLYGLAZE_DISPATCH(clEnqueueUnmapMemObject, unmap);
}

}  // namespace polyglaze::icd
