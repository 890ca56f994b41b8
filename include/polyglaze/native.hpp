#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "polyglaze/extent.hpp"
#include "polyglaze/pixels.hpp"

// Plain values that name a graphics API's own objects, usable from any thread. They own nothing.
// Later releases may add kinds, and fields at the end.

namespace polyglaze {

enum class NativeKind {
    opencl_buffer,
    gl_buffer,
    gl_texture,      ///< Level 0 of a GL_TEXTURE_2D that a `sampler2D` can read.
    gl_framebuffer,  ///< The framebuffer bound for drawing at each render. It cannot be read.
    cuda_pointer,    ///< An address in the primary context of a CUDA device.
    vulkan_buffer,
    vulkan_image,
};

/// Which corner of an image comes first in an object.
enum class Origin {
    top_left,     ///< As in image files, and in textures that were filled from them.
    bottom_left,  ///< As in a GL window.
};

/// What Vulkan cannot be asked about a buffer or an image. polyglaze/vulkan.hpp fills it in.
struct VulkanObjectInfo {
    std::uint32_t usage = 0;  ///< Its `VkBufferUsageFlags` or `VkImageUsageFlags`.

    // For images.
    std::uint32_t format = 0;        ///< Its `VkFormat`.
    std::uint32_t flags = 0;         ///< Its `VkImageCreateFlags`.
    std::uint32_t layout = 0;        ///< The `VkImageLayout` that it is in before its first use.
    std::uint32_t final_layout = 0;  ///< The one that each use leaves it in.
};

/// A stride of no bytes, which repeats the same elements along an axis. It needs a name because 0
/// stands for the usual stride. Such memory can only be read.
inline constexpr std::int64_t zero_stride = std::numeric_limits<std::int64_t>::min();

/// Pixels in an object on a device. In a texture, grey is stored in the red channel, and the alpha
/// of grey in the green channel.
struct NativeView {
    NativeKind kind = NativeKind::gl_texture;
    std::uintptr_t handle = 0;  ///< The API's handle, name or address for the object.
    std::int64_t width = 0;
    std::int64_t height = 0;
    PixelFormat format = rgba8;
    Origin origin = Origin::top_left;

    // For buffers and pointers. The offset and all strides are multiples of the sample size, and a
    // stride may be negative.
    std::int64_t offset = 0;      ///< Bytes before the first sample of the first row.
    std::int64_t row_stride = 0;  ///< Bytes from each row to the next, or 0 for no gap.

    // For textures and framebuffers: the pixels' lowest coordinates, as for `glViewport`.
    std::int64_t x = 0;
    std::int64_t y = 0;

    // OpenGL ES 2 cannot query a texture's size. Set these if the view does not extend to the
    // texture's far edges.
    std::int64_t texture_width = 0;
    std::int64_t texture_height = 0;

    // For buffers whose pixels are not interleaved without gaps. 0 stands for that usual layout.
    std::int64_t pixel_stride = 0;    ///< Bytes from each pixel of a row to the next.
    std::int64_t channel_stride = 0;  ///< Bytes from each sample of a pixel to the next.

    /// For a CUDA pointer: the `CUstream` on which the application uses the memory. Null is CUDA's
    /// default stream.
    void* stream = nullptr;

    VulkanObjectInfo vulkan = {};
};

/// An array of up to three axes in a buffer or at a pointer on a device, for `Buffer::wrap`.
struct NativeArray {
    NativeKind kind = NativeKind::cuda_pointer;
    std::uintptr_t handle = 0;  ///< As in `NativeView`.
    Extent shape;
    std::uint64_t element_size = 1;
    std::int64_t offset = 0;  ///< Bytes before the first element.

    /// Bytes from each element to the next along x, y and z, of either sign. 0 stands for the
    /// stride of a packed array, in which x varies fastest.
    std::array<std::int64_t, 3> strides = {};

    // As in `NativeView`.
    void* stream = nullptr;
    VulkanObjectInfo vulkan = {};
};

inline NativeView opencl_buffer(void* memory, std::int64_t width, std::int64_t height,
                                const PixelFormat& format = rgba8) noexcept {
    return {NativeKind::opencl_buffer, reinterpret_cast<std::uintptr_t>(memory), width, height,
            format};
}

/// Work on these pixels takes its place in `stream`, as if the application had queued it there.
inline NativeView cuda_pointer(const void* address, std::int64_t width, std::int64_t height,
                               const PixelFormat& format = rgba8, void* stream = nullptr) noexcept {
    NativeView view{NativeKind::cuda_pointer, reinterpret_cast<std::uintptr_t>(address), width,
                    height, format};
    view.stream = stream;
    return view;
}

/// Work on these elements takes its place in `stream`, as if the application had queued it there.
template <class Element>
NativeArray cuda_array(const Element* address, const Extent& shape,
                       void* stream = nullptr) noexcept {
    NativeArray array{NativeKind::cuda_pointer, reinterpret_cast<std::uintptr_t>(address), shape,
                      sizeof(Element)};
    array.stream = stream;
    return array;
}

constexpr NativeView gl_buffer(unsigned name, std::int64_t width, std::int64_t height,
                               const PixelFormat& format = rgba8) noexcept {
    return {NativeKind::gl_buffer, name, width, height, format};
}

constexpr NativeView gl_texture(unsigned name, std::int64_t width, std::int64_t height,
                                const PixelFormat& format = rgba8,
                                Origin origin = Origin::top_left) noexcept {
    return {NativeKind::gl_texture, name, width, height, format, origin};
}

constexpr NativeView gl_framebuffer(std::int64_t width, std::int64_t height,
                                    const PixelFormat& format = rgba8,
                                    Origin origin = Origin::bottom_left) noexcept {
    return {NativeKind::gl_framebuffer, 0, width, height, format, origin};
}

/// A `cl_platform_id`, a `cl_device_id`, a `cl_context` and a `cl_command_queue`.
struct OpenClHandles {
    void* platform = nullptr;
    void* device = nullptr;
    void* context = nullptr;
    void* queue = nullptr;
};

/// How filters run in a GL context.
enum class GlDispatch {
    automatic,  ///< As compute shaders if the context has them.
    compute,
    fragment,
};

}  // namespace polyglaze
