#include "storage.hpp"

#include <unordered_map>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"

namespace polyglaze::halide {
namespace {

/// Halide copies its buffers' structs at will, so the `device` field is all that identifies one.
class Attached {
public:
    static Attached& all() {
        static base::Immortal<Attached> instance;
        return *instance;
    }

    /// Applications take a GL buffer's field for its name, so it is just that unless it is taken.
    std::uint64_t add(DeviceView view) {
        const Storage& storage = *view.storage;
        std::uint64_t key =
            storage.is_render_target() ? ~std::uint64_t{0} : storage.memory().native_handle();
        const std::scoped_lock lock(mutex_);
        while (views_.contains(key)) {
            key = ++clashes_ << 32 | static_cast<std::uint32_t>(key);
        }
        views_.emplace(key, std::move(view));
        return key;
    }

    DeviceView find(std::uint64_t key) {
        const std::scoped_lock lock(mutex_);
        const auto found = views_.find(key);
        return found == views_.end() ? DeviceView() : found->second;
    }

    StoragePtr remove(std::uint64_t key) {
        const std::scoped_lock lock(mutex_);
        const auto node = views_.extract(key);
        return node ? node.mapped().storage : nullptr;
    }

private:
    std::mutex mutex_;
    std::unordered_map<std::uint64_t, DeviceView> views_;
    std::uint64_t clashes_ = 0;
};

/// The application may have moved or reordered the dimensions since. A texture keeps its strides.
Layout present_layout(const halide_buffer_t& buffer, const DeviceView& attached) {
    Layout layout = Layout::of(buffer);
    layout.offset = attached.layout.offset;
    if (attached.storage->shape().texture) {
        const auto& known = attached.layout.axes;
        for (std::size_t axis = 0; axis < layout.axes.size(); ++axis) {
            layout.axes[axis].stride = axis < known.size() ? known[axis].stride : 0;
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
      lease_(home_->device()->take_memory(shape_)) {}

Storage::Storage(PlacePtr home, Wrapped wrapped)
    : home_(std::move(home)),
      shape_(wrapped.arrangement.shape),
      cell_size_(wrapped.arrangement.cell_size),
      is_render_target_(wrapped.is_render_target),
      lease_(std::make_unique<runtime::Allocation>(std::move(wrapped.memory), shape_).release(),
             {}) {}

Storage::~Storage() {
    if (!is_reusable_) {
        runtime::MemoryPool::never_reuse(lease_);
    }
}

PlacePtr Storage::served_by(const PlacePtr& current) {
    if (current == home_ || !current->reaches(*home_)) {
        return home_;
    }
    is_reusable_ = false;  // Its next owner would not be ordered behind the other queue.
    return current;
}

std::uintptr_t Storage::give_handle() {
    is_reusable_ = false;
    return memory().native_handle();
}

void Storage::give_away() {
    is_reusable_ = false;
    if (!is_given_away_.exchange(true)) {
        memory().disown();
    }
}

DeviceView DeviceView::allocate(const PlacePtr& place, const Arrangement& arrangement) {
    return {std::make_shared<Storage>(place, arrangement), arrangement.layout, true};
}

DeviceView DeviceView::of(const halide_buffer_t& buffer) {
    DeviceView view = Attached::all().find(buffer.device);
    if (!view.storage) {
        base::fail(ErrorCode::invalid_argument, "the buffer {}",
                   buffer.device == 0 ? "has no memory on a device"
                                      : "has a device field that is freed, or not Polyglaze's");
    }
    const std::int64_t attached_count = view.layout.count();
    view.layout = present_layout(buffer, view);
    view.owns_gaps = view.owns_gaps && view.layout.count() == attached_count;
    const Storage& storage = *view.storage;
    const std::uint64_t needed = view.layout.end() * storage.cell_size();
    if (view.layout.begin() < 0 || needed > storage.shape().bytes ||
        buffer.type.bytes() > storage.cell_size()) {
        base::fail(ErrorCode::invalid_argument,
                   "the buffer's shape or type no longer fits its {} on the device",
                   base::describe_bytes(storage.shape().bytes));
    }
    return view;
}

void attach(halide_buffer_t& buffer, const halide_device_interface_t& interface, DeviceView view) {
    buffer.device = Attached::all().add(std::move(view));
    buffer.device_interface = &interface;
}

StoragePtr detach(halide_buffer_t& buffer) {
    buffer.device_interface = nullptr;
    return Attached::all().remove(std::exchange(buffer.device, 0));
}

}  // namespace polyglaze::halide
