#pragma once

#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/image.hpp"
#include "hal/driver.hpp"

// Buffers, images and pinned host memory.

namespace polyglaze::opencl {

/// A range of a buffer, seen as a sub-buffer or, if `image` is set, as the pixels of a 1D image.
struct Window {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::optional<ImageDescriptor> image;

    bool operator==(const Window& other) const = default;
};

/// A `cl_mem`: a buffer or an image.
class DeviceMemory final : public hal::Memory {
public:
    DeviceMemory(const Context& context, std::uint64_t bytes)
        : buffer_(create<Buffer>("clCreateBuffer", context->clCreateBuffer, context.get(),
                                 CL_MEM_READ_WRITE, bytes, nullptr)) {}

    /// A buffer that works in place on the host's bytes.
    DeviceMemory(const Context& context, std::span<std::byte> host)
        : buffer_(create<Buffer>("clCreateBuffer", context->clCreateBuffer, context.get(),
                                 CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, host.size(),
                                 host.data())) {}

    /// An image. Raises `unsupported` if the device has none of that format.
    DeviceMemory(const Context& context, const hal::Texture& texture);

    /// Takes over a reference.
    explicit DeviceMemory(Buffer made, const std::optional<hal::Texture>& texture = std::nullopt)
        : buffer_(std::move(made)), texture_(texture) {}

    /// Adds a reference to the application's buffer.
    explicit DeviceMemory(cl_mem external)
        : buffer_(Buffer::retained(external)), is_external_(true) {}

    ~DeviceMemory() override;

    DeviceMemory(const DeviceMemory&) = delete;
    DeviceMemory& operator=(const DeviceMemory&) = delete;

    /// Returns a window on this buffer. Windows are cached, since each launch asks for its
    /// arguments again. The result must be destroyed before this object. Safe from any thread.
    std::shared_ptr<DeviceMemory> window(const Window& window);

    cl_mem buffer() const { return buffer_.get(); }
    const std::optional<hal::Texture>& texture() const { return texture_; }

    /// Destroying the application's buffer must not wait for its work, since the application's
    /// queue may be waiting for the very thread that destroys it.
    bool may_be_destroyed_in_use() const override { return is_external_; }

    void disown() override { buffer_->clRetainMemObject(buffer()); }

    std::uintptr_t native_handle() const override {
        return reinterpret_cast<std::uintptr_t>(buffer());
    }

    std::uintptr_t underlying_object() const override {
        auto* const parent =
            query<cl_mem>(buffer_->clGetMemObjectInfo, buffer(), CL_MEM_ASSOCIATED_MEMOBJECT);
        return reinterpret_cast<std::uintptr_t>(parent != nullptr ? parent : buffer());
    }

    NativeView native_view() const override { return {NativeKind::opencl_buffer, native_handle()}; }

    bool is_readable() const override { return (flags() & CL_MEM_WRITE_ONLY) == 0; }
    bool is_writable() const override { return (flags() & CL_MEM_READ_ONLY) == 0; }

private:
    cl_mem_flags flags() const {
        return query<cl_mem_flags>(buffer_->clGetMemObjectInfo, buffer(), CL_MEM_FLAGS);
    }

    void drop_idle_windows();

    Buffer buffer_;
    std::optional<hal::Texture> texture_;
    bool is_external_ = false;
    std::mutex windows_mutex_;
    std::vector<std::pair<Window, std::shared_ptr<DeviceMemory>>> windows_;
};

/// Raises `invalid_argument` unless the kind is that of a `cl_mem`.
void require_buffer_kind(NativeKind kind);

/// See `hal::Device::import_memory`.
std::unique_ptr<DeviceMemory> import_buffer(const Context& context, const NativeView& view,
                                            std::uint64_t bytes);

inline cl_mem buffer_of(hal::Memory& memory) {
    return static_cast<DeviceMemory&>(memory).buffer();
}

/// OpenCL has no call for pinned memory, but drivers pin a buffer that they allocate on the host.
/// Such a buffer stays mapped here for its whole life, and only its address is used.
class PinnedMemory final : public hal::Memory {
public:
    PinnedMemory(const Context& context, std::shared_ptr<Timeline> mappings, std::uint64_t bytes);
    ~PinnedMemory() override;

    PinnedMemory(const PinnedMemory&) = delete;
    PinnedMemory& operator=(const PinnedMemory&) = delete;

    std::byte* host_address() override { return static_cast<std::byte*>(address_); }

private:
    std::shared_ptr<Timeline> mappings_;
    Buffer buffer_;
    void* address_ = nullptr;
};

}  // namespace polyglaze::opencl
