#include "stream/frame_sequencer.hpp"

namespace polyglaze::cli {

void FrameSequencer::process(std::span<std::byte> input, std::span<const std::byte> output,
                             const Convert& convert) {
    while (true) {
        Ticket ticket = read(input);
        try {
            if (ticket.has_frame) {
                convert(ticket.frame);
            }
        } catch (...) {
            ticket.error = std::current_exception();
        }
        if (!wait_for(ticket)) {
            return;
        }
        write(ticket, output);
    }
}

FrameSequencer::Ticket FrameSequencer::read(std::span<std::byte> input) {
    const std::scoped_lock lock(reading_);
    Ticket ticket{.frame = next_to_read_++};
    try {
        ticket.has_frame = pipe_.read(input);
    } catch (...) {
        ticket.error = std::current_exception();
    }
    return ticket;
}

bool FrameSequencer::wait_for(const Ticket& ticket) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_ended_ || next_to_write_ == ticket.frame; });
    return !has_ended_;
}

void FrameSequencer::write(const Ticket& ticket, std::span<const std::byte> output) {
    try {
        if (ticket.error) {
            std::rethrow_exception(ticket.error);
        }
        if (ticket.has_frame && pipe_.write(output)) {
            pass_turn();
        } else {
            end();
        }
    } catch (...) {
        end();
        throw;
    }
}

void FrameSequencer::pass_turn() {
    const std::scoped_lock lock(mutex_);
    ++next_to_write_;
    changed_.notify_all();
}

void FrameSequencer::end() {
    pipe_.stop_reading();
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
}

}  // namespace polyglaze::cli
