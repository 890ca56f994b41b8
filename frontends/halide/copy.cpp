#include "copy.hpp"

#include "base/fail.hpp"
#include "runtime/memory/staging.hpp"
#include "transfer.hpp"

namespace polyglaze::halide {
namespace {

/// Whether moving all from its first element to its last beats moving these rectangles.
bool is_finely_divided(const Layout& layout, const Rectangles& rectangles) {
    constexpr std::uint64_t short_row = 32;
    constexpr std::int64_t most_waste = 8;
    const bool is_one_run = rectangles.size() == 1 && rectangles.front().rows == 1;
    return !rectangles.empty() && !is_one_run && rectangles.front().length < short_row &&
           layout.end() - layout.begin() <= most_waste * layout.count();
}

bool is_all_of(const Storage& storage, const Cells& host, const Rectangles& rectangles) {
    return rectangles.size() == 1 && host.size == storage.cell_size() &&
           rectangles.front().length * host.size == storage.shape().bytes;
}

void transfer_texture(Place& place, runtime::Direction direction, const Storage& storage,
                      std::byte* host) {
    const hal::Texture& texture = *storage.shape().texture;
    const std::uint64_t row = texture.row_bytes();
    const runtime::Transfer all_rows{
        direction, storage.memory(), {0, row, texture.height, row, row}};
    const hal::FencePtr fence = runtime::queue_transfer(*place.device(), all_rows, host).fence;
    place.note_queued(fence);
    fence->wait();
}

/// A copy on the host of a whole texture, or of a linear view with its gaps.
class Mirror {
public:
    Mirror(Place& place, const DeviceView& view)
        : place_(place),
          storage_(*view.storage),
          is_texture_(storage_.shape().texture),
          first_(is_texture_ ? 0 : view.layout.begin()),
          count_(is_texture_ ? storage_.shape().bytes / storage_.cell_size()
                             : view.layout.end() - first_),
          bytes_(count_ * storage_.cell_size()),
          view_{{bytes_.data(), storage_.cell_size()}, view.layout} {
        view_.layout.offset -= static_cast<std::int64_t>(first_);
    }

    const HostView& view() const { return view_; }
    bool has_gaps() const { return std::cmp_less(view_.layout.count(), count_); }

    void fetch() {
        if (is_texture_) {
            transfer_texture(place_, runtime::Direction::download, storage_, bytes_.data());
        } else {
            download_rectangles(place_, view_.cells, storage_, {{{first_}, {}, count_}});
        }
    }

    void store() {
        if (is_texture_) {
            transfer_texture(place_, runtime::Direction::upload, storage_, bytes_.data());
        } else {
            upload_rectangles(place_, storage_, view_.cells, {{{first_}, {}, count_}});
        }
    }

private:
    Place& place_;
    Storage& storage_;
    bool is_texture_;
    std::uint64_t first_;
    std::uint64_t count_;
    std::vector<std::byte> bytes_;
    HostView view_;
};

void copy_linear(Place& place, const DeviceView& to, const DeviceView& from) {
    for (const compute::Rectangle& rectangle : rectangles_between(to.layout, from.layout)) {
        place.queued(place.driver().copy(to.storage->memory(), from.storage->memory(),
                                         rectangle.in_bytes(to.storage->cell_size()), {}),
                     "copies", "copy");
    }
}

}  // namespace

void copy(const PlacePtr& current, const DeviceView& to, const HostView& from) {
    Storage& storage = *to.storage;
    if (storage.is_render_target()) {
        base::fail(ErrorCode::unsupported, "only a kernel can write the render target");
    }
    Place& place = *storage.served_by(current);
    const Place::Visit visit(place);
    const Rectangles rectangles = rectangles_between(to.layout, from.layout);
    const bool is_texture = storage.shape().texture.has_value();
    const bool may_fill_span =
        to.owns_gaps || to.layout.count() == to.layout.end() - to.layout.begin();
    if (is_texture && is_all_of(storage, from.cells, rectangles)) {
        transfer_texture(place, runtime::Direction::upload, storage,
                         from.cells.data + rectangles.front().from.offset * from.cells.size);
    } else if (is_texture || (may_fill_span && is_finely_divided(to.layout, rectangles))) {
        Mirror mirror(place, to);
        if (is_texture && mirror.has_gaps()) {
            mirror.fetch();
        }
        copy(mirror.view(), from);
        mirror.store();
    } else {
        upload_rectangles(place, storage, from.cells, rectangles);
    }
}

void copy(const PlacePtr& current, const HostView& to, const DeviceView& from) {
    Storage& storage = *from.storage;
    Place& place = *storage.served_by(current);
    const Place::Visit visit(place);
    const Rectangles rectangles = rectangles_between(from.layout, to.layout);
    const bool is_texture = storage.shape().texture.has_value();
    if (is_texture && is_all_of(storage, to.cells, rectangles)) {
        transfer_texture(place, runtime::Direction::download, storage,
                         to.cells.data + rectangles.front().from.offset * to.cells.size);
    } else if (is_texture || is_finely_divided(from.layout, rectangles)) {
        Mirror mirror(place, from);
        mirror.fetch();
        copy(to, mirror.view());
    } else {
        download_rectangles(place, to.cells, storage, rectangles);
    }
}

void copy(const PlacePtr& current, const DeviceView& to, const DeviceView& from,
          const halide_type_t& type) {
    const PlacePtr place = to.storage->served_by(current);
    const std::size_t cell_size = to.storage->cell_size();
    const Layout packed = to.layout.packed();
    if (place != from.storage->served_by(current) || cell_size != from.storage->cell_size() ||
        to.storage->shape().texture || from.storage->shape().texture) {
        std::vector<std::byte> bytes(packed.count() * type.bytes());
        const HostView between{{bytes.data(), type.bytes(), type.code}, packed};
        copy(current, between, from);
        copy(current, to, between);
        return;
    }
    const Place::Visit visit(*place);
    if (to.storage->memory().underlying_object() != from.storage->memory().underlying_object()) {
        copy_linear(*place, to, from);
        return;
    }
    const DeviceView between =
        DeviceView::allocate(place, {{packed.count() * cell_size}, cell_size, packed});
    copy_linear(*place, between, from);
    copy_linear(*place, to, between);
}

}  // namespace polyglaze::halide
