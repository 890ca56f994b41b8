#include "image/io/streams.hpp"

#include <deque>
#include <limits>
#include <vector>

#include "base/fail.hpp"
#include "hal/driver.hpp"
#include "image/io/callback_exception.hpp"
#include "runtime/memory/memory_pool.hpp"

namespace polyglaze::image {
namespace {

/// The memory of a strip. It keeps its pool alive, since a tile may outlive its source or sink.
struct StripMemory {
    std::shared_ptr<runtime::MemoryPool> pool;
    runtime::MemoryPool::Lease lease;
};

/// Without a pool, the heap returns each strip to the system, and the next one's page faults take
/// longer than copying it does.
std::shared_ptr<runtime::MemoryPool> make_strip_pool() {
    constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();
    const auto allocate = [](const runtime::Allocation::Shape& shape) {
        return hal::allocate_on_heap(shape.bytes);
    };
    return std::make_shared<runtime::MemoryPool>(allocate, no_limit, no_limit);
}

/// Some rows of an image, of its full width.
struct Strip {
    Rect rect;
    PixelFormat format;
    std::shared_ptr<const StripMemory> memory;

    Region region() const { return {0, rect.top, rect.right, rect.size().height}; }

    ImageView view() const {
        const std::int64_t sample = sample_size(format.type);
        const std::int64_t pixel = sample * format.channels;
        return {memory->lease->memory().host_address(),
                rect.right,
                rect.size().height,
                format,
                {.row = pixel * rect.right, .pixel = pixel, .channel = sample}};
    }

    /// Where the strip's part of `area` starts among the packed bytes of `area`.
    std::uint64_t offset_in(const Rect& area) const {
        return Packing{format}.bytes({area.size().width, rect.intersection(area).top - area.top});
    }

    Rect part_of(const Rect& area) const { return rect.intersection(area).relative_to(rect); }
};

/// The strips of an image that are in memory: a window that moves down.
class RowWindow {
public:
    RowWindow(const Size& size, const PixelFormat& format) : size_(size), format_(format) {
        constexpr std::int64_t strip_bytes = 1 << 20;
        const auto row = static_cast<std::int64_t>(Packing{format}.bytes({size.width, 1}));
        rows_per_strip_ = divide_up(strip_bytes, row);
    }

    /// Returns the strips that hold `area`. Calls `open` for each strip that has to be added.
    template <class Open>
    std::vector<Strip> covering(const Rect& area, const Open& open) {
        while (end_ < area.bottom) {
            const Rect rect{0, end_, size_.width, std::min(end_ + rows_per_strip_, size_.height)};
            StripMemory memory{pool_, pool_->take(Packing{format_}.bytes(rect.size()))};
            strips_.push_back({rect, format_, std::make_shared<StripMemory>(std::move(memory))});
            end_ = rect.bottom;
            open(strips_.back());
            if (end_ <= first_wanted_) {
                strips_.clear();
            }
        }
        if (strips_.empty() || area.top < strips_.front().rect.top) {
            base::fail(ErrorCode::device_lost,
                       "a device failed that held the only copy of a callback's rows");
        }
        const std::int64_t top = strips_.front().rect.top;
        return {strips_.begin() + (area.top - top) / rows_per_strip_,
                strips_.begin() + divide_up(area.bottom - top, rows_per_strip_)};
    }

    /// Frees the strips that lie wholly above `row`, and calls `close` for each of them first.
    template <class Close>
    void drop_above(std::int64_t row, const Close& close) {
        first_wanted_ = row;
        for (; !strips_.empty() && strips_.front().rect.bottom <= row; strips_.pop_front()) {
            close(strips_.front());
        }
    }

private:
    Size size_;
    PixelFormat format_;
    std::int64_t rows_per_strip_ = 1;
    std::int64_t end_ = 0;
    std::int64_t first_wanted_ = 0;
    std::shared_ptr<runtime::MemoryPool> pool_ = make_strip_pool();
    std::deque<Strip> strips_;
};

class CallbackSource final : public TileSource {
public:
    CallbackSource(const RegionSource& source, const Size& size, const PixelFormat& format)
        : source_(source), window_(size, format) {}

    TileReader reader(const Rect& area, const Packing& packing) override {
        const auto supply = [&](const Strip& strip) { source_(strip.region(), strip.view()); };
        // The device that asks is to blame neither for the callback nor for rows that are gone.
        std::vector<Strip> strips = run_callback([&] { return window_.covering(area, supply); });
        return [strips = std::move(strips), area, packing](std::byte* to) {
            for (const Strip& strip : strips) {
                pack(strip.view(), strip.part_of(area), packing, to + strip.offset_in(area));
            }
        };
    }

    void forget_above(std::int64_t row) override {
        window_.drop_above(row, [](const Strip&) {});
    }

private:
    const RegionSource& source_;
    RowWindow window_;
};

class CallbackSink final : public TileSink {
public:
    CallbackSink(const RegionSink& sink, const Size& size, const PixelFormat& format)
        : sink_(sink), window_(size, format) {}

    TileWriter writer(const Rect& area, const Packing& packing) override {
        return [strips = window_.covering(area, [](const Strip&) {}), area,
                packing](const std::byte* from) {
            for (const Strip& strip : strips) {
                unpack(from + strip.offset_in(area), packing, strip.part_of(area), strip.view());
            }
        };
    }

    void complete_above(std::int64_t row) override {
        window_.drop_above(row, [&](const Strip& strip) {
            run_callback([&] { sink_(strip.region(), strip.view()); });
        });
    }

private:
    const RegionSink& sink_;
    RowWindow window_;
};

}  // namespace

std::shared_ptr<TileSource> make_stream_source(const RegionSource& source, const Size& size,
                                               const PixelFormat& format) {
    return std::make_shared<CallbackSource>(source, size, format);
}

std::shared_ptr<TileSink> make_stream_sink(const RegionSink& sink, const Size& size,
                                           const PixelFormat& format) {
    return std::make_shared<CallbackSink>(sink, size, format);
}

}  // namespace polyglaze::image
