#include "image/render/tile_runner.hpp"

#include <algorithm>
#include <utility>

#include "image/plan/tile_areas.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/memory/pinned_block.hpp"

namespace polyglaze::image {
namespace {

/// Memory may have been short only for a while, or for one part of the image.
constexpr std::uint64_t successes_before_growing = 32;

}  // namespace

Error error_on(const runtime::Device& device, const Error& error) {
    return base::error_within("on " + device.title(), error);
}

TileRunner::TileRunner(const RenderRequest& brief, runtime::DevicePtr device, std::size_t peers)
    : device_(std::move(device)),
      is_timed_(brief.is_timed()),
      graph_(brief.graph()),
      ready_(prepare(brief, device_, peers)),
      records_(ready_.tilings.size()),
      kernel_seconds_(ready_.passes.size()) {}

void TileRunner::begin_phase(std::size_t index, bool in_background) {
    phase_ = index;
    in_background_ = in_background;
    tile_size_ = tiling().tile;
    page_caches_.clear();
}

void TileRunner::submit(TileAttempt& flight, RenderResources& stores,
                        std::function<void(bool)> then) {
    TileBuffer result = submit_passes(flight, stores);
    while (load_missing_pages()) {
        flight.staging.clear();
        result = {};
        result = submit_passes(flight, stores);
    }
    const StoredImage& slot = plan().images[phase().outputs.front()];
    if (slot.is_whole) {
        return;
    }
    // To bring a result that is in place to the host is all its delivery.
    flight.writes_in_place = result.is_in_place;
    Drain drain = [](const std::byte* /*there*/) {};
    if (!result.is_in_place) {
        drain = stores.outlet(slot).writer(result.rect, slot.packing);
    }
    auto deliver = [tile = flight.tile,
                    drain = std::move(drain)](const runtime::Resources& resources) {
        tile->gate.deliver([&] { drain(resources.memory[0]->host_address()); });
        return hal::FencePtr();
    };
    flight.staging.push_back(result.buffer);
    flight.delivery = runtime::scheduler().submit({.name = "write tile",
                                                   .run = std::move(deliver),
                                                   .serves = device_,
                                                   .on_issued = std::move(then)},
                                                  {{result.buffer, runtime::Mode::read}});
}

/// A tile that may be left behind must not touch the caller's memory but through its gate. Nor
/// may work in the application's queue, which can be waiting for this thread.
std::span<std::byte> TileRunner::usable_in_place(const StoredImage& slot, const Rect& area,
                                                 RenderResources& stores) const {
    if (in_background_ || device_->info().shares_queue || !slot.crosses_to_host() ||
        slot.is_spilled) {
        return {};
    }
    const std::span<std::byte> bytes = slot.is_result
                                           ? stores.outlet(slot).in_place(area, slot.packing)
                                           : stores.feed(slot).in_place(area, slot.packing);
    const bool is_usable =
        device_->info().shares_host_memory || runtime::PinnedBlock::is_pinned_for(*device_, bytes);
    return is_usable ? bytes : std::span<std::byte>();
}

TileBuffer TileRunner::piece_of(std::size_t slot, const Rect& area, RenderResources& stores) const {
    if (plan().images[slot].is_whole) {
        return stores.whole(plan().images[slot]);
    }
    if (const auto bytes = usable_in_place(plan().images[slot], area, stores); !bytes.empty()) {
        return {.buffer = runtime::Buffer::wrap_host(bytes, plan().images[slot].is_source),
                .rect = area,
                .is_in_place = true};
    }
    // After a shrinking the planned capacity would ask for the memory that was not there.
    const Size capacity = tile_size_ == tiling().tile ? tiling().capacity_of(slot) : Size{};
    const Packing& packing = plan().images[slot].packing;
    TileBuffer piece = make_tile_buffer(packing, area, capacity, device_);
    if (packing.is_histogram()) {
        fill_with_zeros(piece.buffer, packing.bytes(area.size()));
    }
    return piece;
}

/// Returns the piece that the last pass writes.
TileBuffer TileRunner::submit_passes(TileAttempt& flight, RenderResources& stores) {
    needed_areas(plan(), graph(), phase(), flight.tile->area, areas_);
    ByImage<TileBuffer> pieces;
    ByImage<TileBuffer> pages;
    for (const auto& [index, releases] : phase().steps) {
        const Pass& pass = plan().passes[index];
        for (const Pass::Input& input : pass.inputs) {
            if (plan().pages(input)) {
                pages[input.image] = pages_of(input.image, stores);
            } else if (!pieces[input.image].buffer) {
                pieces[input.image] = piece_of(input.image, areas_[input.image], stores);
                submit_fill(input.image, pieces[input.image], flight, stores);
            }
        }
        pieces[pass.output] = piece_of(pass.output, areas_[pass.output], stores);
        flight.kernels.emplace_back(index, submit_pass(index, areas_[pass.output], pieces, pages));

        // An intermediate goes back to the pool as soon as its last reader has been queued.
        for (const ImageId image : releases) {
            pieces[image] = {};
        }
    }
    return pieces[phase().outputs.front()];
}

runtime::Event TileRunner::submit_pass(std::size_t index, const Rect& area,
                                       const ByImage<TileBuffer>& pieces,
                                       const ByImage<TileBuffer>& pages) {
    const Pass& pass = plan().passes[index];
    auto& [layout, kernel, arguments] = ready_.passes[index];
    for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
        const ImageId image = pass.inputs[i].image;
        const TileBuffer& tile = (layout->inputs[i].is_paged ? pages : pieces).at(image);
        bind_image(layout->inputs[i], plan().images[image].packing, tile, arguments);
    }
    const Packing& packing = plan().images[pass.output].packing;
    bind_image(layout->output, packing, pieces.at(pass.output), arguments);
    compute::LaunchExtent extent;
    if (layout->draws()) {
        hal::Viewport viewport = viewport_of(pieces.at(pass.output), packing, area);
        viewport.timed = is_timed_;
        extent = viewport;
    } else {
        extent = kernel.grid(bind_area(*layout, graph(), pass, area, arguments), is_timed_);
    }
    runtime::Event event = kernel.submit(runtime::scheduler(), arguments, extent, in_background_);
    std::ranges::fill(arguments.buffers, nullptr);
    return event;
}

