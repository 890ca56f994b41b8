#include "image/ports.hpp"

#include <utility>
#include <vector>

namespace polyglaze::image {
namespace {

class ViewFeed final : public Feed {
public:
    ViewFeed(const ConstImageView& pixels, std::shared_ptr<const void> owner)
        : pixels_(pixels), owner_(std::move(owner)) {}

    Fill reader(const Rect& area, const Packing& packing) override {
        return [pixels = pixels_, owner = owner_, area, packing](std::byte* to) {
            pack(pixels, area, packing, to);
        };
    }

    std::span<std::byte> in_place(const Rect& area, const Packing& packing) override {
        return already_packed(pixels_, area, packing);
    }

private:
    ConstImageView pixels_;
    std::shared_ptr<const void> owner_;
};

class ViewOutlet final : public Outlet {
public:
    explicit ViewOutlet(const ImageView& pixels) : pixels_(pixels) {}

    Drain writer(const Rect& area, const Packing& packing) override {
        return [pixels = pixels_, area, packing](const std::byte* from) {
            unpack(from, packing, area, pixels);
        };
    }

    std::span<std::byte> in_place(const Rect& area, const Packing& packing) override {
        return already_packed(pixels_, area, packing);
    }

private:
    ImageView pixels_;
};

}  // namespace

std::shared_ptr<Feed> feed_from(const ConstImageView& pixels) {
    return std::make_shared<ViewFeed>(pixels, nullptr);
}

std::shared_ptr<Feed> feed_from_copy_of(const ConstImageView& pixels) {
    const Size size{pixels.width, pixels.height};
    const Packing packing = packing_for(pixels);
    const auto copy = std::make_shared<std::vector<std::byte>>(packing.bytes(size));
    pack(pixels, Rect::of(size), packing, copy->data());
    return std::make_shared<ViewFeed>(packed_view(pixels, packing, copy->data()), copy);
}

std::shared_ptr<Outlet> outlet_to(const ImageView& pixels) {
    return std::make_shared<ViewOutlet>(pixels);
}

}  // namespace polyglaze::image
