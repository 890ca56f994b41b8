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

/// Keeps several frames in flight, in order. Each thread carries one frame at a time all the way,
/// and takes turns with the others at reading and at writing. So no frame waits for a later one,
/// and an error ends the stream only after every frame before it.
class FrameRelay {
public:
    /// Turns the input into the output. It is given the frame's number, from 0.
    using Convert = std::function<void(std::uint64_t)>;

    explicit FrameRelay(FramePipe& pipe) : pipe_(pipe) {}

    /// Carries frames through the calling thread's own buffers until the stream ends.
    void carry(std::span<std::byte> input, std::span<const std::byte> output,
               const Convert& convert);

private:
    struct Turn {
        std::uint64_t frame = 0;
        bool has_frame = false;
        std::exception_ptr error;
    };

    Turn read(std::span<std::byte> input);

    /// Returns false if the stream has ended.
    bool wait_for(const Turn& turn);
    void write(const Turn& turn, std::span<const std::byte> output);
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
