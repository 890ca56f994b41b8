#include "stream/frame_pipe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "errors.hpp"

namespace polyglaze::cli {
namespace {

Error system_failure(std::string_view action) {
    const std::string reason = system_reason();
    return {ErrorCode::io, fmt::format("cannot {}: {}", action, reason)};
}

void wait_for_any(std::span<pollfd> events) {
    while (poll(events.data(), events.size(), -1) < 0) {
        if (errno != EINTR) {
            throw system_failure("wait for frames");
        }
    }
}

void prepare_standard_streams() {
    if (isatty(STDOUT_FILENO) != 0) {
        throw wrong_call("standard output is a terminal; send the frames to a pipe or a file");
    }
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
        // The next file to be opened would take a closed one's place.
        if (fcntl(stream, F_GETFD) < 0) {
            throw system_failure("use standard input and output");
        }
        // A pipe's usual 64 KiB take many turns for each frame. Other files refuse, harmlessly.
        fcntl(stream, F_SETPIPE_SZ, 1 << 20);
    }
    std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace

FramePipe::FramePipe() {
    prepare_standard_streams();
    stop_event_ = eventfd(0, EFD_CLOEXEC);
    if (stop_event_ < 0) {
        throw system_failure("wait for frames");
    }
}

FramePipe::~FramePipe() {
    close(stop_event_);
}

void FramePipe::stop_reading() const {
    eventfd_write(stop_event_, 1);
}

bool FramePipe::wait_for_input() const {
    // A pipe that has lost its reader says so even when asked for no event.
    std::array<pollfd, 3> events{
        {{STDIN_FILENO, POLLIN}, {STDOUT_FILENO, 0}, {stop_event_, POLLIN}}};
    wait_for_any(events);
    const auto& [input, output, stop] = events;
    return output.revents == 0 && stop.revents == 0;
}

bool FramePipe::read(std::span<std::byte> frame) {
    for (std::size_t filled = 0; filled < frame.size();) {
        if (!wait_for_input()) {
            return false;
        }
        const ssize_t count = ::read(STDIN_FILENO, &frame[filled], frame.size() - filled);
        if (count > 0) {
            filled += count;
        } else if (count == 0 && filled == 0) {
            return false;
        } else if (count == 0) {
            throw Error(ErrorCode::io,
                        fmt::format("the input is truncated: frame {} has {} of its {} bytes; "
                                    "check --size and --format",
                                    frames_read_ + 1, filled, frame.size()));
        } else if (errno != EINTR && errno != EAGAIN) {
            throw system_failure("read standard input");
        }
    }
    ++frames_read_;
    return true;
}

bool FramePipe::write(std::span<const std::byte> frame) {
    while (!frame.empty()) {
        const ssize_t count = ::write(STDOUT_FILENO, frame.data(), frame.size());
        if (count >= 0) {
            frame = frame.subspan(count);
        } else if (errno == EPIPE) {
            return false;
        } else if (errno == EAGAIN) {
            std::array<pollfd, 1> writable{{{STDOUT_FILENO, POLLOUT}}};
            wait_for_any(writable);
        } else if (errno != EINTR) {
            throw system_failure("write to standard output");
        }
    }
    ++frames_written_;
    return true;
}

}  // namespace polyglaze::cli
