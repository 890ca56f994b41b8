#include "stream/frame_pipe.hpp"

#include <optional>

#include "errors.hpp"

namespace polyglaze::cli {

FramePipe::FramePipe() {
    if (os::is_terminal(stdout)) {
        throw usage_error("standard output is a terminal; send the frames to a pipe or a file");
    }
}

bool FramePipe::read(std::span<std::byte> frame) {
    const std::size_t filled = streams_.read(frame).value_or(0);
    if (filled == 0) {
        return false;
    }
    if (filled < frame.size()) {
        throw Error(ErrorCode::io,
                    fmt::format("the input is truncated: frame {} has {} of its {} bytes; "
                                "check --size and --format",
                                frames_read_ + 1, filled, frame.size()));
    }
    ++frames_read_;
    return true;
}

bool FramePipe::write(std::span<const std::byte> frame) {
    if (!streams_.write(frame)) {
        return false;
    }
    ++frames_written_;
    return true;
}

}  // namespace polyglaze::cli
