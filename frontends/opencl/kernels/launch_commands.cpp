// The commands that run a kernel, on a device or natively on the host.

#include "kernels/launch.hpp"
#include "queues/vendor_command.hpp"

namespace polyglaze::icd {
namespace {

void enqueue_range(Request& request, cl_kernel kernel, cl_uint dimensions,
                   const std::size_t* offset, const std::size_t* global, const std::size_t* local) {
    request.submit(launch_command(request, CL_COMMAND_NDRANGE_KERNEL, Kernel::of(kernel),
                                  {dimensions, offset, global, local}));
}

void enqueue_task(Request& request, cl_kernel kernel) {
    const std::size_t one = 1;
    request.submit(launch_command(request, CL_COMMAND_TASK, Kernel::of(kernel),
                                  {.global = &one, .local = &one}));
}

/// Where the address of a buffer goes in a native kernel's block of arguments.
struct AddressSlot {
    std::size_t position = 0;
    std::size_t offset_in_storage = 0;
};

void enqueue_native_kernel(Request& request, void(CL_CALLBACK* function)(void*), void* arguments,
                           std::size_t size, cl_uint count, const cl_mem* buffers,
                           const void** positions) {
    require(function != nullptr, CL_INVALID_VALUE);
    require_list(size, arguments);
    require_list(count, buffers);
    require_list(count, static_cast<const void*>(positions));
    Operands operands;
    std::vector<AddressSlot> slots;
    for (cl_uint index = 0; index < count; ++index) {
        Memory& buffer = request.buffer(buffers[index]);
        const std::size_t position = reinterpret_cast<std::uintptr_t>(positions[index]) -
                                     reinterpret_cast<std::uintptr_t>(arguments);
        range_within(position, sizeof(void*), size);
        const bool is_written = !buffer.has(CL_MEM_READ_ONLY);
        operands.push_back({&buffer, is_written ? runtime::Mode::write : runtime::Mode::read});
        slots.push_back({position, buffer.traits().range.begin});
    }
    const auto* const first = static_cast<const std::byte*>(arguments);
    auto call = [function, slots, copy = std::vector(first, first + size)](
                    const runtime::Resources& resources) mutable {
        for (std::size_t index = 0; index < slots.size(); ++index) {
            const auto [position, offset] = slots[index];
            const void* const address = resources.memory[index]->host_address() + offset;
            std::memcpy(&copy[position], static_cast<const void*>(&address), sizeof address);
        }
        function(copy.data());
    };
    request.submit(host_command(CL_COMMAND_NATIVE_KERNEL, operands, std::move(call)));
}

}  // namespace

void add_launch_commands(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clEnqueueNDRangeKernel, enqueue_range);
    POLYGLAZE_DISPATCH(clEnqueueTask, enqueue_task);
    POLYGLAZE_DISPATCH(clEnqueueNativeKernel, enqueue_native_kernel);
}

}  // namespace polyglaze::icd
