#include "image/render/tile_runner.hpp"

#include <algorithm>
#include <utility>

#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/plan/tiling/tile_areas.hpp"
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

TileRunner::TileRunner(const RenderRequest& request, RenderRequest::DevicePlan planned,
                       runtime::DevicePtr device)
    : device_(std::move(device)),
      is_timed_(request.options().is_timed),
      graph_(request.graph()),
      compiled_(compile_plan(request, std::move(planned), device_)),
      pacer_(compiled_, *graph_, device_->info(), request.only_queues()),
      phase_counts_(plan().phases.size()),
      kernel_seconds_(plan().passes.size()),
      buffers_(plan().images.size()) {
    for (std::size_t pass = 0; pass < plan().passes.size(); ++pass) {
        arguments_.push_back(compiled_.arguments_for(pass, *graph_));
    }
}

void TileRunner::begin_phase(std::size_t index, bool in_background,
                             std::function<void()> check_for_stop) {
    pacer_.begin_phase({.may_wait = !in_background, .check_for_stop = std::move(check_for_stop)});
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
    if (!plan().images[phase().outputs.front()].is_whole) {
        submit_delivery(result, attempt, resources, std::move(on_delivery));
    }
}

void TileRunner::submit_delivery(const TileBuffer& result, TileAttempt& attempt,
                                 RenderResources& resources,
                                 std::function<void(bool)> on_delivery) const {
    const ImageId id = phase().outputs.front();
    attempt.writes_in_place = result.is_in_place;
    attempt.host_buffers.push_back(result.buffer);
    runtime::Task delivery{
        .name = "write tile", .serves = device_, .on_issued = std::move(on_delivery)};
    if (const std::vector<Band> bands = bands_of(id, result.rect, resources);
        bands.size() > 1 && !result.is_in_place) {
        delivery.after = submit_writes(bands, result, attempt, resources);
        delivery.run = [tile = attempt.tile, writes = delivery.after](const runtime::Resources&) {
            std::ranges::for_each(writes, &runtime::Event::wait);
            tile->latch.deliver([] {});
            return hal::FencePtr();
        };
        delivery.runs_inline = true;
        attempt.delivery = runtime::scheduler().submit(std::move(delivery), {});
        return;
    }
    // A result in place has nothing to copy. Its delivery only synchronizes it to the host.
    TileWriter write = [](const std::byte* /*already_there*/) {};
    if (const StoredImage& output = plan().images[id]; !result.is_in_place) {
        write = resources.sink(output).writer(result.rect, output.packing);
    }
    delivery.run = [tile = attempt.tile,
                    write = std::move(write)](const runtime::Resources& given) {
        tile->latch.deliver([&] { write(given.memory[0]->host_address()); });
        return hal::FencePtr();
    };
    delivery.runs_inline = (result.is_in_place && device_->info().is_host) || copies_inline();
    attempt.delivery =
        runtime::scheduler().submit(std::move(delivery), {{result.buffer, runtime::Mode::read}});
}

/// Submits a task for each band of the result, which unpacks it. The first to start downloads all,
/// since a transfer for each band would cost more than it gains.
runtime::Predecessors TileRunner::submit_writes(const std::vector<Band>& bands,
                                                const TileBuffer& result,
                                                const TileAttempt& attempt,
                                                RenderResources& resources) const {
    const StoredImage& output = plan().images[phase().outputs.front()];
    runtime::Predecessors writes;
    for (const Band& band : bands) {
        auto unpack_band = [tile = attempt.tile, first = band.bytes.begin,
                            write = resources.sink(output).writer(band.area, output.packing)](
                               const runtime::Resources& given) {
            tile->latch.while_open([&] { write(given.memory[0]->host_address() + first); });
            return hal::FencePtr();
        };
        writes.push_back(runtime::scheduler().submit(
            {.name = "write tile", .run = std::move(unpack_band), .serves = device_},
            {{result.buffer, runtime::Mode::read}}));
    }
    return writes;
}

/// Cuts an area into bands for several threads, if a card has the render to itself and the rows of
/// the tile buffer can be moved separately. Otherwise there is one band.
std::vector<TileRunner::Band> TileRunner::bands_of(ImageId id, const Rect& area,
                                                   const RenderResources& resources) const {
    const StoredImage& image = plan().images[id];
    const Packing& packing = image.packing;
    const hal::Description& info = device_->info();
    const auto [width, height] = area.size();
    const std::uint64_t band_bytes =
        std::clamp(packing.bytes(plan().size_of(graph(), id)) / heuristics::copied_bands_in_image,
                   heuristics::min_copied_band_bytes, heuristics::max_copied_band_bytes);
    const std::int64_t count =
        std::min(static_cast<std::int64_t>(packing.bytes(area.size()) / band_bytes), height);
    if (count <= 1 || uses_host_memory(info) || info.shares_queue || in_background_ ||
        packing.planar || packing.storage != Storage::buffer ||
        !resources.is_in_callers_memory(image)) {
        return {{area}};
    }
    std::vector<Band> bands;
    for (std::int64_t index = 0; index < count; ++index) {
        const std::int64_t top = index * height / count;
        const std::int64_t bottom = (index + 1) * height / count;
        bands.push_back({{area.left, area.top + top, area.right, area.top + bottom},
                         {packing.bytes({width, top}), packing.bytes({width, bottom})}});
    }
    return bands;
}

