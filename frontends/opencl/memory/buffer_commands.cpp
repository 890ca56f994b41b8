// The commands that read, write, copy, fill and migrate buffers.

#include <bit>

#include "memory/transfers.hpp"

namespace polyglaze::icd {
namespace {

using runtime::Mode;
using Size = std::size_t;

void enqueue_read(Request& request, cl_mem handle, cl_bool blocking, Size offset, Size size,
                  void* to) {
    Memory& buffer = request.buffer(handle);
    require(to != nullptr, CL_INVALID_VALUE);
    const runtime::Range range = range_within(offset, size, buffer.size());
    buffer.require_readable_by_host();
    request.submit(read_bytes(request, CL_COMMAND_READ_BUFFER, buffer, range, to), blocking);
}

void enqueue_write(Request& request, cl_mem handle, cl_bool blocking, Size offset, Size size,
                   const void* from) {
    Memory& buffer = request.buffer(handle);
    require(from != nullptr, CL_INVALID_VALUE);
    const runtime::Range range = range_within(offset, size, buffer.size());
    buffer.require_writable_by_host();
    request.submit(write_bytes(request, CL_COMMAND_WRITE_BUFFER, buffer, range, from), blocking);
}

Rectangle rectangle_at(const Size* origin, const Size* region, Size row_pitch, Size slice_pitch) {
    const Rectangle rectangle(triple_at(origin), triple_at(region), row_pitch, slice_pitch);
    require(rectangle.slice_pitch % rectangle.row_pitch == 0, CL_INVALID_VALUE);
    return rectangle;
}

/// A write that leaves no gaps does not need the old contents.
Operand operand_for(Memory& buffer, const Rectangle& rectangle, Mode mode) {
    require(rectangle.span.end <= buffer.size(), CL_INVALID_VALUE);
    const bool overwrites = mode == Mode::write && rectangle.is_contiguous();
    return {&buffer, overwrites ? Mode::overwrite : mode, rectangle.span};
}

/// Reading and writing take the same parameters, so this serves both.
template <cl_command_type type, auto function, class Host>
void enqueue_rectangle(Request& request, cl_mem handle, cl_bool blocking, const Size* origin,
                       const Size* host_origin, const Size* region, Size row_pitch,
                       Size slice_pitch, Size host_row_pitch, Size host_slice_pitch,
                       Host* pointer) {
    constexpr bool writes = std::is_const_v<Host>;
    Memory& buffer = request.buffer(handle);
    require(pointer != nullptr, CL_INVALID_VALUE);
    const Rectangle own = rectangle_at(origin, region, row_pitch, slice_pitch);
    const Rectangle host = rectangle_at(host_origin, region, host_row_pitch, host_slice_pitch);
    const Operand operand = operand_for(buffer, own, writes ? Mode::write : Mode::read);
    if constexpr (writes) {
        buffer.require_writable_by_host();
    } else {
        buffer.require_readable_by_host();
    }
    const auto transfer = [=](const VendorCall& vendor) {
        return vendor.enqueue(function, vendor.memory[0], CL_FALSE, own.origin.data(),
                              host.origin.data(), own.region.data(), own.row_pitch, own.slice_pitch,
                              host.row_pitch, host.slice_pitch, pointer);
    };
    request.submit(vendor_command(request, type, {operand}, transfer), blocking);
}

void require_no_overlap(const Memory& source, const Rectangle& from, const Memory& target,
                        const Rectangle& to) {
    const MemoryTraits& one = source.traits();
    const MemoryTraits& other = target.traits();
    require(one.storage != other.storage || !overlap(from, one.range.begin, to, other.range.begin),
            CL_MEM_COPY_OVERLAP);
}

void enqueue_copy(Request& request, cl_mem source_handle, cl_mem target_handle, Size source_offset,
                  Size target_offset, Size size) {
    Memory& source = request.buffer(source_handle);
    Memory& target = request.buffer(target_handle);
    const Rectangle from({source_offset}, {size, 1, 1}, 0, 0);
    const Rectangle to({target_offset}, {size, 1, 1}, 0, 0);
    const Operands operands{operand_for(source, from, Mode::read),
                            operand_for(target, to, Mode::write)};
    require_no_overlap(source, from, target, to);
    const auto copy = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueCopyBuffer, vendor.memory[0],
                              vendor.memory[1], source_offset, target_offset, size);
    };
    request.submit(vendor_command(request, CL_COMMAND_COPY_BUFFER, operands, copy));
}