void TileRunner::submit_fill(std::size_t slot, const TileBuffer& piece, TileAttempt& flight,
                             RenderResources& stores) const {
    const StoredImage& source = plan().images[slot];
    if (source.is_whole) {
        return;
    }
    flight.staging.push_back(piece.buffer);
    if (piece.is_in_place) {
        return;
    }
    auto read = [tile = flight.tile, fill = stores.feed(source).reader(piece.rect, source.packing)](
                    const runtime::Resources& resources) {
        tile->gate.read([&] { fill(resources.memory[0]->host_address()); });
        return hal::FencePtr();
    };
    runtime::scheduler().submit({.name = "read tile", .run = std::move(read), .serves = device_},
                                {{piece.buffer, runtime::Mode::overwrite}});
}

const TileBuffer& TileRunner::pages_of(std::size_t slot, RenderResources& stores) {
    const StoredImage& image = plan().images[slot];
    return page_caches_
        .try_emplace(slot, image.packing, plan().size_of(graph(), slot), tiling().page_memory,
                     stores.feed(image))
        .first->second.piece();
}

bool TileRunner::load_missing_pages() {
    bool loaded = false;
    for (auto& [slot, cache] : page_caches_) {
        loaded |= cache.load_missing();
    }
    return loaded;
}

void TileRunner::note_success(const TileAttempt& flight) {
    ++records_[phase_].tiles;
    for (const auto& [pass, event] : flight.kernels) {
        kernel_seconds_[pass] += is_timed_ ? event.device_seconds() : 0;
    }
    if (++successes_at_this_size_ >= successes_before_growing) {
        successes_at_this_size_ = 0;
        tile_size_ = {std::min(2 * tile_size_.width, tiling().tile.width),
                      std::min(2 * tile_size_.height, tiling().tile.height)};
    }
}

bool TileRunner::shrink_below(const Size& failed) {
    // Other tiles of that size may have failed at the same time.
    if (tile_size_.contains(failed)) {
        tile_size_ = halved(failed);
        ++records_[phase_].shrinkings;
    }
    successes_at_this_size_ = 0;
    page_caches_.clear();  // The failure may have spoiled a page table.
    return failed.pixels() > 1;
}

}  // namespace polyglaze::image
