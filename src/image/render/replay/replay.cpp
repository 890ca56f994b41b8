#include "image/render/replay/replay.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "image/render/launch_pacer.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/memory/pinned_block.hpp"

namespace polyglaze::image {
namespace {

/// The view as rows that one transfer can move, if its samples lie in the packing's order.
std::optional<hal::Region> rows_of(const ConstImageView& view, const Packing& packing) {
    const Strides& strides = view.strides;
    const std::int64_t sample = sample_size(view.format.type);
    const std::int64_t planes = packing.planar ? view.format.channels : 1;
    const std::int64_t pixel = sample * view.format.channels / planes;
    const std::int64_t channel = packing.planar ? strides.row * view.height : sample;
    if (strides.pixel != pixel || strides.row < view.width * pixel ||
        (view.format.channels > 1 && strides.channel != channel)) {
        return std::nullopt;
    }
    const auto row_bytes = static_cast<std::uint64_t>(view.width * pixel);
    return hal::Region{.row_bytes = row_bytes,
                       .rows = static_cast<std::uint64_t>(view.height * planes),
                       .device_pitch = row_bytes,
                       .host_pitch = static_cast<std::uint64_t>(strides.row)};
}

}  // namespace

std::unique_ptr<Replay> Replay::make(const RenderRequest& request, const RenderDevices& devices,
                                     const RenderSettings& settings) {
    // It is the tile loop that tells the application of a fault.
    if (!devices.group()->faults().empty()) {
        return nullptr;
    }
    const TileRunner& runner = devices.primary();
    const bool is_stoppable = can_be_stopped(settings);
    std::optional<ReplayBuffers> buffers = make_replay_buffers(
        runner.compiled(), runner.graph(), runner.device()->info(), is_stoppable);
    if (!buffers) {
        return nullptr;
    }
    buffers->max_strip_edge = settings.request.max_tile_edge;
    return std::unique_ptr<Replay>(new Replay(request, runner, std::move(*buffers), is_stoppable));
}

Replay::Replay(const RenderRequest& request, const TileRunner& runner, ReplayBuffers buffers,
               bool is_stoppable)
    : device_(runner.device()),
      compiled_(runner.compiled()),
      graph_(runner.graph()),
      shape_(request.shape()),
      buffers_(std::move(buffers)),
      is_stoppable_(is_stoppable),
      device_serial_(device_->serial()),
      host_rows_(plan().images.size()) {}

Replay::Binding Replay::bind(const ImageView& destination) {
    const bool can_bind =
        bind_sources(&destination) && bind_view(plan().results.front(), destination);
    return can_bind ? bind_list(true) : Binding::needs_tile_loop;
}

Replay::Binding Replay::bind(const DeviceSource& destination) {
    if (!bind_sources(nullptr)) {
        return Binding::needs_tile_loop;
    }
    bind_memory(plan().results.front(), destination);
    return bind_list(false);
}

Replay::Binding Replay::bind_counts() {
    if (!bind_sources(nullptr)) {
        return Binding::needs_tile_loop;
    }
    const std::uint64_t bytes = result_packing().bytes({});
    counts_.assign(bytes, std::byte{});
    host_rows_[plan().results.front()] = {counts_.data(), {.row_bytes = bytes}};
    must_wait_ = true;
    return bind_list(true);
}

bool Replay::bind_sources(const ImageView* destination) {
    must_wait_ = uploads_ = uses_user_queue_ = has_strips_with_gaps_ = false;
    for (ImageId id = 0; id < plan().images.size(); ++id) {
        if (plan().images[id].is_source && !bind_source(id, destination)) {
            return false;
        }
    }
    return true;
}

/// Writes the values and the memory that has been bound into the list.
Replay::Binding Replay::bind_list(bool ends_on_host) {
    if (device_->serial() != device_serial_) {
        return Binding::outdated;
    }
    // A run into the application's queue must not wait for that queue, as an upload would.
    const bool only_queues = uses_user_queue_ && !ends_on_host;
    if (uploads_ && !ends_on_host && (only_queues || device_->info().shares_queue)) {
        return Binding::needs_tile_loop;
    }
    if (has_new_values_) {
        lay_out();
        is_short_ = false;
    }
    if (!bind_steps()) {
        return Binding::outdated;
    }
    has_new_values_ = has_new_buffers_ = false;
    if (has_strips_with_gaps_ && device_->info().transfers_rows_singly) {
        return Binding::needs_tile_loop;
    }
    if (only_queues) {
        return Binding::ready;  // The tile loop would not cut these launches either.
    }
    is_short_ = is_short_ || is_short();
    return is_short_ ? Binding::ready : Binding::needs_tile_loop;
}

/// Makes a new list if the values call for other steps than it has.
void Replay::lay_out() {
    steps_.lay_out(plan(), graph_, device_->info(), buffers_);
    if (list_ && std::ranges::equal(steps_.all(), listed_, {}, &ReplayStep::action)) {
        return;
    }
    if (!list_) {
        fill_constants();
    }
    listed_.clear();
    std::vector<compute::ListStep> steps;
    for (const ReplayStep& step : steps_.all()) {
        listed_.push_back(step.action);
        steps.push_back(list_step_for(step.action));
    }
    using Order = compute::LaunchList::Order;
    list_.emplace(device_, std::move(steps),
                  buffers_.overlaps_transfers ? Order::overlapping : Order::serial);
}

compute::ListStep Replay::list_step_for(const ReplayStep::Action& action) {
    if (action.kind == ReplayStep::Kind::upload) {
        return compute::UploadStep{.to = buffer_of(action.image).buffer};
    }
    if (action.kind == ReplayStep::Kind::download) {
        return compute::DownloadStep{.from = buffer_of(action.image).buffer};
    }
    return compute::KernelStep{.kernel = (*compiled_.passes)[action.pass].kernel,
                               .arguments = compiled_.arguments_for(action.pass, graph_),
                               .overwrites = !plan().images[action.image].is_external};
}

/// Fills the buffers of pixels that never change. The scheduler uploads each when it is first used.
void Replay::fill_constants() {
    for (ImageId id = 0; id < plan().images.size(); ++id) {
        const StoredImage& image = plan().images[id];
        if (const Graph::Node& node = graph_.nodes[image.node];
            image.is_source && is_constant(node)) {
            const runtime::HostAccess access(runtime::scheduler(),
                                             {buffer_of(id).buffer, runtime::Mode::overwrite});
            pack(std::get<HostSource>(node.operation).view, buffer_of(id).rect, image.packing,
                 access.bytes().data());
        }
    }
}

/// Returns false if the list cannot read this source, as when the run will overwrite it.
bool Replay::bind_source(ImageId id, const ImageView* destination) {
    const Graph::Node& node = graph_.nodes[plan().images[id].node];
    if (const auto* memory = std::get_if<DeviceSource>(&node.operation)) {
        bind_memory(id, *memory);
        return true;
    }
    if (is_constant(node)) {
        return true;
    }
    const ConstImageView& view = std::get<HostSource>(node.operation).view;
    uploads_ = true;
    return (destination == nullptr || !overlap(view, *destination)) && bind_view(id, view);
}

void Replay::bind_memory(ImageId image, const DeviceSource& memory) {
    has_new_buffers_ = true;
    buffer_of(image).buffer = memory.buffer;
    buffer_of(image).external = memory.external;
    must_wait_ |= memory.external && !memory.is_in_applications_queue();
    uses_user_queue_ |= memory.has_user_queue();
}

/// Returns false if the list's transfers cannot move these pixels, or would be slow at that.
bool Replay::bind_view(ImageId image, const ConstImageView& view) {
    const Packing& packing = plan().images[image].packing;
    const std::optional<hal::Region> rows = rows_of(view, packing);
    if (!rows) {
        return false;
    }
    must_wait_ = true;
    HostRows& bound = host_rows_[image];
    bound = {static_cast<std::byte*>(const_cast<void*>(view.data)), *rows};
    if (buffers_.overlaps_transfers) {
        const std::uint64_t bytes = (rows->rows - 1) * rows->host_pitch + rows->row_bytes;
        return runtime::PinnedBlock::is_pinned_for(*device_, {bound.first, bytes});
    }
    const hal::Description& device = device_->info();
    if (device.is_host && rows->host_pitch != rows->device_pitch &&
        rows_in_place(view, Rect::of({view.width, view.height}), packing).has_gaps) {
        bound.region.device_pitch = rows->host_pitch;
    }
    const auto stride = static_cast<std::int64_t>(bound.region.device_pitch);
    has_new_buffers_ |= std::exchange(buffer_of(image).row_stride, stride) != stride;
    // Kernels move an interleaved pixel of four channels in one access.
    const bool moves_pixels = view.format.channels == 4 && !packing.planar;
    const std::int64_t alignment = sample_size(view.format.type) * (moves_pixels ? 4 : 1);
    bound.may_work_in_place = device.shares_host_memory && !device.shares_queue &&
                              rows->host_pitch == bound.region.device_pitch &&
                              reinterpret_cast<std::intptr_t>(view.data) % alignment == 0;
    return bound.may_work_in_place || !buffers_.needs_host_memory_in_place;
}

/// Returns false if an image has outgrown its buffer.
bool Replay::bind_steps() {
    for (std::size_t index = 0; index < steps_.all().size(); ++index) {
        const ReplayStep& step = steps_.all()[index];
        if (step.reserved != nullptr && !place(step)) {
            return false;
        }
        if (step.action.kind == ReplayStep::Kind::upload) {
            auto& upload = list_->at<compute::UploadStep>(index);
            upload.from = bind_transfer(upload, step);
        } else if (step.action.kind == ReplayStep::Kind::download) {
            auto& download = list_->at<compute::DownloadStep>(index);
            download.to = bind_transfer(download, step);
        } else if (has_new_values_ || has_new_buffers_) {
            const std::size_t pass = step.action.pass;
            auto& launch = list_->at<compute::KernelStep>(index);
            if (has_new_values_) {
                bind_parameters((*compiled_.passes)[pass].layout, plan(), graph_,
                                plan().passes[pass], launch.arguments);
            }
            launch.extent =
                compiled_.bind_tile(pass, graph_, step.area, buffers_.by_image, launch.arguments);
        }
    }
    return true;
}

/// Returns the address of the step's first pixel on the host.
template <class Transfer>
std::byte* Replay::bind_transfer(Transfer& transfer, const ReplayStep& step) {
    const ImageId image = step.action.image;
    const HostRows& rows = host_rows_[image];
    transfer.region = rows.region;
    transfer.may_work_in_place = rows.may_work_in_place;
    const Packing& packing = plan().images[image].packing;
    if (!buffers_.overlaps_transfers || packing.is_histogram()) {
        return rows.first;
    }
    const Rect& held = buffer_of(image).rect;
    const Rect within = step.area.relative_to(held);
    hal::Region& region = transfer.region;
    region.device_pitch = packing.bytes({held.size().width, 1});
    region.offset = within.top * region.device_pitch + packing.bytes({within.left, 1});
    region.row_bytes = packing.bytes({step.area.size().width, 1});
    region.rows = step.area.size().height;
    has_strips_with_gaps_ |= region.row_bytes != region.host_pitch;
    return rows.first + step.area.top * region.host_pitch + packing.bytes({step.area.left, 1});
}

/// Has a step's reserved buffer hold the part of its image that is needed, if it can. A texture
/// keeps its size, so it holds an area of that size around that part.
bool Replay::place(const ReplayStep& step) {
    const ImageId id = step.action.image;
    TileBuffer& tile = buffer_of(id);
    const Packing& packing = plan().images[id].packing;
    tile.buffer = step.reserved->buffer;
    if (packing.storage == Storage::buffer) {
        tile.rect = step.held;
        tile.filled = step.filled;
        return packing.bytes(step.held.size()) <= tile.buffer->size();
    }
    const auto [width, height] = step.reserved->rect.size();
    const Rect& area = step.held;
    const Rect from_corner{area.left, area.top, area.left + width, area.top + height};
    tile.rect = from_corner.moved_into(plan().size_of(graph_, id));
    return tile.rect.contains(area);
}

/// Whether the list is expected to end soon enough for a GPU's watchdog and for a stop request. If
/// not, the tile loop cuts the launches, and measures their kernels for the next run.
bool Replay::is_short() const {
    const hal::Description& device = device_->info();
    const bool has_watchdog = device.kind != DeviceKind::cpu;
    if (!can_be_paced(device) || (!has_watchdog && !is_stoppable_)) {
        return true;
    }
    double longest = 0;
    double total = 0;
    for (const ReplayStep& step : steps_.all()) {
        if (step.action.kind == ReplayStep::Kind::launch) {
            const double seconds =
                expected_seconds(compiled_, graph_, device, step.action.pass, step.area);
            longest = std::max(longest, seconds);
            total += seconds;
        }
    }
    return (is_stoppable_ ? total : longest) <= max_seconds_;
}

runtime::Event Replay::run() {
    runtime::Event event = list_->submit(runtime::scheduler());
    if (must_wait_) {
        event.wait();
    }
    return event;
}

void Replay::release_memory() {
    has_new_buffers_ = true;
    for (std::size_t index = 0; index < listed_.size(); ++index) {
        if (listed_[index].kind == ReplayStep::Kind::launch) {
            std::ranges::fill(list_->at<compute::KernelStep>(index).arguments.buffers, nullptr);
        }
    }
    for (ImageId id = 0; id < plan().images.size(); ++id) {
        if (is_callers_on_device(plan().images[id])) {
            buffer_of(id).buffer = nullptr;
        }
    }
    for (Graph::Node& node : graph_.nodes) {
        forget_device_memory(node.operation);
    }
    // In this order the next run gets the same blocks, so a driver's recording stays as it is.
    for (const runtime::BufferPtr& buffer : std::views::reverse(buffers_.scratch)) {
        buffer->clear();
    }
}

}  // namespace polyglaze::image
