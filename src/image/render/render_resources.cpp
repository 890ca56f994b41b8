#include "image/render/render_resources.hpp"

#include "image/io/host_samples.hpp"

namespace polyglaze::image {

const TileBuffer& RenderResources::whole(const StoredImage& image) {
    TileBuffer& buffer = whole_images_[{image.node, image.is_result}];
    if (buffer.buffer) {
        return buffer;
    }
    const Rect all = Rect::of(graph_.nodes[image.node].size);
    if (image.is_source || image.is_external) {
        const DeviceSource& memory =
            image.is_source ? std::get<DeviceSource>(graph_.nodes[image.node].operation)
                            : *destination_.surface;
        buffer = {memory.buffer, all, memory.external};
    } else {
        buffer = make_tile_buffer(image.packing, all);
    }
    return buffer;
}

std::shared_ptr<TileSource> RenderResources::make_source(const Graph::Node& node) const {
    std::shared_ptr<TileSource> tiles = make_tile_source(node.operation, node.size, destination_);
    if (is_device_type(node.host_format().type)) {
        return tiles;
    }
    // Large integers may be rounded only if the caller asks for floats. A result that stays on a
    // device is in floats too, but may yet be stored as integers.
    const bool leaves_device =
        destination_.host || destination_.sink != nullptr || destination_.histogram;
    const bool asks_for_floats = is_float(destination_.format.type) && leaves_device;
    return source_as_floats(std::move(tiles), node.host_format(),
                            asks_for_floats ? LargeIntegers::round : LargeIntegers::refuse);
}

SpillFile& RenderResources::spill_file(const StoredImage& image) {
    return spill_files_.try_emplace(image.node, graph_.nodes[image.node].size).first->second;
}

TileSource& RenderResources::source(const StoredImage& image) {
    if (image.is_spilled) {
        return spill_file(image);
    }
    std::shared_ptr<TileSource>& tiles = sources_[image.node];
    if (!tiles) {
        tiles = make_source(graph_.nodes[image.node]);
    }
    return *tiles;
}

TileSink& RenderResources::sink(const StoredImage& image) {
    if (image.is_spilled) {
        return spill_file(image);
    }
    if (destination_.histogram) {
        return *destination_.histogram;
    }
    if (!result_) {
        result_ = make_tile_sink(destination_, graph_.nodes[image.node].size);
        if (!is_device_type(destination_.format.type)) {
            result_ = sink_from_floats(result_, destination_.format);
        }
    }
    return *result_;
}

bool RenderResources::is_in_callers_memory(const StoredImage& image) const {
    if (!image.crosses_to_host() || image.is_spilled) {
        return false;
    }
    return image.is_result ? destination_.host.has_value()
                           : std::holds_alternative<HostSource>(graph_.nodes[image.node].operation);
}

TileQueue& RenderResources::tiles_left(const StoredImage& image) {
    const Rect area = image.is_result && destination_.host
                          ? destination_.place
                          : Rect::of(graph_.nodes[image.node].size);
    if (image.is_whole) {
        return left_of_whole_.emplace(area);
    }
    return left_to_deliver_.try_emplace({image.node, image.is_result}, area).first->second;
}

void RenderResources::release(const StoredImage& image) {
    whole_images_.erase({image.node, false});
    // A spilled stream is kept, since it could not be read again after a device's failure.
    if (!graph_.nodes[image.node].is_stream()) {
        spill_files_.erase(image.node);
        left_to_deliver_.erase({image.node, false});
    }
}

void RenderResources::drop_device_images() {
    whole_images_.clear();
}

}  // namespace polyglaze::image
