#include "image/render/render_resources.hpp"

#include "image/io/host_samples.hpp"
#include "image/io/streams.hpp"

namespace polyglaze::image {

std::shared_ptr<TileSource> feed_for(const Node& source, const Destination& destination) {
    if (const auto* stream = std::get_if<StreamSource>(&source.operation)) {
        return feed_from(stream->supply, source.size, stream->format);
    }
    const auto& [pixels, place, owner] = std::get<HostSource>(source.operation);
    // An early tile's result must not replace what a later tile still reads.
    const bool is_overwritten = destination.host && overlap(pixels, *destination.host);
    return is_overwritten ? feed_from_copy_of(pixels, place) : feed_from(pixels, place);
}

std::shared_ptr<TileSink> outlet_for(const Destination& destination, const Size& size) {
    return destination.host ? outlet_to(*destination.host, destination.place)
                            : outlet_to(*destination.sink, size, destination.format);
}

const TileBuffer& RenderResources::whole(const Slot& slot) {
    TileBuffer& piece = wholes_[{slot.node, slot.is_result}];
    if (piece.buffer) {
        return piece;
    }
    const Rect all = Rect::of(slot.node->size);
    if (slot.is_source || slot.is_lent) {
        const DeviceSource& memory =
            slot.is_source ? std::get<DeviceSource>(slot.node->operation) : *destination_.surface;
        piece = {memory.buffer, all, memory.lent};
    } else {
        piece = make_piece(slot.packing, all);
    }
    return piece;
}

std::shared_ptr<TileSource> RenderResources::make_feed(const Node& source) const {
    std::shared_ptr<TileSource> feed = feed_for(source, destination_);
    if (is_device_type(source.host_format().type)) {
        return feed;
    }
    // Floats that stay on a device stand for their image, and may yet become integers.
    const bool leaves_device =
        destination_.host || destination_.sink != nullptr || destination_.tally;
    const bool asks_for_floats = is_float(destination_.format.type) && leaves_device;
    return feed_as_floats(std::move(feed), source.host_format(),
                          asks_for_floats ? LargeIntegers::round : LargeIntegers::refuse);
}

SpillFile& RenderResources::spool(const Slot& slot) {
    return spools_.try_emplace(slot.node, slot.node->size).first->second;
}

TileSource& RenderResources::feed(const Slot& slot) {
    if (slot.is_spilled) {
        return spool(slot);
    }
    std::shared_ptr<TileSource>& feed = sources_[slot.node];
    if (!feed) {
        feed = make_feed(*slot.node);
    }
    return *feed;
}

TileSink& RenderResources::outlet(const Slot& slot) {
    if (slot.is_spilled) {
        return spool(slot);
    }
    if (destination_.tally) {
        return *destination_.tally;
    }
    if (!result_) {
        result_ = outlet_for(destination_, slot.node->size);
        if (!is_device_type(destination_.format.type)) {
            result_ = outlet_from_floats(result_, destination_.format);
        }
    }
    return *result_;
}

TileQueue& RenderResources::tiles_left(const Slot& slot) {
    const Rect area =
        slot.is_result && destination_.host ? destination_.place : Rect::of(slot.node->size);
    if (slot.whole) {
        return left_of_whole_.emplace(area);
    }
    return left_to_deliver_.try_emplace({slot.node, slot.is_result}, area).first->second;
}

void RenderResources::forget(const Slot& slot) {
    wholes_.erase({slot.node, false});
    // After a device's failure, a stream could not be read again.
    if (!slot.node->is_stream()) {
        spools_.erase(slot.node);
        left_to_deliver_.erase({slot.node, false});
    }
}

void RenderResources::start_afresh() {
    wholes_.clear();
}

}  // namespace polyglaze::image
