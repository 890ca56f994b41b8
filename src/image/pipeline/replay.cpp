#include "image/pipeline/replay.hpp"

#include <algorithm>
#include <utility>

#include "image/graph/storing.hpp"
#include "image/io/callback_exception.hpp"
#include "image/plan/tiling/tile_areas.hpp"
#include "image/render/launch_pacer.hpp"
#include "image/render/placement.hpp"
#include "image/render/render.hpp"
#include "image/render/render_devices.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// A list cannot be interrupted. So it has only a few tiles if the caller may want to stop it.
constexpr std::size_t max_tiles_in_list = 256;
constexpr std::size_t max_tiles_in_stoppable_list = 4;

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

/// A buffer with pixels that never change, which the scheduler uploads when it is first used.
void fill_once(const TileBuffer& buffer, const ConstImageView& pixels, const Packing& packing) {
    const runtime::HostAccess access(runtime::scheduler(),
                                     {buffer.buffer, runtime::Mode::overwrite});
    pack(pixels, buffer.rect, packing, access.bytes().data());
}

}  // namespace

std::unique_ptr<Replay> Replay::make(const TracedGraph& traced, const Target& target,
                                     const RenderSettings& settings) {
    const Destination destination = target.destination_for(traced.result());
    const NodePtr root = encoded_for(traced.result(), destination.format);
    const Placement placement = choose_devices(*root, destination.surface, settings);
    if (placement.candidates.devices.size() > 1 || !is_device_type(destination.format.type)) {
        return nullptr;
    }
    const auto exit_blocker = runtime::block_exit();
    const RenderRequest request(root, destination, settings.request);
    const auto devices = unwrapping_callback_errors(
        [&] { return std::make_unique<RenderDevices>(request, placement.candidates, settings); });
    const TileRunner& runner = devices->primary();
    const runtime::DevicePtr& device = runner.device();
    const bool is_stoppable = settings.stop.stop_possible() || settings.poll;
    std::optional<ReplayBuffers> buffers = make_replay_buffers(
        runner.compiled(), runner.graph(), device->info(), runner.compiled().memory_budget,
        is_stoppable ? max_tiles_in_stoppable_list : max_tiles_in_list);
    // It is the tile loop that tells the application of a fault.
    if (!buffers || !devices->group()->faults().empty()) {
        return nullptr;
    }
    Parts parts{device,          runner.compiled(),       runner.graph(),
                request.shape(), traced.locate_in(*root), std::move(*buffers),
                is_stoppable};
    if (!target.host && target.surface == nullptr) {
        const DeviceSource memory{
            .packing = runner.plan().images[runner.plan().results[0]].packing,
            .device = device,
            .may_be_replaced = placement.candidates.fallback_devices != nullptr};
        parts.result_on_device = stored_on_device(traced.result(), target.format, *root, memory);
    }
    return std::make_unique<Replay>(std::move(parts));
}

Replay::Replay(Parts parts) : parts_(std::move(parts)), list_(parts_.device, make_steps()) {
    if (parts_.result_on_device) {
        results_.emplace(*parts_.result_on_device);
    }
}

/// Uploads come first, then the passes of each tile of each phase, and last the download.
std::vector<compute::ListStep> Replay::make_steps() {
    std::vector<compute::ListStep> steps;
    for (ImageId id = 0; id < plan().images.size(); ++id) {
        if (plan().images[id].is_source) {
            add_source(id, steps);
        }
    }
    first_kernel_ = steps.size();
    for (std::size_t phase = 0; phase < plan().phases.size(); ++phase) {
        for (std::size_t tile = 0; tile < parts_.buffers.tiles[phase].size(); ++tile) {
            for (const auto& [pass, releases] : plan().phases[phase].steps) {
                steps.emplace_back(compute::KernelStep{
                    .kernel = (*parts_.compiled.passes)[pass].kernel,
                    .arguments = parts_.compiled.arguments_for(pass, parts_.graph),
                    .overwrites = !plan().images[plan().passes[pass].output].is_external});
            }
        }
    }
    if (const ImageId result = plan().results.front(); plan().images[result].crosses_to_host()) {
        download_ = steps.size();
        steps.emplace_back(compute::DownloadStep{.from = buffer_of(result).buffer});
    }
    return steps;
}

