#pragma once

#include "context.hpp"
#include "drivers/opencl/memory.hpp"
#include "image_shape.hpp"
#include "mappings.hpp"
#include "runtime/memory/buffer.hpp"

namespace polyglaze::icd {

class Memory;
using MemoryPtr = std::shared_ptr<Memory>;

/// Which devices cannot use an object, and why.
class Refusals {
public:
    Refusals() = default;

    /// `ask` gives a device's error, or `CL_SUCCESS`. Raises that if no device of the context can.
    Refusals(const Context& context, const std::function<cl_int(const Device&)>& ask);

    cl_int by(const Device& device) const;

private:
    std::vector<std::pair<const Device*, cl_int>> refusals_;
};

/// All that is fixed when a memory object is made.
struct MemoryTraits {
    ContextPtr context;
    cl_mem_flags flags = 0;
    Refusals refusals;
    MemoryPtr parent;  ///< Of a sub-buffer, or of an image in a buffer.
    runtime::BufferPtr storage;
    runtime::Range range;  ///< Its bytes of those.
    std::optional<ImageShape> image;

    /// Where it is mapped, if that is settled. For linear memory, the storage's copy on the host.
    std::byte* on_host = nullptr;
    std::shared_ptr<const void> keeps_on_host;
    std::optional<Rectangle> pixels_on_host;
};

/// A buffer, a sub-buffer or an image: a view of one of the runtime's buffers.
class Memory : public Counted<Memory, cl_mem, CL_INVALID_MEM_OBJECT> {
public:
    using Callback = std::function<void(cl_mem)>;

    static cl_mem create(MemoryTraits traits);

    const MemoryTraits& traits() const { return traits_; }
    const ContextPtr& context() const { return traits_.context; }
    const std::optional<ImageShape>& image() const { return traits_.image; }
    std::size_t size() const { return traits_.range.size(); }
    bool has(cl_mem_flags any_of) const { return (traits_.flags & any_of) != 0; }

    /// Whether devices hold it in a buffer, as they do even one kind of image.
    bool is_linear() const { return !traits_.image || traits_.parent; }

    /// `range` counts from its own first byte.
    runtime::Access access(runtime::Mode mode, const runtime::Range& range = {}) const;

    /// What a vendor must be given in place of its whole copy of the storage.
    const std::optional<opencl::Window>& window() const { return window_; }

    void require_usable_on(const Device& device) const;

    /// These raise `CL_INVALID_OPERATION` if its flags forbid that.
    void require_readable_by_host() const;
    void require_writable_by_host() const;

    Mappings& mappings() { return mappings_; }

    /// They are called last to first, once no work uses it.
    void when_deleted(Callback callback);

private:
    explicit Memory(MemoryTraits traits);

    static void retire(Memory* unreferenced) noexcept;
    void finish_deletion();

    MemoryTraits traits_;
    std::optional<opencl::Window> window_;
    Mappings mappings_;
    std::mutex mutex_;
    std::vector<Callback> callbacks_;
};

}  // namespace polyglaze::icd
