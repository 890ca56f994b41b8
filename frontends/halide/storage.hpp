#pragma once

#include "layout.hpp"
#include "place.hpp"

namespace polyglaze::halide {

/// How a buffer's elements lie in device memory. A texture counts as its samples, tightly packed.
struct Arrangement {
    runtime::Allocation::Shape shape;
    std::size_t cell_size = 0;
    Layout layout;
};

/// The application's object, as a module has taken it.
struct Wrapped {
    std::unique_ptr<hal::Memory> memory;
    Arrangement arrangement;
    bool is_render_target = false;
};

/// What one device interface makes of buffers. Both functions raise the reason why it cannot.
struct Form {
    Arrangement (*arrange)(const halide_buffer_t& buffer, const hal::Description& device);
    Wrapped (*wrap)(Place& place, const halide_buffer_t& buffer, std::uint64_t handle);
    bool is_texture = false;
};

/// With the host's strides, gaps included, as kernels index buffers.
Arrangement mirror_host(const halide_buffer_t& buffer, std::size_t cell_size);

/// A block of device memory, which a buffer shares with its crops and slices.
class Storage {
public:
    /// From the place's pool.
    Storage(PlacePtr home, const Arrangement& arrangement);
    Storage(PlacePtr home, Wrapped wrapped);
    ~Storage();

    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    const PlacePtr& home() const { return home_; }
    hal::Memory& memory() const { return lease_->memory(); }
    const runtime::Allocation::Shape& shape() const { return shape_; }
    std::size_t cell_size() const { return cell_size_; }
    bool is_render_target() const { return is_render_target_; }

    /// Whose commands are to work on it: `current`'s if they can, else its home's.
    PlacePtr served_by(const PlacePtr& current);

    /// Follows a copy into it. Halide's own have ended when they return, so they end now if another
    /// queue may be using it, and otherwise before one does.
    void note_copy(Place& place);

    /// The application may hold on to it, and use it on any queue.
    std::uintptr_t give_handle();

    /// Leaves the object to the application for good.
    void give_away();

private:
    void share();

    PlacePtr home_;
    runtime::Allocation::Shape shape_;
    std::size_t cell_size_;
    bool is_render_target_ = false;
    std::mutex mutex_;
    bool is_shared_ = false;  // With more than its home's queue, which keeps it from the pool.
    hal::FencePtr ready_;     // Until then: the end of its last owner's work, or of the last copy.
    std::atomic<bool> is_given_away_ = false;
    runtime::MemoryPool::Lease lease_;
};

using StoragePtr = std::shared_ptr<Storage>;

/// A buffer's elements on a device.
struct DeviceView {
    static DeviceView allocate(const PlacePtr& place, const Arrangement& arrangement);

    /// What `buffer.device` stands for. Raises an error unless that is a module's of ours, and
    /// holds the buffer as it is now.
    static DeviceView of(const halide_buffer_t& buffer);

    StoragePtr storage;
    Layout layout;
    bool owns_gaps = false;  ///< Whether nothing else lies between its elements.
};

/// Has `buffer.device` stand for the view. Its low 32 bits are a GL object's name.
void attach(halide_buffer_t& buffer, const halide_device_interface_t& interface, DeviceView view);

/// Undoes that, and zeroes the buffer's two fields. Returns null if it had nothing of ours.
StoragePtr detach(halide_buffer_t& buffer);

}  // namespace polyglaze::halide