void Replay::add_source(ImageId id, std::vector<compute::ListStep>& steps) {
    const StoredImage& image = plan().images[id];
    const auto* host = std::get_if<HostSource>(&parts_.graph.nodes[image.node].operation);
    if (host != nullptr && host->owner) {
        fill_once(buffer_of(id), host->view, image.packing);
        return;
    }
    Source& source = sources_.emplace_back(Source{id});
    const std::vector<std::optional<NodeId>>& inputs = parts_.locations.inputs;
    if (const auto found = std::ranges::find(inputs, image.node); found != inputs.end()) {
        source.input = found - inputs.begin();
    }
    if (host != nullptr) {
        source.upload = steps.size();
        steps.emplace_back(compute::UploadStep{.to = buffer_of(id).buffer});
    }
}

Replay::Binding Replay::bind(const TracedGraph& traced, const GraphTemplate& present,
                             const Target& target) {
    const bool has_new_values = revision_ != traced.revision();
    if (list_.is_stale()) {
        return Binding::outdated;
    }
    if (has_new_values && !traced.update(parts_.graph, parts_.shape, parts_.locations)) {
        return Binding::outdated;
    }
    must_wait_ = uploads_ = uses_user_queue_ = false;
    const auto bind_one = [&](const Source& source) {
        return bind_source(source, present, target);
    };
    if (!std::ranges::all_of(sources_, bind_one) || !bind_result(target)) {
        return Binding::needs_tile_loop;
    }
    // A run into the application's queue must not wait for that queue, as an upload would.
    const bool only_queues = uses_user_queue_ && !target.host;
    if (uploads_ && !target.host && (only_queues || parts_.device->info().shares_queue)) {
        return Binding::needs_tile_loop;
    }
    if ((has_new_values || has_new_buffers_) && !bind_tiles(has_new_values)) {
        return Binding::outdated;
    }
    has_new_buffers_ = false;
    revision_ = traced.revision();
    if (only_queues) {
        is_short_ = false;  // The tile loop would not cut these launches, so that is left open.
        return Binding::ready;
    }
    if (has_new_values || !is_short_) {
        is_short_ = is_short();
    }
    return is_short_ ? Binding::ready : Binding::needs_tile_loop;
}

/// Whether the list is expected to end soon enough for a GPU's watchdog and for a stop request. If
/// not, the tile loop cuts the launches, and measures their kernels for the next run.
bool Replay::is_short() {
    const hal::Description& device = parts_.device->info();
    const bool has_watchdog = device.kind != DeviceKind::cpu;
    if (!can_be_paced(device) || (!has_watchdog && !parts_.is_stoppable)) {
        return true;
    }
    double longest = 0;
    double total = 0;
    for (std::size_t phase = 0; phase < plan().phases.size(); ++phase) {
        for (const Rect& tile : parts_.buffers.tiles[phase]) {
            needed_areas(plan(), parts_.graph, plan().phases[phase], tile, areas_);
            for (const auto& [pass, releases] : plan().phases[phase].steps) {
                const double seconds = expected_seconds(parts_.compiled, parts_.graph, device, pass,
                                                        areas_[plan().passes[pass].output]);
                longest = std::max(longest, seconds);
                total += seconds;
            }
        }
    }
    return (parts_.is_stoppable ? total : longest) <= heuristics::long_launch_seconds;
}

/// Returns false if the list cannot read this source, as when the run will overwrite it.
bool Replay::bind_source(const Source& source, const GraphTemplate& present, const Target& target) {
    const GraphTemplate::Input* input = source.input ? &present.inputs()[*source.input] : nullptr;
    const Node::Operation& fixed = parts_.graph.nodes[plan().images[source.image].node].operation;
    if (source.upload) {
        const ConstImageView& view =
            input != nullptr ? *input->host_view() : std::get<HostSource>(fixed).view;
        if (target.host && overlap(view, *target.host)) {
            return false;
        }
        auto& upload = list_.at<compute::UploadStep>(*source.upload);
        upload.from = static_cast<const std::byte*>(view.data);
        must_wait_ = uploads_ = true;
        return bind_transfer(upload, view, source.image);
    }
    const auto& memory =
        std::get<DeviceSource>(input != nullptr ? input->image()->node->operation : fixed);
    bind_memory(source.image, memory);
    return target.surface == nullptr || !shares_storage(*target.surface, memory);
}

void Replay::bind_memory(ImageId image, const DeviceSource& memory) {
    has_new_buffers_ = true;
    buffer_of(image).buffer = memory.buffer;
    buffer_of(image).external = memory.external;
    must_wait_ |= memory.external && !memory.is_in_applications_queue();
    uses_user_queue_ |= memory.has_user_queue();
}