/// Whether the rendering thread itself packs and unpacks tiles. On the host's own device, handing
/// that to workers pays only if it overlaps the kernels of other tiles, on another core.
bool TileRunner::copies_inline() const {
    const hal::Description& info = device_->info();
    return info.is_host && !in_background_ &&
           (tile_size_ == tiling().extent || info.limits.compute_units == 1);
}

/// Returns the caller's rows for an image's area if kernels can work on them directly. They cannot
/// for a tile that may be abandoned, which must touch the caller's memory only through its latch;
/// the host's own device does not stall, so only a race may leave its tile behind. Nor can they in
/// the application's queue, whose work may be waiting for this thread.
RowsInPlace TileRunner::usable_in_place(ImageId id, const TileAttempt& attempt,
                                        RenderResources& resources) const {
    const StoredImage& image = plan().images[id];
    const hal::Description& info = device_->info();
    const bool may_be_abandoned = in_background_ && (!info.is_host || attempt.is_race);
    if (may_be_abandoned || info.shares_queue || !image.crosses_to_host() || image.is_spilled) {
        return {};
    }
    const RowsInPlace rows = image.is_result
                                 ? resources.sink(image).in_place(areas_[id], image.packing)
                                 : resources.source(image).in_place(areas_[id], image.packing);
    // Another driver might copy the gaps between the rows too.
    if (rows.has_gaps && !info.is_host) {
        return {};
    }
    const bool is_usable =
        info.shares_host_memory || runtime::PinnedBlock::is_pinned_for(*device_, rows.bytes);
    return is_usable ? rows : RowsInPlace();
}

TileBuffer TileRunner::buffer_for(ImageId id, TileAttempt& attempt,
                                  RenderResources& resources) const {
    const StoredImage& image = plan().images[id];
    const Rect& area = areas_[id];
    if (image.is_whole) {
        return resources.whole(image);
    }
    if (const RowsInPlace rows = usable_in_place(id, attempt, resources); !rows.bytes.empty()) {
        attempt.works_in_place = true;
        return {.buffer = runtime::Buffer::wrap_host(rows.bytes, image.is_source),
                .rect = area,
                .is_in_place = true,
                .row_stride = rows.stride};
    }
    // After tiles have shrunk, the planned capacity would ask again for the memory that ran out.
    const Size capacity = tile_size_ == tiling().tile ? tiling().capacity_of(id) : Size{};
    if (device_->info().is_host && image.crosses_to_host()) {
        const std::uint64_t bytes = image.packing.bytes(largest(capacity, area.size()));
        return {runtime::Buffer::shared_with_host(device_, bytes), area};
    }
    if (bands_of(id, area, resources).size() > 1) {
        // A buffer that could become a texture would move only as a whole.
        const std::uint64_t bytes = image.packing.bytes(largest(capacity, area.size()));
        return {std::make_shared<runtime::Buffer>(bytes, device_), area};
    }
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
            buffers_[pass.output] = buffer_for(pass.output, attempt, resources);
            submit_pass(index, attempt);

            // An intermediate goes back to the pool as soon as its last reader has been queued.
            for (const ImageId image : releases) {
                buffers_[image] = {};
            }
        }
    } catch (...) {
        attempt.interrupt();  // Releasing the caller's memory waits for the kernels.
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
            buffers_[input.image] = buffer_for(input.image, attempt, resources);
            submit_read(input.image, attempt, resources);
        }
    }
}

void TileRunner::submit_pass(std::size_t index, TileAttempt& attempt) {
    const ImageId output = plan().passes[index].output;
    const bool is_last = attempt.is_last && plan().images[output].is_result;
    pacer_.run(index, areas_[output], is_last, [&](const LaunchPacer::Launch& launch) {
        return attempt.kernels.emplace_back(index, submit_launch(index, launch, attempt)).second;
    });
}

runtime::Event TileRunner::submit_launch(std::size_t index, const LaunchPacer::Launch& launch,
                                         TileAttempt& attempt) {
    compute::KernelArguments& arguments = arguments_[index];
    compute::LaunchExtent extent =
        compiled_.bind_tile(index, graph(), launch.area, buffers_, arguments);
    std::visit(
        [&](auto& grid_or_viewport) { grid_or_viewport.timed = launch.is_timed || is_timed_; },
        extent);
    // The host's own device would run the launch on this thread.
    const bool is_interruptible = launch.is_long && device_->info().is_host;
    if (is_interruptible) {
        std::get<hal::Grid>(extent).interruption = attempt.interruption_token();
    }
    const compute::BuiltKernel& kernel = (*compiled_.passes)[index].kernel;
    runtime::Event event =
        kernel.submit(runtime::scheduler(), arguments, extent, in_background_ || is_interruptible);
    std::ranges::fill(arguments.buffers, nullptr);
    return event;
}

/// Submits the tasks that pack a source's pixels into its tile buffer.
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
    for (const Band& band : bands_of(id, target.rect, resources)) {
        auto fill = [tile = attempt.tile, first = band.bytes.begin,
                     read = resources.source(image).reader(band.area, image.packing)](
                        const runtime::Resources& given) {
            tile->latch.while_open([&] { read(given.memory[0]->host_address() + first); });
            return hal::FencePtr();
        };
        runtime::scheduler().submit({.name = "read tile",
                                     .run = std::move(fill),
                                     .serves = device_,
                                     .runs_inline = copies_inline()},
                                    {{target.buffer, runtime::Mode::overwrite, band.bytes}});
    }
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
    pacer_.collect_if_ended();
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
    pacer_.collect_if_ended();
    page_caches_.clear();  // The failure may have poisoned a page table.
    return failed.pixels() > 1;
}

}  // namespace polyglaze::image
