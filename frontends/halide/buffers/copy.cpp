#include "buffers/copy.hpp"

#include "base/fail.hpp"
#include "buffers/transfer.hpp"
#include "runtime/memory/staging.hpp"

namespace polyglaze::halide {
namespace {

/// Whether the rows are so short that it is faster to transfer everything from the first element to
/// the last, gaps included.
bool is_finely_divided(const ElementLayout& layout, const Rectangles& rectangles) {
    constexpr std::uint64_t short_row = 32;
    constexpr std::int64_t most_waste = 8;
    const bool is_one_run = rectangles.size() == 1 && rectangles.front().rows == 1;
    return !rectangles.empty() && !is_one_run && rectangles.front().length < short_row &&
           layout.end() - layout.begin() <= most_waste * layout.count();
}

bool is_all_of(const Storage& storage, const HostArray& host, const Rectangles& rectangles) {
    return rectangles.size() == 1 && host.size == storage.stored_size() &&
           rectangles.front().length * host.size == storage.shape().bytes;
}

void transfer_texture(Queue& queue, runtime::Direction direction, const Storage& storage,
                      std::byte* host) {
    const hal::Texture& texture = *storage.shape().texture;
    const std::uint64_t row = texture.row_bytes();
    const runtime::Transfer all_rows{
        direction, storage.memory(), {0, row, texture.height, row, row}};
    const hal::FencePtr fence = runtime::queue_transfer(*queue.device(), all_rows, host).fence;
    queue.note_queued(fence);
    fence->wait();
}

/// A copy on the host of a whole texture, or of a linear view with its gaps.
class HostMirror {
public:
    HostMirror(Queue& queue, const DeviceView& view)
        : queue_(queue),
          storage_(*view.storage),
          is_texture_(storage_.shape().texture),
          first_(is_texture_ ? 0 : view.layout.begin()),
          count_(is_texture_ ? storage_.shape().bytes / storage_.stored_size()
                             : view.layout.end() - first_),
          bytes_(count_ * storage_.stored_size()),
          view_{{bytes_.data(), storage_.stored_size()}, view.layout} {
        view_.layout.offset -= static_cast<std::int64_t>(first_);
    }

    const HostView& view() const { return view_; }
    bool has_gaps() const { return std::cmp_less(view_.layout.count(), count_); }

    void fetch() {
        if (is_texture_) {
            transfer_texture(queue_, runtime::Direction::download, storage_, bytes_.data());
        } else {
            download_rectangles(queue_, view_.array, storage_, {{{first_}, {}, count_}});
        }
    }

    void store() {
        if (is_texture_) {
            transfer_texture(queue_, runtime::Direction::upload, storage_, bytes_.data());
        } else {
            upload_rectangles(queue_, storage_, view_.array, {{{first_}, {}, count_}});
        }
    }

private:
    Queue& queue_;
    Storage& storage_;
    bool is_texture_;
    std::uint64_t first_;
    std::uint64_t count_;
    std::vector<std::byte> bytes_;
    HostView view_;
};

void copy_linear(Queue& queue, const DeviceView& to, const DeviceView& from) {
    for (const compute::Rectangle& rectangle : rectangles_between(to.layout, from.layout)) {
        queue.queued(queue.driver().copy(to.storage->memory(), from.storage->memory(),
                                         rectangle.in_bytes(to.storage->stored_size()), {}),
                     "copies", "copy");
    }
}

}  // namespace

void copy(const QueuePtr& current, const DeviceView& to, const HostView& from) {
    Storage& storage = *to.storage;
    if (storage.is_render_target()) {
        base::fail(ErrorCode::unsupported, "only a kernel can write the render target");
    }
    Queue& queue = *storage.queue_for(current);
    const Queue::DeviceLock device_lock(queue);
    const Rectangles rectangles = rectangles_between(to.layout, from.layout);
    const bool is_texture = storage.shape().texture.has_value();
    const bool may_fill_span =
        to.owns_gaps || to.layout.count() == to.layout.end() - to.layout.begin();
    if (is_texture && is_all_of(storage, from.array, rectangles)) {
        transfer_texture(queue, runtime::Direction::upload, storage,
                         from.array.data + rectangles.front().from.offset * from.array.size);
    } else if (is_texture || (may_fill_span && is_finely_divided(to.layout, rectangles))) {
        HostMirror mirror(queue, to);
        if (is_texture && mirror.has_gaps()) {
            mirror.fetch();
        }
        copy(mirror.view(), from);
        mirror.store();
    } else {
        upload_rectangles(queue, storage, from.array, rectangles);
    }
}

void copy(const QueuePtr& current, const HostView& to, const DeviceView& from) {
    Storage& storage = *from.storage;
    Queue& queue = *storage.queue_for(current);
    const Queue::DeviceLock device_lock(queue);
    const Rectangles rectangles = rectangles_between(from.layout, to.layout);
    const bool is_texture = storage.shape().texture.has_value();
    if (is_texture && is_all_of(storage, to.array, rectangles)) {
        transfer_texture(queue, runtime::Direction::download, storage,
                         to.array.data + rectangles.front().from.offset * to.array.size);
    } else if (is_texture || is_finely_divided(from.layout, rectangles)) {
        HostMirror mirror(queue, from);
        mirror.fetch();
        copy(to, mirror.view());
    } else {
        download_rectangles(queue, to.array, storage, rectangles);
    }
}

void copy(const QueuePtr& current, const DeviceView& to, const DeviceView& from,
          const halide_type_t& type) {
    const QueuePtr queue = to.storage->queue_for(current);
    const std::size_t stored_size = to.storage->stored_size();
    const ElementLayout packed = to.layout.packed();
    if (queue != from.storage->queue_for(current) || stored_size != from.storage->stored_size() ||
        to.storage->shape().texture || from.storage->shape().texture) {
        std::vector<std::byte> bytes(packed.count() * type.bytes());
        const HostView between{{bytes.data(), type.bytes(), type.code}, packed};
        copy(current, between, from);
        copy(current, to, between);
        return;
    }
    const Queue::DeviceLock device_lock(*queue);
    if (to.storage->memory().underlying_object() != from.storage->memory().underlying_object()) {
        copy_linear(*queue, to, from);
        return;
    }
    const DeviceView between =
        DeviceView::allocate(queue, {{packed.count() * stored_size}, stored_size, packed});
    copy_linear(*queue, between, from);
    copy_linear(*queue, to, between);
}

}  // namespace polyglaze::halide
