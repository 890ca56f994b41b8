#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "os/command/standard_streams.hpp"

namespace polyglaze::cli {

/// Reads whole frames from standard input, and writes them to standard output. One thread may read
/// while another writes.
class FramePipe {
public:
    /// Refuses a terminal as the output.
    FramePipe();

    /// Reads a frame. Returns false at the end of the input, once the output is closed, and after
    /// `stop_reading`. Refuses a truncated frame.
    bool read(std::span<std::byte> frame);

    /// Returns false if the output is closed.
    bool write(std::span<const std::byte> frame);

    /// Makes `read` return false, even one that is already waiting. Any thread may call it.
    void stop_reading() const { streams_.stop_reading(); }

    std::uint64_t frames_written() const noexcept { return frames_written_; }

private:
    os::StandardStreams streams_;
    std::uint64_t frames_read_ = 0;
    std::uint64_t frames_written_ = 0;
};

}  // namespace polyglaze::cli
