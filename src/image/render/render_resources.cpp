#include "image/render/render_resources.hpp"

#include "image/io/host_samples.hpp"
#include "image/io/streams.hpp"

namespace polyglaze::image {

std::shared_ptr<TileSource> feed_for(const Node::Operation& source, const Size& size,
                                     const Destination& destination) {
    if (const auto* stream = std::get_if<StreamSource>(&source)) {
        return feed_from(stream->supply, size, stream->format);
    }
    const auto& [pixels, place, owner] = std::get<HostSource>(source);
    // An early tile's result must not replace what a later tile still reads.
    const bool is_overwritten = destination.host && overlap(pixels, *destination.host);
    return is_overwritten ? feed_from_copy_of(pixels, place) : feed_from(pixels, place);
}

std::shared_ptr<TileSink> outlet_for(const Destination& destination, const Size& size) {
    return destination.host ? outlet_to(*destination.host, destination.place)
                            : outlet_to(*destination.sink, size, destination.format);
}

const TileBuffer& RenderResources::whole(const StoredImage& slot) {
    TileBuffer& piece = wholes_[{slot.node, slot.is_result}];
    if (piece.buffer) {
        return piece;
    }
    const Rect all = Rect::of(graph_.nodes[slot.node].size);
    if (slot.is_source || slot.is_external) {
        const DeviceSource& memory = slot.is_source
                                         ? std::get<DeviceSource>(graph_.nodes[slot.node].operation)
                                         : *destination_.surface;
        piece = {memory.buffer, all, memory.lent};
    } else {
        piece = make_tile_buffer(slot.packing, all);
    }
    return piece;
}

std::shared_ptr<TileSource> RenderResources::make_feed(const Graph::Node& source) const {
    std::shared_ptr<TileSource> feed = feed_for(source.operation, source.size, destination_);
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

SpillFile& RenderResources::spool(const StoredImage& slot) {
    return spools_.try_emplace(slot.node, graph_.nodes[slot.node].size).first->second;
}

TileSource& RenderResources::feed(const StoredImage& slot) {
    if (slot.is_spilled) {
        return spool(slot);
    }
    std::shared_ptr<TileSource>& feed = sources_[slot.node];
    if (!feed) {
        feed = make_feed(graph_.nodes[slot.node]);
    }
    return *feed;
}

TileSink& RenderResources::outlet(const StoredImage& slot) {
    if (slot.is_spilled) {
        return spool(slot);
    }
    if (destination_.tally) {
        return *destination_.tally;
    }
    if (!result_) {
        result_ = outlet_for(destination_, graph_.nodes[slot.node].size);
        if (!is_device_type(destination_.format.type)) {
            result_ = outlet_from_floats(result_, destination_.format);
        }
    }
    return *result_;
}

TileQueue& RenderResources::tiles_left(const StoredImage& slot) {
    const Rect area = slot.is_result && destination_.host ? destination_.place
                                                          : Rect::of(graph_.nodes[slot.node].size);
    if (slot.is_whole) {
        return left_of_whole_.emplace(area);
    }
    return left_to_deliver_.try_emplace({slot.node, slot.is_result}, area).first->second;
}

void RenderResources::forget(const StoredImage& slot) {
    wholes_.erase({slot.node, false});
    // After a device's failure, a stream could not be read again.
    if (!graph_.nodes[slot.node].is_stream()) {
        spools_.erase(slot.node);
        left_to_deliver_.erase({slot.node, false});
    }
}

void RenderResources::start_afresh() {
    wholes_.clear();
}

}  // namespace polyglaze::image
