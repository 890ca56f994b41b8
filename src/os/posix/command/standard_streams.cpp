#include "os/command/standard_streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <string_view>
#include <system_error>

#include "base/fail.hpp"
#include "os/posix/descriptor.hpp"

namespace polyglaze::os {
namespace {

[[noreturn]] void fail_on_streams(std::string_view action) {
    const std::string reason = std::generic_category().message(errno);
    base::fail(ErrorCode::io, "cannot {}: {}", action, reason);
}

void wait_for_any(std::span<pollfd> events) {
    while (poll(events.data(), events.size(), -1) < 0) {
        if (errno != EINTR) {
            fail_on_streams("wait for standard input and output");
        }
    }
}

}  // namespace

struct StandardStreams::State {
    Descriptor stop_event;
    int input = STDIN_FILENO;
    int output = STDOUT_FILENO;

    /// Returns false if reading should stop instead.
    bool wait_for_input() const {
        // A pipe that has lost its reader reports that even when it is asked for no event.
        std::array<pollfd, 3> events{{{input, POLLIN}, {output, 0}, {stop_event.get(), POLLIN}}};
        wait_for_any(events);
        return events[1].revents == 0 && events[2].revents == 0;
    }
};

bool is_terminal(std::FILE* stream) {
    return isatty(fileno(stream)) != 0;
}

StandardStreams::StandardStreams() : state_(std::make_unique<State>()) {
    for (const int stream : {state_->input, state_->output}) {
        // A closed stream is an error, since the next file to be opened would take its number.
        if (fcntl(stream, F_GETFD) < 0) {
            fail_on_streams("use standard input and output");
        }
        // A pipe's usual 64 KiB take many calls for each video frame. On other files this fails,
        // which does no harm.
        fcntl(stream, F_SETPIPE_SZ, 1 << 20);
    }
    std::signal(SIGPIPE, SIG_IGN);
    state_->stop_event = Descriptor(eventfd(0, EFD_CLOEXEC));
    if (state_->stop_event.get() < 0) {
        fail_on_streams("wait for standard input and output");
    }
}

StandardStreams::~StandardStreams() = default;

std::optional<std::size_t> StandardStreams::read(std::span<std::byte> bytes) const {
    std::size_t filled = 0;
    while (filled < bytes.size()) {
        if (!state_->wait_for_input()) {
            return std::nullopt;
        }
        const ssize_t count = ::read(state_->input, &bytes[filled], bytes.size() - filled);
        if (count > 0) {
            filled += count;
        } else if (count == 0) {
            break;
        } else if (errno != EINTR && errno != EAGAIN) {
            fail_on_streams("read standard input");
        }
    }
    return filled;
}

bool StandardStreams::write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(state_->output, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes = bytes.subspan(count);
        } else if (errno == EPIPE) {
            return false;
        } else if (errno == EAGAIN) {
            std::array<pollfd, 1> writable{{{state_->output, POLLOUT}}};
            wait_for_any(writable);
        } else if (errno != EINTR) {
            fail_on_streams("write to standard output");
        }
    }
    return true;
}

void StandardStreams::stop_reading() const {
    eventfd_write(state_->stop_event.get(), 1);
}

}  // namespace polyglaze::os
