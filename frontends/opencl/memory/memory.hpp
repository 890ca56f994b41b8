#pragma once

#include "devices/context.hpp"
#include "drivers/opencl/memory.hpp"
#include "memory/image_shape.hpp"
#include "memory/mappings.hpp"
#include "runtime/memory/buffer.hpp"

namespace polyglaze::icd {

class Memory;
using MemoryPtr = std::shared_ptr<Memory>;

/// The devices that cannot use a memory object, each with the error that it gives.
class DeviceErrors {
public:
    DeviceErrors() = default;

    /// `check` returns a device's error, or `CL_SUCCESS`. Raises the first error if no device of
    /// the context can use the object.
    DeviceErrors(const Context& context, const std::function<cl_int(const Device&)>& check);

    cl_int on(const Device& device) const;

private:
    std::vector<std::pair<const Device*, cl_int>> errors_;
};

/// The properties of a memory object that are fixed when it is made.
struct MemoryTraits {
    ContextPtr context;
    cl_mem_flags flags = 0;
    DeviceErrors device_errors;
    MemoryPtr parent;  ///< Of a sub-buffer, or of an image in a buffer.
    runtime::BufferPtr storage;
    runtime::Range range;  ///< The object's bytes in `storage`.
    std::optional<ImageShape> image;

    /// Where the object is mapped, or null if it has no host memory yet. For linear memory, this is
    /// the storage's copy on the host.
    std::byte* on_host = nullptr;
    std::shared_ptr<const void> host_memory_owner;
    std::optional<Rectangle> pixels_on_host;
};

/// A buffer, a sub-buffer or an image: a view of one of the runtime's buffers.
class Memory : public RefCounted<Memory, cl_mem, CL_INVALID_MEM_OBJECT> {
public:
    using Callback = std::function<void(cl_mem)>;

    static cl_mem create(MemoryTraits traits);

    const MemoryTraits& traits() const { return traits_; }
    const ContextPtr& context() const { return traits_.context; }
    const std::optional<ImageShape>& image() const { return traits_.image; }
    std::size_t size() const { return traits_.range.size(); }
    bool has(cl_mem_flags any_of) const { return (traits_.flags & any_of) != 0; }

    /// Whether devices hold the object in a buffer. That includes a 1D image that was made from a
    /// buffer.
    bool is_linear() const { return !traits_.image || traits_.parent; }

    /// An access for the scheduler. `range` counts from this object's first byte.
    runtime::Access access(runtime::Mode mode, const runtime::Range& range = {}) const;

    /// For a sub-buffer or an image in a buffer: the part of the storage that a vendor's driver
    /// must be given.
    const std::optional<opencl::Window>& window() const { return window_; }

    void require_usable_on(const Device& device) const;

    /// These raise `CL_INVALID_OPERATION` if the object's flags forbid the access.
    void require_readable_by_host() const;
    void require_writable_by_host() const;

    Mappings& mappings() { return mappings_; }

    /// Adds a destructor callback. Callbacks run in reverse order, once no work uses the object.
    void when_deleted(Callback callback);

private:
    explicit Memory(MemoryTraits traits);

    static void delete_when_idle(Memory* unreferenced) noexcept;
    void finish_deletion();

    MemoryTraits traits_;
    std::optional<opencl::Window> window_;
    Mappings mappings_;
    std::mutex mutex_;
    std::vector<Callback> callbacks_;
};

}  // namespace polyglaze::icd
