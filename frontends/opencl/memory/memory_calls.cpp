// Making buffers, and the queries about any memory object.

#include "dispatch/entry.hpp"
#include "memory/memory.hpp"
#include "memory/memory_flags.hpp"
#include "runtime/memory/pinned_block.hpp"

namespace polyglaze::icd {
namespace {

/// Kernels load whole vectors, which faults at an address that is aligned for less than the
/// largest.
bool can_be_used_in_place(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % sizeof(cl_float16) == 0;
}

void provide_host_memory(MemoryTraits& buffer) {
    if ((buffer.flags & CL_MEM_ALLOC_HOST_PTR) != 0) {
        runtime::Device& best = *buffer.context->scheduled_device().members().front();
        const auto pinned = runtime::PinnedBlock::allocate(best, buffer.range.size());
        buffer.on_host = pinned->data();
        buffer.host_memory_owner = pinned;
    } else {
        const std::shared_ptr<hal::Memory> ordinary = hal::allocate_on_heap(buffer.range.size());
        buffer.on_host = ordinary->host_address();
        buffer.host_memory_owner = ordinary;
    }
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host_pointer) {
    MemoryTraits buffer{Context::of(context).shared_from_this(), flags};
    require_consistent(flags, host_pointer);
    buffer.device_errors = DeviceErrors(*buffer.context, [&](const Device& device) {
        const bool fits = size > 0 && size <= device.limits().max_allocation;
        return fits ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE;
    });
    buffer.range = {0, size};
    if ((flags & host_pointer_flags) == 0) {
        buffer.storage = std::make_shared<runtime::Buffer>(size);
        return Memory::create(std::move(buffer));
    }
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
        buffer.on_host = static_cast<std::byte*>(host_pointer);
    } else {
        provide_host_memory(buffer);
    }
    if ((flags & CL_MEM_COPY_HOST_PTR) != 0) {
        std::memcpy(buffer.on_host, host_pointer, size);
    }
    buffer.storage = runtime::Buffer::wrap_host({buffer.on_host, size}, host_pointer != nullptr,
                                                can_be_used_in_place(buffer.on_host));
    return Memory::create(std::move(buffer));
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* details) {
    Memory& parent = Memory::of(handle);
    const MemoryTraits& whole = parent.traits();
    require(!whole.parent && !whole.image, CL_INVALID_MEM_OBJECT);
    MemoryTraits part{whole.context, inherit_flags(flags, whole.flags)};
    require(type == CL_BUFFER_CREATE_TYPE_REGION && details != nullptr, CL_INVALID_VALUE);
    const auto& region = *static_cast<const cl_buffer_region*>(details);
    require(region.size > 0, CL_INVALID_BUFFER_SIZE);
    part.range = range_within(region.origin, region.size, parent.size());
    part.device_errors = DeviceErrors(*whole.context, [&](const Device& device) {
        const bool is_aligned = region.origin % device.limits().alignment == 0;
        return is_aligned ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET;
    });
    part.parent = parent.shared_from_this();
    part.storage = whole.storage;
    part.on_host = whole.on_host ? whole.on_host + region.origin : nullptr;
    return Memory::create(std::move(part));
}

InfoValue memory_info(cl_mem handle, cl_mem_info what) {
    Memory& memory = Memory::of(handle);
    const MemoryTraits& traits = memory.traits();
    switch (what) {
        case CL_MEM_TYPE:
            return InfoValue::of<cl_mem_object_type>(traits.image ? traits.image->kind()
                                                                  : CL_MEM_OBJECT_BUFFER);
        case CL_MEM_FLAGS: return InfoValue::of<cl_mem_flags>(traits.flags);
        case CL_MEM_SIZE: return InfoValue::of<std::size_t>(memory.size());
        case CL_MEM_HOST_PTR:
            return InfoValue::of<void*>(memory.has(CL_MEM_USE_HOST_PTR) ? traits.on_host : nullptr);
        case CL_MEM_MAP_COUNT: return InfoValue::of<cl_uint>(memory.mappings().count());
        case CL_MEM_REFERENCE_COUNT: return InfoValue::of<cl_uint>(memory.references());
        case CL_MEM_CONTEXT: return InfoValue::of<cl_context>(traits.context->handle());
        case CL_MEM_ASSOCIATED_MEMOBJECT:
            return InfoValue::of<cl_mem>(traits.parent ? traits.parent->handle() : nullptr);
        case CL_MEM_OFFSET:
            return InfoValue::of<std::size_t>(traits.image ? 0 : traits.range.begin);
        default: fail_with(CL_INVALID_VALUE);
    }
}

void set_destructor_callback(cl_mem handle, void(CL_CALLBACK* callback)(cl_mem, void*),
                             void* user_data) {
    Memory& memory = Memory::of(handle);
    require(callback != nullptr, CL_INVALID_VALUE);
    memory.when_deleted([=](cl_mem deleted) { callback(deleted, user_data); });
}

}  // namespace

void add_memory_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateBuffer, create_buffer);
    POLYGLAZE_DISPATCH(clCreateSubBuffer, create_sub_buffer);
    POLYGLAZE_DISPATCH(clRetainMemObject, Memory::retain);
    POLYGLAZE_DISPATCH(clReleaseMemObject, Memory::release);
    POLYGLAZE_DISPATCH(clGetMemObjectInfo, memory_info);
    POLYGLAZE_DISPATCH(clSetMemObjectDestructorCallback, set_destructor_callback);
}

}  // namespace polyglaze::icd
