#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "base/strided_array.hpp"
#include "os/fork_guard.hpp"
#include "polyglaze/texels.hpp"
#include "runtime/memory/buffer.hpp"

// What lies behind the public `Buffer` and `Texture`: strided views of shared storage.

namespace polyglaze::compute {

using Triple = std::array<std::uint64_t, 3>;

/// Where the elements of an array lie in some memory.
struct Layout {
    std::uint64_t offset = 0;  ///< Of the first element, which need not be the lowest.
    std::uint64_t element_size = 1;
    Triple shape{1, 1, 1};
    std::array<std::int64_t, 3> strides{};

    /// Makes a layout with no gaps, from offset 0. Refuses a shape that is empty or too large.
    static Layout packed(const Triple& shape, std::uint64_t element_size);

    std::uint64_t size() const { return element_size * shape[0] * shape[1] * shape[2]; }

    base::StridedArray geometry() const;

    /// The range from the array's lowest byte to its highest, gaps included.
    runtime::Range hull() const;

    /// Whether the elements lie in order and without gaps, as kernels see them.
    bool is_packed() const;

    Layout cropped(std::size_t axis, std::uint64_t first, std::uint64_t count) const;
    Layout sliced(std::size_t axis, std::uint64_t index) const;
    Layout reshaped(const Triple& new_shape, std::uint64_t new_element_size) const;
};

/// The bytes that views share. Safe from any thread.
class Storage {
public:
    struct Texels {
        std::uint64_t width = 0;
        std::uint64_t height = 0;
        TexelFormat format;
    };

    /// While it lives, it records that the calling thread has mapped some bytes.
    class MappedRange {
    public:
        MappedRange(std::shared_ptr<Storage> storage, const runtime::Access& access);
        ~MappedRange();

        MappedRange(const MappedRange&) = delete;
        MappedRange& operator=(const MappedRange&) = delete;

    private:
        friend class Storage;

        std::shared_ptr<Storage> storage_;
        runtime::Range range_;
        bool writes_;
        std::thread::id thread_ = std::this_thread::get_id();
    };

    explicit Storage(std::uint64_t bytes, const std::optional<Texels>& texels = std::nullopt);

    /// For the application's memory, which may forbid kernels to read or to write it.
    Storage(runtime::BufferPtr external, bool is_readable, bool is_writable);

    const runtime::BufferPtr& buffer() const { return buffer_; }
    const std::optional<Texels>& texels() const { return texels_; }

    /// Makes an access for a task. Raises `invalid_argument` if the task would have to wait for a
    /// mapping that the calling thread holds, since that would deadlock, or if the memory forbids
    /// the access.
    runtime::Access access(runtime::Mode mode, const runtime::Range& range);

private:
    runtime::BufferPtr buffer_;
    std::optional<Texels> texels_;
    bool is_readable_ = true;
    bool is_writable_ = true;
    os::ForkSafeMutex mutex_;
    std::list<const MappedRange*> mapped_ranges_;
    std::atomic<bool> is_mapped_ = false;
};

/// An array within some storage.
struct View {
    std::shared_ptr<Storage> storage;
    Layout layout;

    /// These make new storage for a buffer or a texture, and return a view of all of it.
    static View of_new(const Triple& shape, std::uint64_t element_size);
    static View of_new(const Storage::Texels& texels);

    /// Makes a view of new storage, with this view's shape and no gaps. Nothing is copied.
    View packed_temporary() const { return of_new(layout.shape, layout.element_size); }

    /// The device that it must be used on, if it is the application's memory. Otherwise null.
    const runtime::DevicePtr& wrapped_on() const { return storage->buffer()->external_device(); }

    runtime::Access access(runtime::Mode mode) const;
};

}  // namespace polyglaze::compute
