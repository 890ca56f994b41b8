#include "image/executor.hpp"

#include <algorithm>
#include <utility>

#include "runtime/process.hpp"

namespace polyglaze::image {

Executor::Executor(const Plan& plan, runtime::DevicePtr device, Options options)
    : plan_(plan),
      device_(std::move(device)),
      options_(std::move(options)),
      whole_pieces_(plan.slots.size()),
      host_pixels_(plan.slots.size()),
      kernel_seconds_(plan.passes.size()) {
    for (const Pass& pass : plan.passes) {
        Shell shell = write_shell(plan, pass);
        try {
            passes_.push_back({{runtime::cache(), device_, shell.shader, pass.name()},
                               std::move(shell.arguments)});
        } catch (const Error& error) {
            base::fail_within(pass.name(), error);
        }
    }
    for (std::size_t slot = 0; slot < plan.slots.size(); ++slot) {
        prepare_slot(slot);
    }
}

Executor::~Executor() {
    for (const Tile& tile : in_flight_) {
        std::ranges::for_each(tile.host_tasks, &runtime::Event::wait_until_issued);
        for (const auto& [pass, event] : tile.kernels) {
            event.wait_until_issued();
        }
    }
}

void Executor::prepare_slot(std::size_t slot) {
    const auto& [node, packing, is_source, whole, is_lent] = plan_.slots[slot];
    const Rect all = Rect::of(node->size);
    if (whole && (is_source || is_lent)) {
        const DeviceSource& memory =
            is_source ? std::get<DeviceSource>(node->operation) : *options_.lent_destination;
        whole_pieces_[slot] = {memory.buffer, all, memory.lent};
    } else if (whole) {
        whole_pieces_[slot] = make_piece(packing, all);
    } else if (is_source) {
        ConstImageView& pixels = host_pixels_[slot] = std::get<HostSource>(node->operation).view;
        // An early tile's result must not replace what a later tile still reads.
        if (options_.destination && overlap(pixels, *options_.destination)) {
            std::vector<std::byte>& snapshot = snapshots_.emplace_back(packing.bytes(node->size));
            pack(pixels, all, packing, snapshot.data());
            pixels = packed_view(pixels, packing, snapshot.data());
        }
    }
}

void Executor::run(const std::vector<Phase>& phases) {
    std::int64_t total = 0;
    for (const Phase& phase : phases) {
        total += phase.tile_count();
    }
    std::int64_t submitted = 0;
    for (const Phase& phase : phases) {
        for (std::int64_t index = 0; index < phase.tile_count(); ++index) {
            while (in_flight_.size() >= phase.tiles_in_flight) {
                retire_oldest(true);
            }
            Tile& tile = in_flight_.emplace_back();
            tile.progress = static_cast<double>(++submitted) / static_cast<double>(total);
            submit_tile(phase, phase.tile_at(index), tile);
        }
    }
    while (!in_flight_.empty()) {
        retire_oldest(options_.timed);
    }
}

void Executor::submit_tile(const Phase& phase, const Rect& area, Tile& tile) {
    const std::vector<Rect> areas = needed_areas(plan_, phase, area);
    const std::vector<std::size_t> readers = last_readers(plan_, phase);
    std::vector<Piece> pieces = whole_pieces_;
    for (std::size_t slot = 0; slot < pieces.size(); ++slot) {
        if (!pieces[slot].buffer && !areas[slot].is_empty()) {
            pieces[slot] = make_piece(plan_.slots[slot].packing, areas[slot],
                                      phase.largest_pieces[slot], device_);
            if (plan_.slots[slot].is_source) {
                submit_fill(slot, pieces[slot], tile);
            }
        }
    }
    for (const std::size_t index : phase.passes) {
        const Pass& pass = plan_.passes[index];
        last_kernel_ = submit_pass(index, areas[pass.output], pieces);
        tile.kernels.emplace_back(index, last_kernel_);

        // An intermediate goes back to the pool as soon as its last reader has been queued.
        for (const Pass::Input& input : pass.inputs) {
            if (readers[input.slot] == index) {
                pieces[input.slot] = {};
            }
        }
    }
    if (!plan_.slots[phase.output].whole) {
        submit_drain(phase.output, pieces[phase.output], tile);
    }
}

runtime::Event Executor::submit_pass(std::size_t index, const Rect& area,
                                     std::span<const Piece> pieces) {
    const Pass& pass = plan_.passes[index];
    auto& [kernel, arguments] = passes_[index];
    bind_tile(plan_, pass, area, pieces, arguments);
    hal::Viewport viewport =
        viewport_of(pieces[pass.output], plan_.slots[pass.output].packing, area);
    viewport.timed = options_.timed;
    runtime::Event event = plan_.draws(pass)
                               ? kernel.draw(runtime::scheduler(), arguments, viewport)
                               : kernel.launch(runtime::scheduler(), arguments,
                                               groups_for(pass, area), options_.timed);
    arguments.buffers.clear();
    return event;
}

void Executor::submit_fill(std::size_t slot, const Piece& piece, Tile& tile) {
    auto fill = [pixels = host_pixels_[slot], packing = plan_.slots[slot].packing,
                 area = piece.rect](const runtime::Resources& resources) {
        pack(pixels, area, packing, resources.memory[0]->host_address());
        return hal::FencePtr();
    };
    tile.staging.push_back(piece.buffer);
    tile.host_tasks.push_back(runtime::scheduler().submit(
        {"read tile", nullptr, fill}, {{piece.buffer, runtime::Mode::overwrite}}));
}

void Executor::submit_drain(std::size_t slot, const Piece& piece, Tile& tile) const {
    auto drain = [pixels = *options_.destination, packing = plan_.slots[slot].packing,
                  area = piece.rect](const runtime::Resources& resources) {
        unpack(resources.memory[0]->host_address(), packing, area, pixels);
        return hal::FencePtr();
    };
    tile.staging.push_back(piece.buffer);
    tile.host_tasks.push_back(runtime::scheduler().submit({"write tile", nullptr, drain},
                                                          {{piece.buffer, runtime::Mode::read}}));
}

void Executor::retire_oldest(bool await_device) {
    const Tile& tile = in_flight_.front();
    std::ranges::for_each(tile.host_tasks, &runtime::Event::wait);
    for (const auto& [pass, event] : tile.kernels) {
        event.require_issued();
    }
    if (await_device) {
        tile.kernels.back().second.wait();
    }
    if (options_.timed) {
        for (const auto& [pass, event] : tile.kernels) {
            kernel_seconds_[pass] += event.device_seconds();
        }
    }
    const double progress = tile.progress;
    in_flight_.pop_front();
    if (options_.progress) {
        options_.progress(progress);
    }
}

DeviceSource Executor::result() const {
    const std::size_t slot = plan_.passes.back().output;
    // Each tile's kernel follows the one before, as they write one buffer, and inherits its error.
    return {plan_.slots[slot].packing, whole_pieces_[slot].buffer, device_, last_kernel_};
}

std::uint64_t Executor::programs_compiled() const {
    return std::ranges::count_if(passes_,
                                 [](const ReadyPass& pass) { return pass.kernel.was_compiled(); });
}

}  // namespace polyglaze::image
