#include "image/io/destination.hpp"

#include "image/io/host_views.hpp"
#include "image/io/streams.hpp"

namespace polyglaze::image {

std::shared_ptr<TileSource> make_tile_source(const Node::Operation& source, const Size& size,
                                             const Destination& destination) {
    if (const auto* stream = std::get_if<StreamSource>(&source)) {
        return make_stream_source(stream->supply, size, stream->format);
    }
    const auto& [pixels, place, owner] = std::get<HostSource>(source);
    // An early tile's result must not replace what a later tile still reads.
    const bool is_overwritten = destination.host && overlap(pixels, *destination.host);
    return is_overwritten ? make_snapshot_source(pixels, place) : make_view_source(pixels, place);
}

std::shared_ptr<TileSink> make_tile_sink(const Destination& destination, const Size& size) {
    return destination.host ? make_view_sink(*destination.host, destination.place)
                            : make_stream_sink(*destination.sink, size, destination.format);
}

}  // namespace polyglaze::image