void enqueue_copy_rectangle(Request& request, cl_mem source_handle, cl_mem target_handle,
                            const Size* source_origin, const Size* target_origin,
                            const Size* region, Size source_row_pitch, Size source_slice_pitch,
                            Size target_row_pitch, Size target_slice_pitch) {
    Memory& source = request.buffer(source_handle);
    Memory& target = request.buffer(target_handle);
    const Rectangle from =
        rectangle_at(source_origin, region, source_row_pitch, source_slice_pitch);
    const Rectangle to = rectangle_at(target_origin, region, target_row_pitch, target_slice_pitch);
    const Operands operands{operand_for(source, from, Mode::read),
                            operand_for(target, to, Mode::write)};
    const bool share_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
    require(&source != &target || share_a_pitch, CL_INVALID_VALUE);
    require_no_overlap(source, from, target, to);
    const auto copy = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueCopyBufferRect, vendor.memory[0],
                              vendor.memory[1], from.origin.data(), to.origin.data(),
                              from.region.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                              to.slice_pitch);
    };
    request.submit(vendor_command(request, CL_COMMAND_COPY_BUFFER_RECT, operands, copy));
}

void enqueue_fill(Request& request, cl_mem handle, const void* pattern, Size pattern_size,
                  Size offset, Size size) {
    Memory& buffer = request.buffer(handle);
    cl_long16 kept{};  // The largest type, and so the longest pattern.
    require(pattern != nullptr && std::has_single_bit(pattern_size) && pattern_size <= sizeof kept,
            CL_INVALID_VALUE);
    require(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE);
    if (size == 0 && offset <= buffer.size()) {
        request.submit(empty_command(request, CL_COMMAND_FILL_BUFFER));
        return;
    }
    const Operand filled{&buffer, Mode::overwrite, range_within(offset, size, buffer.size())};
    std::memcpy(&kept, pattern, pattern_size);
    const auto fill = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueFillBuffer, vendor.memory[0], &kept,
                              pattern_size, offset, size);
    };
    request.submit(vendor_command(request, CL_COMMAND_FILL_BUFFER, {filled}, fill));
}

void enqueue_migration(Request& request, cl_uint count, const cl_mem* handles,
                       cl_mem_migration_flags flags) {
    constexpr cl_bitfield known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(count > 0 && handles != nullptr && (flags & ~known) == 0, CL_INVALID_VALUE);
    const bool keeps_contents = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0;
    Operands operands;
    for (cl_mem handle : std::span(handles, count)) {
        operands.push_back(
            {&request.memory(handle), keeps_contents ? Mode::read : Mode::overwrite});
    }
    constexpr cl_command_type type = CL_COMMAND_MIGRATE_MEM_OBJECTS;
    const bool goes_to_host = (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0;
    request.submit(goes_to_host ? host_command(type, operands)
                                : empty_command(request, type, operands));
}

constexpr auto enqueue_read_rectangle =
    enqueue_rectangle<CL_COMMAND_READ_BUFFER_RECT, &cl_icd_dispatch::clEnqueueReadBufferRect, void>;
constexpr auto enqueue_write_rectangle =
    enqueue_rectangle<CL_COMMAND_WRITE_BUFFER_RECT, &cl_icd_dispatch::clEnqueueWriteBufferRect,
                      const void>;

}  // namespace

void add_buffer_commands(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clEnqueueReadBuffer, enqueue_read);
    POLYGLAZE_DISPATCH(clEnqueueWriteBuffer, enqueue_write);
    POLYGLAZE_DISPATCH(clEnqueueReadBufferRect, enqueue_read_rectangle);
    POLYGLAZE_DISPATCH(clEnqueueWriteBufferRect, enqueue_write_rectangle);
    POLYGLAZE_DISPATCH(clEnqueueCopyBuffer, enqueue_copy);
    POLYGLAZE_DISPATCH(clEnqueueCopyBufferRect, enqueue_copy_rectangle);
    POLYGLAZE_DISPATCH(clEnqueueFillBuffer, enqueue_fill);
    POLYGLAZE_DISPATCH(clEnqueueMigrateMemObjects, enqueue_migration);
}

}  // namespace polyglaze::icd
