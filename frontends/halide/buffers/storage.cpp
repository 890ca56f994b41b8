#include "buffers/storage.hpp"

#include <unordered_map>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"

namespace polyglaze::halide {
namespace {

struct Attachment {
    DeviceView view;
    base::SmallVector<Axis> host_axes;  // The buffer's axes when it was attached.
};

/// The views of all buffers, by their `device` field. Halide copies its buffers' structs at will,
/// so that field is all that identifies one.
class AttachmentTable {
public:
    static AttachmentTable& all() {
        static base::Immortal<AttachmentTable> instance;
        return *instance;
    }

    /// Returns the key. Applications take a GL buffer's `device` field for its name, so the key is
    /// just that name, unless another view has it.
    std::uint64_t add(Attachment attachment) {
        const Storage& storage = *attachment.view.storage;
        std::uint64_t key =
            storage.is_render_target() ? ~std::uint64_t{0} : storage.memory().native_handle();
        const std::scoped_lock lock(mutex_);
        while (views_.contains(key)) {
            key = ++clashes_ << 32 | static_cast<std::uint32_t>(key);
        }
        views_.emplace(key, std::move(attachment));
        return key;
    }

    Attachment find(std::uint64_t key) {
        const std::scoped_lock lock(mutex_);
        const auto found = views_.find(key);
        return found == views_.end() ? Attachment() : found->second;
    }

    StoragePtr remove(std::uint64_t key) {
        const std::scoped_lock lock(mutex_);
        const auto node = views_.extract(key);
        return node ? node.mapped().view.storage : nullptr;
    }

private:
    std::mutex mutex_;
    std::unordered_map<std::uint64_t, Attachment> views_;
    std::uint64_t clashes_ = 0;
};

/// The stride of a buffer's axis in its texture. The application may have reordered the dimensions
/// since the buffer was attached, and their strides on the host tell how.
std::int64_t stride_in_texture(const Attachment& attached, std::size_t index, const Axis& now) {
    const auto& original = attached.host_axes;
    const auto is_same = [&](const Axis& old) {
        return old.stride == now.stride && old.extent == now.extent;
    };
    const auto found = std::ranges::find_if(original, is_same);
    if (found != original.end() && (index >= original.size() || !is_same(original[index]))) {
        index = found - original.begin();
    }
    return index < original.size() ? attached.view.layout.axes[index].stride : 0;
}

ElementLayout present_layout(const halide_buffer_t& buffer, const Attachment& attached) {
    ElementLayout layout = ElementLayout::of(buffer);
    layout.offset = attached.view.layout.offset;
    if (attached.view.storage->shape().texture) {
        for (std::size_t index = 0; index < layout.axes.size(); ++index) {
            layout.axes[index].stride = stride_in_texture(attached, index, layout.axes[index]);
        }
    }
    return layout;
}

}  // namespace

Arrangement mirror_host(const halide_buffer_t& buffer, std::size_t stored_size) {
    ElementLayout layout = ElementLayout::of(buffer);
    if (layout.offset != 0) {
        base::fail(ErrorCode::unsupported, "a buffer on a device cannot have a negative stride");
    }
    const std::uint64_t bytes = layout.end() * stored_size;
    return {{bytes}, stored_size, std::move(layout)};
}

Storage::Storage(QueuePtr owner, const Arrangement& arrangement)
    : owner_(std::move(owner)),
      shape_(arrangement.shape),
      stored_size_(arrangement.stored_size),
      lease_(owner_->device()->take_memory(shape_)) {
    ready_ = owner_->fence_for_other_queues();
}

Storage::Storage(QueuePtr owner, Wrapped wrapped)
    : owner_(std::move(owner)),
      shape_(wrapped.arrangement.shape),
      stored_size_(wrapped.arrangement.stored_size),
      is_render_target_(wrapped.is_render_target),
      is_shared_(true),
      lease_(std::make_unique<runtime::Allocation>(std::move(wrapped.memory), shape_).release(),
             {}) {}

Storage::~Storage() {
    if (is_shared_) {
        runtime::MemoryPool::never_reuse(lease_);
    }
}

QueuePtr Storage::queue_for(const QueuePtr& current) {
    if (current == owner_ || !current->can_access(*owner_)) {
        return owner_;
    }
    share();
    return current;
}

void Storage::share() {
    const std::scoped_lock lock(mutex_);
    is_shared_ = true;
    runtime::wait_ignoring_errors({.fence = std::exchange(ready_, nullptr)});
}

void Storage::note_copy(Queue& queue) {
    const std::scoped_lock lock(mutex_);
    ready_ = queue.fence_for_other_queues();
    if (is_shared_ && ready_) {
        std::exchange(ready_, nullptr)->wait();
    }
}

std::uintptr_t Storage::expose_handle() {
    share();
    return memory().native_handle();
}

void Storage::disown() {
    share();
    if (!is_disowned_.exchange(true)) {
        memory().disown();
    }
}

DeviceView DeviceView::allocate(const QueuePtr& queue, const Arrangement& arrangement) {
    return {.storage = std::make_shared<Storage>(queue, arrangement),
            .layout = arrangement.layout,
            .owns_gaps = true};
}

DeviceView DeviceView::of(const halide_buffer_t& buffer) {
    Attachment attached = AttachmentTable::all().find(buffer.device);
    DeviceView& view = attached.view;
    if (!view.storage) {
        base::fail(ErrorCode::invalid_argument, "the buffer {}",
                   buffer.device == 0 ? "has no memory on a device"
                                      : "has a device field that is freed, or not Polyglaze's");
    }
    const std::int64_t attached_count = view.layout.count();
    view.layout = present_layout(buffer, attached);
    view.owns_gaps = view.owns_gaps && view.layout.count() == attached_count;
    const Storage& storage = *view.storage;
    const std::uint64_t needed = view.layout.end() * storage.stored_size();
    if (view.layout.begin() < 0 || needed > storage.shape().bytes ||
        buffer.type.bytes() > storage.stored_size()) {
        base::fail(ErrorCode::invalid_argument,
                   "the buffer's shape or type no longer fits its {} on the device",
                   base::describe_bytes(storage.shape().bytes));
    }
    return std::move(view);
}

void attach(halide_buffer_t& buffer, const halide_device_interface_t& device_interface,
            DeviceView view) {
    buffer.device = AttachmentTable::all().add({std::move(view), ElementLayout::of(buffer).axes});
    buffer.device_interface = &device_interface;
}

StoragePtr detach(halide_buffer_t& buffer) {
    buffer.device_interface = nullptr;
    return AttachmentTable::all().remove(std::exchange(buffer.device, 0));
}

}  // namespace polyglaze::halide
