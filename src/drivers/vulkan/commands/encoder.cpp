#include "drivers/vulkan/commands/encoder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "drivers/vulkan/commands/copies.hpp"
#include "drivers/vulkan/commands/fence.hpp"

namespace polyglaze::vulkan {
namespace {

const ImageMemory* as_image(const hal::Memory* memory) {
    return dynamic_cast<const ImageMemory*>(memory);
}

const BufferPtr& buffer_in(const hal::Memory& memory) {
    return static_cast<const BufferMemory&>(memory).buffer();
}

}  // namespace

Encoder::Encoder(Queues& queues, BufferIndex& pinned, const Options& options)
    : queues_(queues),
      pinned_(pinned),
      context_(*queues.context_),
      lock_(queues.mutex_),
      queue_(queues.queue_for(options.engine)),
      hints_(options.hints) {
    context_.require_not_lost();
    if (queues.recording_ && queues.recording_->has_ended) {
        queues.require_no_recording();
    }
    queues.report_failed_check();
}

void Encoder::begin(hal::After after) {
    for (const hal::FencePtr& fence : after) {
        static_cast<const Fence&>(*fence).require_checks_passed();
    }
    // Waits for other queues come first, since they may start a new batch.
    for (const bool is_on_this_queue : {false, true}) {
        for (const hal::FencePtr& fence : after) {
            const Position& earlier = static_cast<const Fence&>(*fence).position();
            if ((earlier.queue == &queue_) == is_on_this_queue) {
                queue_.follow(earlier);
            }
        }
    }
    if (queues_.recording_) {
        barrier();  // The runtime may have dropped a fence whose `wait` had returned at once.
    } else if (hints_.timed || base::trace().recording()) {
        barrier();  // Otherwise the work could start before its first timestamp.
        timer_ = queue_.timers().start(queue_.batch().commands);
    }
}

hal::FencePtr Encoder::finish() {
    Batch& batch = queue_.batch();
    std::shared_ptr<const base::Interval> timing;
    if (timer_) {
        queue_.timers().stop(batch.commands, *timer_);
        timing = timer_->result;
        batch.timers.push_back(*std::exchange(timer_, std::nullopt));
    }
    const base::Clock::time_point now = base::Clock::now();
    hal::FencePtr fence = hal::make_fence<Fence>(queues_.shared_from_this(), queue_.end_command(),
                                                 now, std::move(timing), queue_.checks().outcome());
    batch.last_fence = fence;
    if (queues_.recording_) {
        return fence;
    }
    const bool can_be_put_off = queues_.housekeeper_ && !hints_.awaited && !hints_.timed &&
                                batch.kept.size() < Batch::full &&
                                now - queue_.last_submit() < submit_period;
    if (can_be_put_off) {
        queues_.last_deferral_ = now;
    } else {
        queue_.submit();
    }
    if (queues_.housekeeper_) {
        queues_.housekeeper_->request(can_be_put_off ? Housekeeper::Chore::submitting
                                                     : Housekeeper::Chore::retiring);
    }
    return fence;
}

/// The caller gets no fence, and may free the host's memory. The batch keeps all else.
void Encoder::abandon() noexcept try {
    if (!queue_.has_open_batch() && !has_transferred_) {
        return;
    }
    if (!queues_.recording_) {
        barrier();  // Later commands cannot name these among those that they follow.
    }
    hints_.awaited = true;
    const hal::FencePtr fence = finish();
    lock_.unlock();
    if (has_transferred_) {
        fence->wait();
    }
} catch (const std::exception&) {
    // No fence stands for the commands, so the device is given up before the host copies for them.
    context_.note_loss();
}

/// Notes an image's layout, to be restored if a recording is never submitted.
void Encoder::note_layout_of(const hal::Memory* memory) {
    if (!queues_.recording_) {
        return;
    }
    if (const ImageMemory* image = as_image(memory)) {
        queues_.recording_->layouts.push_back({image->image(), image->image()->layout()});
    }
}

void Encoder::launch(const hal::Program& program, std::span<const hal::Argument> arguments,
                     const hal::Grid& grid) {
    dispatch_of(program, arguments).record(grid.groups);
}

void Encoder::draw(const hal::Program& program, std::span<const hal::Argument> arguments,
                   std::span<hal::Memory* const> targets, const hal::Viewport& viewport) {
    Dispatch dispatch = dispatch_of(program, arguments);
    for (const hal::Memory* target : targets) {
        note_layout_of(target);
    }
    dispatch.set_targets(targets, viewport);
    dispatch.record({round_up(viewport.width, hal::spirv_draw_width) / hal::spirv_draw_width,
                     round_up(viewport.height, hal::spirv_draw_height) / hal::spirv_draw_height,
                     1});
}

Dispatch Encoder::dispatch_of(const hal::Program& program,
                              std::span<const hal::Argument> arguments) {
    for (const hal::Argument& argument : arguments) {
        if (const auto* const memory = std::get_if<hal::Memory*>(&argument)) {
            note_layout_of(*memory);
        }
    }
    return {queues_.context_, queue_.batch(), *queues_.uniforms_,
            static_cast<const Program&>(program), arguments};
}

void Encoder::copy_to(const hal::Memory& to, const BufferPtr& from, const hal::RowCopy& rows) {
    if (const ImageMemory* image = as_image(&to)) {
        note_layout_of(image);
        record_copy(context_, queue_.batch(), image->image(), from, rows);
    } else {
        record_copy(context_, queue_.batch(), buffer_in(to), from, rows);
    }
}

void Encoder::copy_from(const BufferPtr& to, const hal::Memory& from, const hal::RowCopy& rows) {
    if (const ImageMemory* image = as_image(&from)) {
        note_layout_of(image);
        record_copy(context_, queue_.batch(), to, image->image(), rows);
    } else {
        record_copy(context_, queue_.batch(), to, buffer_in(from), rows);
    }
}

void Encoder::copy(const hal::Copy& copy) {
    record_copy(context_, queue_.batch(), buffer_in(*copy.to), buffer_in(*copy.from), copy.rows);
}

/// Finds nothing for the rows of an image, which need an alignment that staging memory has. Nor
/// does it in a recording, which must not depend on memory that the runtime soon uses again.
BufferIndex::Location Encoder::find_pinned(const hal::Memory& memory, const std::byte* first,
                                           const hal::Region& region) const {
    if (queues_.recording_ || as_image(&memory) != nullptr) {
        return {};
    }
    return pinned_.find(reinterpret_cast<std::uintptr_t>(first),
                        (region.rows - 1) * region.host_pitch + region.row_bytes);
}

/// Submits the latest of a transfer's chunks, so that the device and the host copy side by side. A
/// long transfer then waits for its earlier ones, to use their memory again. It never waits for the
/// application's queue, which may be waiting for this thread.
void Encoder::submit_chunk(std::uint64_t chunks) {
    constexpr std::uint64_t most_in_flight = 16;
    queue_.submit();
    if (chunks > most_in_flight && !context_.is_lent()) {
        queue_.wait_for(queue_.submitted() - most_in_flight, base::Clock::time_point::max());
    }
    queue_.retire_ended();
}

/// Cuts a region into parts that fit staging memory, and calls `transfer(part, host_offset, slice)`
/// for each.
template <class Transfer>
void Encoder::for_each_chunk(const hal::Region& region, const Transfer& transfer) {
    if (region.row_bytes == 0) {
        return;
    }
    Staging& staging = *queues_.staging_;
    const std::uint64_t most = staging.chunk_bytes();
    const std::uint64_t rows_at_once = std::max<std::uint64_t>(most / region.row_bytes, 1);
    std::uint64_t chunks = 0;
    for (std::uint64_t row = 0; row < region.rows; row += rows_at_once) {
        for (std::uint64_t column = 0; column < region.row_bytes; column += most) {
            if (chunks > 0 && !queues_.recording_) {
                submit_chunk(chunks);
            }
            ++chunks;
            hal::Region part = region;
            part.offset += row * region.device_pitch + column;
            part.row_bytes = std::min(most, region.row_bytes - column);
            part.rows = std::min(rows_at_once, region.rows - row);
            transfer(part, row * region.host_pitch + column,
                     staging.take(part.rows * part.row_bytes));
        }
    }
}

void Encoder::upload(const hal::Upload& upload) {
    const hal::Region& all = upload.region;
    if (all.rows == 0 || all.row_bytes == 0) {
        return;
    }
    if (const auto [buffer, offset] = find_pinned(*upload.to, upload.from, all); buffer) {
        has_transferred_ = true;
        copy_to(
            *upload.to, buffer,
            {{all.offset, all.device_pitch}, {offset, all.host_pitch}, all.row_bytes, all.rows});
        return;
    }
    upload_through_staging(upload);
}

void Encoder::upload_through_staging(const hal::Upload& upload) {
    for_each_chunk(upload.region, [&](const hal::Region& part, std::uint64_t first,
                                      const Staging::Slice& slice) {
        for (std::uint64_t row = 0; row < part.rows; ++row) {
            std::memcpy(slice.address() + row * part.row_bytes,
                        upload.from + first + row * part.host_pitch, part.row_bytes);
        }
        const hal::RowCopy rows{{part.offset, part.device_pitch},
                                {slice.offset, part.row_bytes},
                                part.row_bytes,
                                part.rows};
        copy_to(*upload.to, slice.buffer, rows);
        if (queues_.recording_ && as_image(upload.to) == nullptr && buffer_in(*upload.to)->memory) {
            queues_.recording_->uploads.push_back({buffer_in(*upload.to), slice.buffer, rows});
        }
    });
}

void Encoder::copy_to_staging(const Staging::Slice& to, const hal::Memory& from,
                              const hal::Region& part) {
    copy_from(
        to.buffer, from,
        {{to.offset, part.row_bytes}, {part.offset, part.device_pitch}, part.row_bytes, part.rows});
    record_host_barrier(context_, queue_.batch());
}

void Encoder::require_zeros(const hal::Memory& memory, const hal::Region& region,
                            const std::string& message) {
    for_each_chunk(region, [&](const hal::Region& part, std::uint64_t /*first*/,
                               const Staging::Slice& slice) {
        copy_to_staging(slice, memory, part);
        queue_.checks().add({queue_.batch().number, slice, part.rows * part.row_bytes, message});
    });
}

void Encoder::download(const hal::Download& download) {
    if (queues_.recording_) {
        base::fail(
            ErrorCode::invalid_argument,
            "work that is recorded into a command buffer can bring nothing back to the host");
    }
    const hal::Region& all = download.region;
    if (all.rows == 0 || all.row_bytes == 0) {
        return;
    }
    has_transferred_ = true;
    if (const auto [buffer, offset] = find_pinned(*download.from, download.to, all); buffer) {
        copy_from(
            buffer, *download.from,
            {{offset, all.host_pitch}, {all.offset, all.device_pitch}, all.row_bytes, all.rows});
        record_host_barrier(context_, queue_.batch());
        return;
    }
    for_each_chunk(
        all, [&](const hal::Region& part, std::uint64_t first, const Staging::Slice& slice) {
            copy_to_staging(slice, *download.from, part);
            queue_.batch().readbacks.push_back(
                {slice, download.to + first, part.row_bytes, part.rows, part.host_pitch});
        });
}

}  // namespace polyglaze::vulkan
