#include "storage.hpp"

#include <unordered_map>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"

namespace polyglaze::halide {
namespace {

struct Attachment {
    DeviceView view;
    base::SmallVector<Axis> on_host;  // As they were then.
};

/// Halide copies its buffers' structs at will, so the `device` field is all that identifies one.
class Attached {
public:
    static Attached& all() {
        static base::Immortal<Attached> instance;
        return *instance;
    }

    /// Applications take a GL buffer's field for its name, so it is just that unless it is taken.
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

/// The application may have reordered the dimensions since, and their strides on the host tell how.
std::int64_t stride_in_texture(const Attachment& attached, std::size_t index, const Axis& now) {
    const auto& then = attached.on_host;
    const auto is_same = [&](const Axis& old) {
        return old.stride == now.stride && old.extent == now.extent;
    };
    const auto found = std::ranges::find_if(then, is_same);
    if (found != then.end() && (index >= then.size() || !is_same(then[index]))) {
        index = found - then.begin();
    }
    return index < then.size() ? attached.view.layout.axes[index].stride : 0;
}

Layout present_layout(const halide_buffer_t& buffer, const Attachment& attached) {
    Layout layout = Layout::of(buffer);
    layout.offset = attached.view.layout.offset;
    if (attached.view.storage->shape().texture) {
        for (std::size_t index = 0; index < layout.axes.size(); ++index) {
            layout.axes[index].stride = stride_in_texture(attached, index, layout.axes[index]);
        }
    }
    return layout;
}

}  // namespace

Arrangement mirror_host(const halide_buffer_t& buffer, std::size_t cell_size) {
    Layout layout = Layout::of(buffer);
    if (layout.offset != 0) {
        base::fail(ErrorCode::unsupported, "a buffer on a device cannot have a negative stride");
    }
    const std::uint64_t bytes = layout.end() * cell_size;
    return {{bytes}, cell_size, std::move(layout)};
}

Storage::Storage(PlacePtr home, const Arrangement& arrangement)
    : home_(std::move(home)),
      shape_(arrangement.shape),
      cell_size_(arrangement.cell_size),
      lease_(home_->device()->take_memory(shape_)) {
    ready_ = home_->fence_for_others();
}

Storage::Storage(PlacePtr home, Wrapped wrapped)
    : home_(std::move(home)),
      shape_(wrapped.arrangement.shape),
      cell_size_(wrapped.arrangement.cell_size),
      is_render_target_(wrapped.is_render_target),
      is_shared_(true),
      lease_(std::make_unique<runtime::Allocation>(std::move(wrapped.memory), shape_).release(),
             {}) {}

Storage::~Storage() {
    if (is_shared_) {
        runtime::MemoryPool::never_reuse(lease_);
    }
}

PlacePtr Storage::served_by(const PlacePtr& current) {
    if (current == home_ || !current->reaches(*home_)) {
        return home_;
    }
    share();
    return current;
}

void Storage::share() {
    const std::scoped_lock lock(mutex_);
    is_shared_ = true;
    runtime::wait_ignoring_errors({.fence = std::exchange(ready_, nullptr)});
}

void Storage::note_copy(Place& place) {
    const std::scoped_lock lock(mutex_);
    ready_ = place.fence_for_others();
    if (is_shared_ && ready_) {
        std::exchange(ready_, nullptr)->wait();
    }
}

std::uintptr_t Storage::give_handle() {
    share();
    return memory().native_handle();
}

void Storage::give_away() {
    share();
    if (!is_given_away_.exchange(true)) {
        memory().disown();
    }
}

DeviceView DeviceView::allocate(const PlacePtr& place, const Arrangement& arrangement) {
    return {.storage = std::make_shared<Storage>(place, arrangement),
            .layout = arrangement.layout,
            .owns_gaps = true};
}

DeviceView DeviceView::of(const halide_buffer_t& buffer) {
    Attachment attached = Attached::all().find(buffer.device);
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
    const std::uint64_t needed = view.layout.end() * storage.cell_size();
    if (view.layout.begin() < 0 || needed > storage.shape().bytes ||
        buffer.type.bytes() > storage.cell_size()) {
        base::fail(ErrorCode::invalid_argument,
                   "the buffer's shape or type no longer fits its {} on the device",
                   base::describe_bytes(storage.shape().bytes));
    }
    return std::move(view);
}

void attach(halide_buffer_t& buffer, const halide_device_interface_t& interface, DeviceView view) {
    buffer.device = Attached::all().add({std::move(view), Layout::of(buffer).axes});
    buffer.device_interface = &interface;
}

StoragePtr detach(halide_buffer_t& buffer) {
    buffer.device_interface = nullptr;
    return Attached::all().remove(std::exchange(buffer.device, 0));
}

}  // namespace polyglaze::halide
