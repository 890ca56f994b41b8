#pragma once

#include "buffers/element_layout.hpp"
#include "queue.hpp"

namespace polyglaze::halide {

/// How a buffer's elements lie in device memory. A texture counts as its samples, tightly packed.
struct Arrangement {
    runtime::Allocation::Shape shape;
    std::size_t stored_size = 0;
    ElementLayout layout;
};

/// An object of the application's that a module has wrapped.
struct Wrapped {
    std::unique_ptr<hal::Memory> memory;
    Arrangement arrangement;
    bool is_render_target = false;
};

/// How one of Halide's device interfaces stores buffers: in OpenCL buffers or images, or in GL
/// buffers or textures. Both functions raise an error for a buffer that cannot be stored in that
/// way.
struct MemoryLayout {
    Arrangement (*arrange)(const halide_buffer_t& buffer, const hal::Description& device);
    Wrapped (*wrap)(Queue& queue, const halide_buffer_t& buffer, std::uint64_t handle);
    bool is_texture = false;
};

/// Arranges a buffer with the strides that it has on the host, gaps included, since kernels index
/// it by those.
Arrangement mirror_host(const halide_buffer_t& buffer, std::size_t stored_size);

/// A block of device memory, which a buffer shares with its crops and slices.
class Storage {
public:
    /// Takes the memory from the pool of the owner's device.
    Storage(QueuePtr owner, const Arrangement& arrangement);
    Storage(QueuePtr owner, Wrapped wrapped);
    ~Storage();

    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    const QueuePtr& owner() const { return owner_; }
    hal::Memory& memory() const { return lease_->memory(); }
    const runtime::Allocation::Shape& shape() const { return shape_; }
    std::size_t stored_size() const { return stored_size_; }
    bool is_render_target() const { return is_render_target_; }

    /// The queue that is to work on this memory: `current` if it can access it, or else the owner.
    QueuePtr queue_for(const QueuePtr& current);

    /// Call this after queueing a copy into the memory. With Halide's own modules a copy has ended
    /// when its call returns. So this waits for the copy now if another queue may be using the
    /// memory, and otherwise the wait comes before another queue first does.
    void note_copy(Queue& queue);

    /// Returns the API's handle, which the application may keep and use on any queue.
    std::uintptr_t expose_handle();

    /// Passes the ownership of the API's object to the application.
    void disown();

private:
    void share();

    QueuePtr owner_;
    runtime::Allocation::Shape shape_;
    std::size_t stored_size_;
    bool is_render_target_ = false;
    std::mutex mutex_;
    bool is_shared_ = false;  // Others than the owner may use it, so it never returns to the pool.
    hal::FencePtr
        ready_;  // Until it is shared: the end of earlier work on the block, or of a copy.
    std::atomic<bool> is_disowned_ = false;
    runtime::MemoryPool::Lease lease_;
};

using StoragePtr = std::shared_ptr<Storage>;

/// A buffer's elements on a device.
struct DeviceView {
    static DeviceView allocate(const QueuePtr& queue, const Arrangement& arrangement);

    /// The view that `buffer.device` stands for. Raises an error unless one of our modules set that
    /// field, and the buffer's present shape still fits the memory.
    static DeviceView of(const halide_buffer_t& buffer);

    StoragePtr storage;
    ElementLayout layout;
    bool owns_gaps = false;  ///< Whether nothing else lies between its elements.
};

/// Makes `buffer.device` stand for the view. For a GL object, the field's low 32 bits are its name.
void attach(halide_buffer_t& buffer, const halide_device_interface_t& device_interface,
            DeviceView view);

/// Undoes `attach`, and zeroes the buffer's two device fields. Returns null if the buffer had no
/// memory of ours.
StoragePtr detach(halide_buffer_t& buffer);

}  // namespace polyglaze::halide
