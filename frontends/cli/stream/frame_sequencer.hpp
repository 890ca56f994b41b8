#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <span>

#include "stream/frame_pipe.hpp"

namespace polyglaze::cli {

/// Keeps several frames in flight, in order. Each thread reads, converts and writes one frame at a
/// time, and takes turns with the other threads at reading and at writing. So no frame waits for a
/// later one, and an error ends the stream only after every frame before it has been written.
class FrameSequencer {
public:
    /// Converts the thread's input buffer into its output buffer. It is given the frame's number,
    /// from 0.
    using Convert = std::function<void(std::uint64_t)>;

    explicit FrameSequencer(FramePipe& pipe) : pipe_(pipe) {}

    /// Processes frames in the calling thread's own buffers, until the stream ends.
    void process(std::span<std::byte> input, std::span<const std::byte> output,
                 const Convert& convert);

private:
    struct Ticket {
        std::uint64_t frame = 0;
        bool has_frame = false;
        std::exception_ptr error;
    };

    Ticket read(std::span<std::byte> input);

    /// Waits for the ticket's turn to write. Returns false if the stream has ended.
    bool wait_for(const Ticket& ticket);
    void write(const Ticket& ticket, std::span<const std::byte> output);
    void pass_turn();
    void end();

    FramePipe& pipe_;

    std::mutex reading_;
    std::uint64_t next_to_read_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::uint64_t next_to_write_ = 0;
    bool has_ended_ = false;
};

}  // namespace polyglaze::cli
