#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "base/object_pool.hpp"
#include "polyglaze/native.hpp"

// Memory on a device or on the host, and the ways to hand a device memory that others own.

namespace polyglaze::hal {

/// A linear buffer or a texture.
class Memory {
public:
    virtual ~Memory() = default;

    // These objects are pooled, since a prepared pipeline may import the host's bytes at every run.
    static void* operator new(std::size_t size) { return base::object_pool().allocate(size); }
    static void operator delete(void* object, std::size_t size) {
        base::object_pool().deallocate(object, size);
    }

    /// Null for memory that only the device can address.
    virtual std::byte* host_address() { return nullptr; }

    /// Whether this object may be destroyed while queued work still uses the memory, because the
    /// API keeps the memory until that work has ended.
    virtual bool may_be_destroyed_in_use() const { return false; }

    // Whether kernels may read and write it. Only external memory can forbid either.
    virtual bool is_readable() const { return true; }
    virtual bool is_writable() const { return true; }

    /// Whether each command on this external memory takes its place in a queue of the
    /// application's, so that the application need not be told when the command has ended.
    virtual bool has_user_queue() const { return false; }

    /// Changes that queue, which is given as the API's handle, for the commands that follow.
    virtual void set_user_queue(void* queue);

    /// Hands the API's object over to the application, so that the destructor does not delete it.
    virtual void disown() {}

    /// The API's handle of the object, as in `NativeView`.
    virtual std::uintptr_t native_handle() const { return 0; }

    /// Returns a view with the object's kind and handle, for the application. The caller fills in
    /// the size and the format. Raises an error if the application could not use the object.
    virtual NativeView native_view() const;

    /// A number that is equal for any two objects that may share their storage at the moment.
    virtual std::uintptr_t underlying_object() const { return native_handle(); }

    /// Where the memory starts in that storage, if the driver can tell. Raw addresses are offsets
    /// into one storage, the device's address space.
    virtual std::uint64_t underlying_offset() const { return 0; }
};

/// How kernels reach one of the application's objects.
enum class ObjectType {
    buffer,
    texture,
    render_target,  ///< It can only be drawn to.
};

/// Bytes of the host's, for a device that `shares_host_memory`. After kernels have written them,
/// they must still be downloaded to the same address, which copies nothing.
struct HostBytes {
    std::byte* address = nullptr;
};

/// Memory that another API or process has exported. The descriptor stays the caller's.
struct FileDescriptor {
    int number = -1;
};

/// Memory that somebody else owns. See `Device::import_memory`. A driver does not keep the owner
/// alive: `runtime::Buffer::wrap_external` does that for all drivers, until the work has ended.
struct ExternalMemory {
    /// A `NativeView` names an object of the device's own API.
    std::variant<NativeView, HostBytes, FileDescriptor> handle;

    /// The bytes that will be used, from the start of a buffer. A texture's size is in its view.
    std::uint64_t bytes = 0;
};

/// Ordinary memory of the host's, aligned for any type that a kernel has.
std::unique_ptr<Memory> allocate_on_heap(std::uint64_t bytes);

/// Memory of the host's that somebody else owns, as the host's end of transfers.
std::unique_ptr<Memory> wrap_host_memory(std::byte* address);

}  // namespace polyglaze::hal
