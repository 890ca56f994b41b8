#include "image/io/host_views.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace polyglaze::image {
namespace {

/// As `pack`, for an area that reaches beyond the pixels. The samples there are zero.
void pack_with_margin(const ConstImageView& pixels, const Rect& area, const Packing& packing,
                      std::byte* to) {
    std::fill_n(to, packing.bytes(area.size()), std::byte{});
    const Rect present = area.intersection(Rect::of({pixels.width, pixels.height}));
    if (present.is_empty()) {
        return;
    }
    std::vector<std::byte> part(packing.bytes(present.size()));
    pack(pixels, present, packing, part.data());
    const auto [width, height] = area.size();
    const Strides strides =
        packed_view({nullptr, width, height, pixels.format}, packing, to).strides;
    unpack(part.data(), packing, present.relative_to(area),
           {to, width, height, pixels.format, strides});
}

class ViewSource final : public TileSource {
public:
    ViewSource(ConstImageView pixels, const Rect& place, std::shared_ptr<const void> owner)
        : pixels_(std::move(pixels)), place_(place), owner_(std::move(owner)) {}

    TileReader reader(const Rect& area, const Packing& packing) override {
        const auto copy = place_.contains(area) ? pack : pack_with_margin;
        return [copy, pixels = pixels_, owner = owner_, part = area.relative_to(place_),
                packing](std::byte* to) { copy(pixels, part, packing, to); };
    }

    RowsInPlace in_place(const Rect& area, const Packing& packing) override {
        if (!place_.contains(area)) {
            return {};
        }
        return rows_in_place(pixels_, area.relative_to(place_), packing);
    }

private:
    ConstImageView pixels_;
    Rect place_;
    std::shared_ptr<const void> owner_;
};

class ViewSink final : public TileSink {
public:
    ViewSink(ImageView pixels, const Rect& place) : pixels_(std::move(pixels)), place_(place) {}

    TileWriter writer(const Rect& area, const Packing& packing) override {
        return [pixels = pixels_, part = area.relative_to(place_), packing](const std::byte* from) {
            unpack(from, packing, part, pixels);
        };
    }

    RowsInPlace in_place(const Rect& area, const Packing& packing) override {
        return rows_in_place(pixels_, area.relative_to(place_), packing);
    }

private:
    ImageView pixels_;
    Rect place_;
};

}  // namespace

std::shared_ptr<TileSource> make_view_source(const ConstImageView& pixels, const Rect& place) {
    return std::make_shared<ViewSource>(pixels, place, nullptr);
}

std::shared_ptr<TileSource> make_snapshot_source(const ConstImageView& pixels, const Rect& place) {
    const Packing packing = packing_for(pixels);
    const auto copy = std::make_shared<std::vector<std::byte>>(packing.bytes(place.size()));
    pack(pixels, Rect::of(place.size()), packing, copy->data());
    return std::make_shared<ViewSource>(packed_view(pixels, packing, copy->data()), place, copy);
}

std::shared_ptr<TileSink> make_view_sink(const ImageView& pixels, const Rect& place) {
    return std::make_shared<ViewSink>(pixels, place);
}

}  // namespace polyglaze::image
