#include "memory/memory.hpp"

#include <ranges>

#include "queues/command_state.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {

DeviceErrors::DeviceErrors(const Context& context,
                           const std::function<cl_int(const Device&)>& check) {
    for (const Device* device : context.queue_devices()) {
        if (const cl_int status = check(*device); status != CL_SUCCESS) {
            errors_.emplace_back(device, status);
        }
    }
    if (errors_.size() == context.queue_devices().size()) {
        fail_with(errors_.front().second);
    }
}

cl_int DeviceErrors::on(const Device& device) const {
    for (const auto& [failing, status] : errors_) {
        if (failing == &device) {
            return status;
        }
    }
    return CL_SUCCESS;
}

Memory::Memory(MemoryTraits traits) : traits_(std::move(traits)) {
    if (traits_.parent) {
        window_ = opencl::Window{traits_.range.begin, size()};
        if (traits_.image) {
            window_->image = traits_.image->for_driver();
        }
    }
}

cl_mem Memory::create(MemoryTraits traits) {
    const MemoryPtr memory(new Memory(std::move(traits)), delete_when_idle);
    Registry<Memory>::instance().add(memory);
    return memory->retain_handle();
}

/// The deleter of a memory object. Work in flight keeps the storage alive by itself, but not the
/// host memory that the storage wraps. So the deletion is left to a worker thread if there is such
/// work: waiting here would make a release block.
void Memory::delete_when_idle(Memory* unreferenced) noexcept {
    const MemoryPtr memory(unreferenced);
    Registry<Memory>::instance().remove(memory->handle());
    const bool must_wait_for_work = memory->traits_.on_host != nullptr ||
                                    memory->mappings_.has_shadow() || !memory->callbacks_.empty();
    if (!must_wait_for_work) {
        return;
    }
    const runtime::Event idle = runtime::scheduler().end_of_work_on(memory->traits_.storage);
    if (idle.has_ended()) {
        memory->finish_deletion();
    } else {
        call_when_ended(memory->traits_.context.get(), idle,
                        [memory] { memory->finish_deletion(); });
    }
}

void Memory::finish_deletion() {
    if (!traits_.parent) {
        traits_.storage->clear();  // A callback may free the memory that a vendor's buffer uses.
    }
    for (const Callback& callback : std::views::reverse(callbacks_)) {
        callback(handle());
    }
}

runtime::Access Memory::access(runtime::Mode mode, const runtime::Range& range) const {
    const runtime::Range own = range.intersection({0, size()});
    return {traits_.storage, mode, own.shifted(traits_.range.begin), !is_linear()};
}

void Memory::require_usable_on(const Device& device) const {
    const cl_int status = traits_.device_errors.on(device);
    // CL_INVALID_BUFFER_SIZE is an error of clCreateBuffer only.
    require(status != CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    require_success(status);
    if (traits_.parent) {
        traits_.parent->require_usable_on(device);
    }
}

void Memory::require_readable_by_host() const {
    require(!has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS), CL_INVALID_OPERATION);
}

void Memory::require_writable_by_host() const {
    require(!has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS), CL_INVALID_OPERATION);
}

void Memory::when_deleted(Callback callback) {
    const std::scoped_lock lock(mutex_);
    callbacks_.push_back(std::move(callback));
}

}  // namespace polyglaze::icd
