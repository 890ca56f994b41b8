#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "polyglaze/device.hpp"
#include "polyglaze/event.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/extent.hpp"
#include "polyglaze/native.hpp"
#include "polyglaze/texels.hpp"

namespace polyglaze {

namespace compute {
struct View;
class Mapping;
}  // namespace compute

/// A contiguous range of trivially copyable values, such as a vector, an array or a span.
template <class Range>
concept PlainRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                     std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

/// An owned copy of a value's or a range's raw bytes, which are passed on unchanged.
class Bytes {
public:
    template <class T>
        requires std::is_trivially_copyable_v<T> && (!PlainRange<T>)
    explicit Bytes(const T& value) : Bytes(std::span(&value, 1)) {}

    template <PlainRange Range>
    explicit Bytes(const Range& values) {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
        bytes_.assign(bytes.begin(), bytes.end());
    }

    std::span<const std::byte> span() const noexcept { return bytes_; }

private:
    std::vector<std::byte> bytes_;
};

enum class MapMode {
    read,
    read_write,
    overwrite,  ///< The caller will write every element, so the old contents are not fetched.
};

/// Gives the host access to a buffer's elements for as long as the mapping lives. Meanwhile,
/// conflicting work on the buffer waits if another thread submits it, and is refused if this thread
/// does.
class POLYGLAZE_API Mapping {
public:
    Mapping(Mapping&& other) noexcept;
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();

    /// The first element.
    void* data() const noexcept;

    /// The distance in bytes from one element to the next, along each axis.
    Extent strides() const noexcept;

    template <class T>
    T& at(std::uint64_t x, std::uint64_t y = 0, std::uint64_t z = 0) const noexcept {
        const Extent step = strides();
        return *reinterpret_cast<T*>(static_cast<std::byte*>(data()) + x * step.x + y * step.y +
                                     z * step.z);
    }

private:
    friend class Buffer;
    explicit Mapping(std::unique_ptr<compute::Mapping> mapping);

    std::unique_ptr<compute::Mapping> mapping_;
};

/// An array of up to three axes for compute kernels, or a view of a part of such an array. A buffer
/// belongs to no device: its contents move to wherever they are needed. Operations on it behave as
/// if they ran in the order of the calls. Copies and views are cheap and share the contents; any
/// thread may use them.
class POLYGLAZE_API Buffer {
public:
    /// The contents start undefined. Memory is allocated on first use.
    Buffer(const Extent& shape, std::uint64_t element_size);
    explicit Buffer(std::uint64_t bytes) : Buffer(bytes, 1) {}

    template <class T>
    static Buffer of(const Extent& shape) {
        return Buffer(shape, sizeof(T));
    }

    /// A one-dimensional buffer that holds a copy of the values.
    template <PlainRange Range>
    static Buffer from(const Range& values) {
        Buffer buffer = of<std::ranges::range_value_t<Range>>(std::ranges::size(values));
        buffer.write(values);
        return buffer;
    }

    /// The application's memory on a device, without a copy. Unlike other buffers it stays there:
    /// all work on it runs on that device, and it cannot be mapped. `owner` is kept as a `Surface`
    /// keeps it.
    static Buffer wrap(const Device& device, const NativeArray& array,
                       std::shared_ptr<void> owner = nullptr);

    /// For a wrapped CUDA pointer: changes the stream in which later work takes its place. It holds
    /// for the buffer's copies and views too.
    void set_stream(void* stream) const;

    Extent shape() const noexcept;
    std::uint64_t element_size() const noexcept;

    /// The total size of the elements, in bytes.
    std::uint64_t size() const noexcept;

    /// A view of `count` elements along an axis.
    [[nodiscard]] Buffer crop(Axis axis, std::uint64_t first, std::uint64_t count) const;

    /// A view of the elements at one index along an axis. That axis is removed, so that slicing y
    /// turns z into y.
    [[nodiscard]] Buffer slice(Axis axis, std::uint64_t index) const;

    /// A view of the same bytes in another shape. The buffer must be contiguous.
    [[nodiscard]] Buffer reshape(const Extent& shape, std::uint64_t element_size) const;

    // Blocking transfers. The host's elements are tightly packed, with x varying fastest, and must
    // take exactly `size()` bytes.

    void write(const void* elements, std::uint64_t bytes) const;
    void read(void* elements, std::uint64_t bytes) const;

    template <PlainRange Range>
    void write(const Range& values) const {
        write(std::ranges::data(values), std::span(values).size_bytes());
    }

    template <class T>
    std::vector<T> read() const {
        std::vector<T> values(size() / sizeof(T));
        read(values.data(), values.size() * sizeof(T));
        return values;
    }

    [[nodiscard]] Mapping map(MapMode mode) const;

    // Queued operations. Without a device, they run wherever the buffer's contents are.

    /// The buffers must have the same shape and element size. They may overlap.
    Event copy_to(const Buffer& destination, const std::optional<Device>& device = {}) const;

    /// Repeats the pattern, whose size must divide `size()`.
    Event fill(const Bytes& pattern, const std::optional<Device>& device = {}) const;

private:
    friend struct Internals;
    explicit Buffer(std::shared_ptr<const compute::View> view);

    std::shared_ptr<const compute::View> view_;
};

/// A 2D image for compute kernels. Like a buffer, it belongs to no device, and its copies share the
/// texels.
class POLYGLAZE_API Texture {
public:
    Texture(std::uint64_t width, std::uint64_t height, const TexelFormat& format);

    std::uint64_t width() const noexcept;
    std::uint64_t height() const noexcept;
    TexelFormat format() const noexcept;

    /// The same texels as a buffer of width by height elements. Use it to write, read, copy, fill
    /// and map them.
    const Buffer& texels() const noexcept { return texels_; }

private:
    Buffer texels_;
};

}  // namespace polyglaze