bool Replay::bind_result(const Target& target) {
    const ImageId id = plan().results.front();
    if (target.host) {
        auto& download = list_.at<compute::DownloadStep>(*download_);
        download.to = static_cast<std::byte*>(target.host->data);
        must_wait_ = true;
        return bind_transfer(download, *target.host, id);
    }
    result_ = target.surface == nullptr ? &results_->take() : nullptr;
    bind_memory(id, result_ != nullptr ? result_->memory() : target.surface->memory);
    return true;
}

template <class Transfer>
bool Replay::bind_transfer(Transfer& transfer, const ConstImageView& view, ImageId image) {
    const Packing& packing = plan().images[image].packing;
    const std::optional<hal::Region> rows = rows_of(view, packing);
    if (!rows) {
        return false;
    }
    const hal::Description& device = parts_.device->info();
    transfer.region = *rows;
    if (device.is_host && rows->host_pitch != rows->device_pitch &&
        rows_in_place(view, Rect::of({view.width, view.height}), packing).has_gaps) {
        transfer.region.device_pitch = rows->host_pitch;
    }
    const auto stride = static_cast<std::int64_t>(transfer.region.device_pitch);
    has_new_buffers_ |= std::exchange(buffer_of(image).row_stride, stride) != stride;
    // Kernels move an interleaved pixel of four channels in one access.
    const bool moves_pixels = view.format.channels == 4 && !packing.planar;
    const std::int64_t alignment = sample_size(view.format.type) * (moves_pixels ? 4 : 1);
    transfer.may_work_in_place = device.shares_host_memory && !device.shares_queue &&
                                 rows->host_pitch == transfer.region.device_pitch &&
                                 reinterpret_cast<std::intptr_t>(view.data) % alignment == 0;
    return transfer.may_work_in_place || !parts_.buffers.needs_host_memory_in_place;
}

/// Returns false if an intermediate has outgrown its buffer.
bool Replay::bind_tiles(bool has_new_values) {
    const CompiledPlan& compiled = parts_.compiled;
    std::size_t next_step = first_kernel_;
    for (std::size_t phase = 0; phase < plan().phases.size(); ++phase) {
        for (const Rect& tile : parts_.buffers.tiles[phase]) {
            needed_areas(plan(), parts_.graph, plan().phases[phase], tile, areas_);
            auto next_intermediate = parts_.buffers.intermediates[phase].begin();
            for (const auto& [index, releases] : plan().phases[phase].steps) {
                const Pass& pass = plan().passes[index];
                const TileBuffer& reserved = *next_intermediate++;
                if (is_tile_intermediate(plan().images[pass.output]) &&
                    !place_intermediate(pass.output, reserved)) {
                    return false;
                }
                auto& step = list_.at<compute::KernelStep>(next_step++);
                if (has_new_values) {
                    bind_parameters((*compiled.passes)[index].layout, plan(), parts_.graph, pass,
                                    step.arguments);
                }
                step.extent = compiled.bind_tile(index, parts_.graph, areas_[pass.output],
                                                 parts_.buffers.by_image, step.arguments);
            }
        }
    }
    return true;
}

/// Has the reserved buffer hold the area of an intermediate that the tile needs, if it can. A
/// texture keeps its size, so it holds an area of that size around the one that is needed.
bool Replay::place_intermediate(ImageId id, const TileBuffer& reserved) {
    TileBuffer& held = buffer_of(id);
    const Packing& packing = plan().images[id].packing;
    const Rect& area = areas_[id];
    held.buffer = reserved.buffer;
    if (packing.storage == Storage::buffer) {
        held.rect = area;
        return packing.bytes(area.size()) <= held.buffer->size();
    }
    const auto [width, height] = reserved.rect.size();
    const Rect from_corner{area.left, area.top, area.left + width, area.top + height};
    held.rect = from_corner.moved_into(plan().size_of(parts_.graph, id));
    return held.rect.contains(area);
}

std::shared_ptr<const ImageValue> Replay::run() {
    const runtime::Device::Use use(*parts_.device);
    runtime::Event event = list_.submit(runtime::scheduler());
    if (must_wait_) {
        event.wait();
    }
    if (result_ == nullptr) {
        return nullptr;
    }
    result_->memory().written = std::move(event);
    return result_->value;
}

}  // namespace polyglaze::image
