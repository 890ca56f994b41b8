#include "image/render/tile_runner.hpp"

#include <algorithm>
#include <utility>

#include "image/plan/tile_areas.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/memory/pinned_block.hpp"

namespace polyglaze::image {
namespace {

/// Tiles grow again after a shortage, since that may have lasted only a while, or have concerned
/// only one part of the image.
constexpr std::uint64_t successes_before_growing = 32;

}  // namespace

Error error_on(const runtime::Device& device, const Error& error) {
    return base::error_within("on " + device.title(), error);
}

TileRunner::TileRunner(const RenderRequest& request, runtime::DevicePtr device, std::size_t peers)
    : device_(std::move(device)),
      is_timed_(request.options().is_timed),
      graph_(request.graph()),
      compiled_(compile_plan(request, device_, peers)),
      phase_counts_(plan().phases.size()),
      kernel_seconds_(plan().passes.size()),
      buffers_(plan().images.size()) {
    for (std::size_t pass = 0; pass < plan().passes.size(); ++pass) {
        arguments_.push_back(compiled_.arguments_for(pass, *graph_));
    }
}

void TileRunner::begin_phase(std::size_t index, bool in_background) {
    phase_ = index;
    in_background_ = in_background;
    tile_size_ = tiling().tile;
    page_caches_.clear();
}

void TileRunner::submit(TileAttempt& attempt, RenderResources& resources,
                        std::function<void(bool)> on_delivery) {
    TileBuffer result = submit_passes(attempt, resources);
    while (load_missing_pages()) {
        attempt.host_buffers.clear();
        result = {};
        result = submit_passes(attempt, resources);
    }
    const StoredImage& output = plan().images[phase().outputs.front()];
    if (output.is_whole) {
        return;
    }
    // A result in place has nothing to copy. Its delivery only synchronizes it to the host.
    attempt.writes_in_place = result.is_in_place;
    TileWriter write = [](const std::byte* /*already_there*/) {};
    if (!result.is_in_place) {
        write = resources.sink(output).writer(result.rect, output.packing);
    }
    auto deliver = [tile = attempt.tile,
                    write = std::move(write)](const runtime::Resources& given) {
        tile->latch.deliver([&] { write(given.memory[0]->host_address()); });
        return hal::FencePtr();
    };
    attempt.host_buffers.push_back(result.buffer);
    attempt.delivery = runtime::scheduler().submit({.name = "write tile",
                                                    .run = std::move(deliver),
                                                    .serves = device_,
                                                    .on_issued = std::move(on_delivery)},
                                                   {{result.buffer, runtime::Mode::read}});
}

/// Returns the caller's bytes for an area if kernels can work on them directly. They cannot for a
/// tile that may be abandoned, which must touch the caller's memory only through its latch. Nor can
/// they in the application's queue, whose work may be waiting for this thread.
std::span<std::byte> TileRunner::usable_in_place(const StoredImage& image, const Rect& area,
                                                 RenderResources& resources) const {
    if (in_background_ || device_->info().shares_queue || !image.crosses_to_host() ||
        image.is_spilled) {
        return {};
    }
    const std::span<std::byte> bytes = image.is_result
                                           ? resources.sink(image).in_place(area, image.packing)
                                           : resources.source(image).in_place(area, image.packing);
    const bool is_usable =
        device_->info().shares_host_memory || runtime::PinnedBlock::is_pinned_for(*device_, bytes);
    return is_usable ? bytes : std::span<std::byte>();
}

TileBuffer TileRunner::buffer_for(ImageId id, RenderResources& resources) const {
    const StoredImage& image = plan().images[id];
    const Rect& area = areas_[id];
    if (image.is_whole) {
        return resources.whole(image);
    }
    if (const auto bytes = usable_in_place(image, area, resources); !bytes.empty()) {
        return {.buffer = runtime::Buffer::wrap_host(bytes, image.is_source),
                .rect = area,
                .is_in_place = true};
    }
    // After tiles have shrunk, the planned capacity would ask again for the memory that ran out.
    const Size capacity = tile_size_ == tiling().tile ? tiling().capacity_of(id) : Size{};
    TileBuffer tile = make_tile_buffer(image.packing, area, capacity, device_);
    if (image.packing.is_histogram()) {
        fill_with_zeros(tile.buffer, image.packing.bytes(area.size()));
    }
    return tile;
}

/// Returns the buffer that the last pass writes.
TileBuffer TileRunner::submit_passes(TileAttempt& attempt, RenderResources& resources) {
    needed_areas(plan(), graph(), phase(), attempt.tile->area, areas_);
    try {
        for (const auto& [index, releases] : phase().steps) {
            const Pass& pass = plan().passes[index];
            provide_inputs(pass, attempt, resources);
            buffers_[pass.output] = buffer_for(pass.output, resources);
            attempt.kernels.emplace_back(index, submit_pass(index));

            // An intermediate goes back to the pool as soon as its last reader has been queued.
            for (const ImageId image : releases) {
                buffers_[image] = {};
            }
        }
    } catch (...) {
        std::ranges::fill(buffers_, TileBuffer());
        throw;
    }
    return std::exchange(buffers_[phase().outputs.front()], {});
}

void TileRunner::provide_inputs(const Pass& pass, TileAttempt& attempt,
                                RenderResources& resources) {
    for (const Pass::Input& input : pass.inputs) {
        if (plan().pages(input)) {
            buffers_[input.image] = pages_of(input.image, resources);
        } else if (!buffers_[input.image].buffer) {
            buffers_[input.image] = buffer_for(input.image, resources);
            submit_read(input.image, attempt, resources);
        }
    }
}

runtime::Event TileRunner::submit_pass(std::size_t index) {
    compute::KernelArguments& arguments = arguments_[index];
    const Rect& area = areas_[plan().passes[index].output];
    compute::LaunchExtent extent = compiled_.bind_tile(index, graph(), area, buffers_, arguments);
    std::visit([&](auto& grid_or_viewport) { grid_or_viewport.timed = is_timed_; }, extent);
    const compute::BuiltKernel& kernel = (*compiled_.passes)[index].kernel;
    runtime::Event event = kernel.submit(runtime::scheduler(), arguments, extent, in_background_);
    std::ranges::fill(arguments.buffers, nullptr);
    return event;
}

/// Has a worker pack a source's pixels into its tile buffer.
void TileRunner::submit_read(ImageId id, TileAttempt& attempt, RenderResources& resources) const {
    const StoredImage& image = plan().images[id];
    const TileBuffer& target = buffers_[id];
    if (image.is_whole) {
        return;
    }
    attempt.host_buffers.push_back(target.buffer);
    if (target.is_in_place) {
        return;
    }
    TileReader read = resources.source(image).reader(target.rect, image.packing);
    auto fill = [tile = attempt.tile, read = std::move(read)](const runtime::Resources& given) {
        tile->latch.read([&] { read(given.memory[0]->host_address()); });
        return hal::FencePtr();
    };
    runtime::scheduler().submit({.name = "read tile", .run = std::move(fill), .serves = device_},
                                {{target.buffer, runtime::Mode::overwrite}});
}

const TileBuffer& TileRunner::pages_of(ImageId id, RenderResources& resources) {
    const StoredImage& image = plan().images[id];
    const auto [cache, is_new] =
        page_caches_.try_emplace(id, image.packing, plan().size_of(graph(), id),
                                 tiling().page_memory, resources.source(image));
    return cache->second.tile_buffer();
}

bool TileRunner::load_missing_pages() {
    bool loaded = false;
    for (auto& [id, cache] : page_caches_) {
        loaded |= cache.load_missing();
    }
    return loaded;
}

void TileRunner::record_success(const TileAttempt& attempt) {
    ++phase_counts_[phase_].tiles;
    for (const auto& [pass, event] : attempt.kernels) {
        kernel_seconds_[pass] += is_timed_ ? event.device_seconds() : 0;
    }
    if (++successes_at_this_size_ >= successes_before_growing) {
        successes_at_this_size_ = 0;
        tile_size_ = {std::min(2 * tile_size_.width, tiling().tile.width),
                      std::min(2 * tile_size_.height, tiling().tile.height)};
    }
}

bool TileRunner::shrink_below(const Size& failed) {
    // Other tiles of that size may have failed at the same time, and one halving serves them all.
    if (tile_size_.contains(failed)) {
        tile_size_ = halved(failed);
        ++phase_counts_[phase_].halvings;
    }
    successes_at_this_size_ = 0;
    page_caches_.clear();  // The failure may have poisoned a page table.
    return failed.pixels() > 1;
}

}  // namespace polyglaze::image
