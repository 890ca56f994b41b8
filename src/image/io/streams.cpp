#include "image/io/streams.hpp"

#include <deque>
#include <vector>

#include "base/fail.hpp"
#include "hal/driver.hpp"
#include "image/io/callback_exception.hpp"

namespace polyglaze::image {
namespace {

/// Some rows of an image, of its full width.
struct Band {
    Rect rect;
    PixelFormat format;
    std::shared_ptr<hal::Memory> memory;

    Region region() const { return {0, rect.top, rect.right, rect.size().height}; }

    ImageView view() const {
        const std::int64_t sample = sample_size(format.type);
        const std::int64_t pixel = sample * format.channels;
        return {memory->host_address(),
                rect.right,
                rect.size().height,
                format,
                {.row = pixel * rect.right, .pixel = pixel, .channel = sample}};
    }

    /// Where its part of `area` starts, when that is packed.
    std::uint64_t offset_in(const Rect& area) const {
        return Packing{format}.bytes({area.size().width, rect.intersection(area).top - area.top});
    }

    Rect part_of(const Rect& area) const { return rect.intersection(area).relative_to(rect); }
};

/// The bands of an image that are in memory: a window that moves down.
class RowWindow {
public:
    RowWindow(const Size& size, const PixelFormat& format) : size_(size), format_(format) {
        constexpr std::int64_t band_bytes = 1 << 20;
        const auto row = static_cast<std::int64_t>(Packing{format}.bytes({size.width, 1}));
        rows_per_band_ = divide_up(band_bytes, row);
    }

    /// Calls `open` for each band that has to be added.
    template <class Open>
    std::vector<Band> covering(const Rect& area, const Open& open) {
        while (end_ < area.bottom) {
            const Rect rect{0, end_, size_.width, std::min(end_ + rows_per_band_, size_.height)};
            bands_.push_back(
                {rect, format_, hal::allocate_on_heap(Packing{format_}.bytes(rect.size()))});
            end_ = rect.bottom;
            open(bands_.back());
            if (end_ <= first_wanted_) {
                bands_.clear();
            }
        }
        if (bands_.empty() || area.top < bands_.front().rect.top) {
            base::fail(ErrorCode::device_lost,
                       "a device failed that held the only copy of a callback's rows");
        }
        const std::int64_t top = bands_.front().rect.top;
        return {bands_.begin() + (area.top - top) / rows_per_band_,
                bands_.begin() + divide_up(area.bottom - top, rows_per_band_)};
    }

    /// Calls `close` for each band that goes.
    template <class Close>
    void drop_above(std::int64_t row, const Close& close) {
        first_wanted_ = row;
        for (; !bands_.empty() && bands_.front().rect.bottom <= row; bands_.pop_front()) {
            close(bands_.front());
        }
    }

private:
    Size size_;
    PixelFormat format_;
    std::int64_t rows_per_band_ = 1;
    std::int64_t end_ = 0;
    std::int64_t first_wanted_ = 0;
    std::deque<Band> bands_;
};

class StreamFeed final : public TileSource {
public:
    StreamFeed(const RegionSource& source, const Size& size, const PixelFormat& format)
        : source_(source), window_(size, format) {}

    Fill reader(const Rect& area, const Packing& packing) override {
        const auto supply = [&](const Band& band) { source_(band.region(), band.view()); };
        // Rows that are gone are no fault of the device that asks for them either.
        std::vector<Band> bands = shielded([&] { return window_.covering(area, supply); });
        return [bands = std::move(bands), area, packing](std::byte* to) {
            for (const Band& band : bands) {
                pack(band.view(), band.part_of(area), packing, to + band.offset_in(area));
            }
        };
    }

    void forget_above(std::int64_t row) override {
        window_.drop_above(row, [](const Band&) {});
    }

private:
    const RegionSource& source_;
    RowWindow window_;
};

class StreamOutlet final : public TileSink {
public:
    StreamOutlet(const RegionSink& sink, const Size& size, const PixelFormat& format)
        : sink_(sink), window_(size, format) {}

    Drain writer(const Rect& area, const Packing& packing) override {
        return [bands = window_.covering(area, [](const Band&) {}), area,
                packing](const std::byte* from) {
            for (const Band& band : bands) {
                unpack(from + band.offset_in(area), packing, band.part_of(area), band.view());
            }
        };
    }

    void complete_above(std::int64_t row) override {
        window_.drop_above(
            row, [&](const Band& band) { shielded([&] { sink_(band.region(), band.view()); }); });
    }

private:
    const RegionSink& sink_;
    RowWindow window_;
};

}  // namespace

std::shared_ptr<TileSource> feed_from(const RegionSource& source, const Size& size,
                                      const PixelFormat& format) {
    return std::make_shared<StreamFeed>(source, size, format);
}

std::shared_ptr<TileSink> outlet_to(const RegionSink& sink, const Size& size,
                                    const PixelFormat& format) {
    return std::make_shared<StreamOutlet>(sink, size, format);
}

}  // namespace polyglaze::image
