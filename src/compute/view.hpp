#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "polyglaze/texels.hpp"
#include "runtime/memory/buffer.hpp"

namespace polyglaze::compute {

using Triple = std::array<std::uint64_t, 3>;

/// Where the elements of an array lie in some memory.
struct Layout {
    std::uint64_t offset = 0;
    std::uint64_t element_size = 1;
    Triple shape{1, 1, 1};
    Triple strides{};

    /// With no gaps, from offset 0. Refuses a shape that is empty or absurd.
    static Layout packed(const Triple& shape, std::uint64_t element_size);

    std::uint64_t size() const { return element_size * shape[0] * shape[1] * shape[2]; }

    /// From its first byte to its last, gaps included.
    runtime::Range hull() const;
    bool has_gaps() const { return hull().size() != size(); }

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

    /// Marks bytes as mapped by the calling thread, while it lives.
    class Mark {
    public:
        Mark(std::shared_ptr<Storage> storage, const runtime::Access& access);
        ~Mark();

        Mark(const Mark&) = delete;
        Mark& operator=(const Mark&) = delete;

    private:
        friend class Storage;

        std::shared_ptr<Storage> storage_;
        runtime::Range range_;
        bool writes_;
        std::thread::id thread_ = std::this_thread::get_id();
    };

    explicit Storage(std::uint64_t bytes, const std::optional<Texels>& texels = std::nullopt);

    const runtime::BufferPtr& buffer() const { return buffer_; }
    const std::optional<Texels>& texels() const { return texels_; }

    /// Refuses an access that would wait for the calling thread's own mapping.
    runtime::Access access(runtime::Mode mode, const runtime::Range& range);

private:
    runtime::BufferPtr buffer_;
    std::optional<Texels> texels_;
    std::mutex mutex_;
    std::list<const Mark*> marks_;
    std::atomic<bool> is_mapped_ = false;
};

struct View {
    std::shared_ptr<Storage> storage;
    Layout layout;

    /// Of all of a new buffer, or a new texture.
    static View of_new(const Triple& shape, std::uint64_t element_size);
    static View of_new(const Storage::Texels& texels);

    /// Of a new buffer, for a copy of this one's elements without gaps.
    View twin() const { return of_new(layout.shape, layout.element_size); }

    runtime::Access access(runtime::Mode mode) const;
};

}  // namespace polyglaze::compute
