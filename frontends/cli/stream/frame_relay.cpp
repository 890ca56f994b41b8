#include "stream/frame_relay.hpp"

namespace polyglaze::cli {

void FrameRelay::carry(std::span<std::byte> input, std::span<const std::byte> output,
                       const Convert& convert) {
    while (true) {
        Turn turn = read(input);
        try {
            if (turn.has_frame) {
                convert(turn.frame);
            }
        } catch (...) {
            turn.error = std::current_exception();
        }
        if (!wait_for(turn)) {
            return;
        }
        write(turn, output);
    }
}

FrameRelay::Turn FrameRelay::read(std::span<std::byte> input) {
    const std::scoped_lock lock(reading_);
    Turn turn{.frame = next_to_read_++};
    try {
        turn.has_frame = pipe_.read(input);
    } catch (...) {
        turn.error = std::current_exception();
    }
    return turn;
}

bool FrameRelay::wait_for(const Turn& turn) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_ended_ || next_to_write_ == turn.frame; });
    return !has_ended_;
}

void FrameRelay::write(const Turn& turn, std::span<const std::byte> output) {
    try {
        if (turn.error) {
            std::rethrow_exception(turn.error);
        }
        if (turn.has_frame && pipe_.write(output)) {
            pass_turn();
        } else {
            end();
        }
    } catch (...) {
        end();
        throw;
    }
}

void FrameRelay::pass_turn() {
    const std::scoped_lock lock(mutex_);
    ++next_to_write_;
    changed_.notify_all();
}

void FrameRelay::end() {
    pipe_.stop_reading();
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
}

}  // namespace polyglaze::cli
