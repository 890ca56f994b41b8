#include "os/helper_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <thread>

#include "base/fail.hpp"
#include "base/trace.hpp"
#include "os/posix/argument_vector.hpp"
#include "os/posix/descriptor.hpp"

namespace polyglaze::os {
namespace {

using Seconds = HelperProcess::Seconds;

constexpr int socket_in_child = 3;
constexpr Seconds watch_period{0.05};

std::vector<std::string> environment_with(const HelperProcess::Settings& settings) {
    std::vector<std::string> variables;
    for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string variable = *entry;
        if (!settings.contains(variable.substr(0, variable.find('=')))) {
            variables.push_back(variable);
        }
    }
    for (const auto& [name, value] : settings) {
        if (!value.empty()) {
            variables.push_back(fmt::format("{}={}", name, value));
        }
    }
    return variables;
}

void require_no_error(int error, const std::string& program) {
    if (error != 0) {
        base::fail(ErrorCode::io, "cannot start {}: {}", program,
                   std::generic_category().message(error));
    }
}

pid_t spawn(std::vector<std::string>& command, std::vector<std::string> variables, int socket) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    const std::shared_ptr<void> files_owner(&files, posix_spawn_file_actions_destroy);
    posix_spawn_file_actions_adddup2(&files, socket, socket_in_child);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    }

    // In a process group of its own, the child does not get the terminal's Ctrl-C.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const std::shared_ptr<void> attributes_owner(&attributes, posix_spawnattr_destroy);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

    pid_t id = 0;
    require_no_error(
        posix_spawn(&id, command.front().c_str(), &files, &attributes,
                    argument_vector(command).data(), argument_vector(variables).data()),
        command.front());
    return id;
}

HelperProcess::End end_from(int status) {
    using Kind = HelperProcess::End::Kind;
    if (!WIFSIGNALED(status)) {
        return {Kind::ended, fmt::format("exit status {}", WEXITSTATUS(status))};
    }
    constexpr std::array sent_by_others{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGXCPU, SIGXFSZ};
    const int signal = WTERMSIG(status);
    const char* const name = sigabbrev_np(signal);
    return {std::ranges::count(sent_by_others, signal) > 0 ? Kind::killed : Kind::ended,
            name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal)};
}

/// Whether one of the process's threads is running, or is waiting for a core or a disk.
bool is_active(pid_t process) {
    namespace fs = std::filesystem;
    std::error_code error;
    for (fs::directory_iterator thread(fmt::format("/proc/{}/task", process), error);
         thread != fs::directory_iterator(); thread.increment(error)) {
        std::string status;
        std::getline(std::ifstream(thread->path() / "stat"), status);
        const std::string state = status.substr(status.rfind(')') + 1, 2);
        if (state == " R" || state == " D") {
            return true;
        }
    }
    return false;
}

Seconds cpu_time_of(pid_t process) {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(process, &clock) == 0) {
        clock_gettime(clock, &time);
    }
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

struct HelperProcess::Child {
    Descriptor socket;
    pid_t id = 0;
    bool is_reaped = false;
    std::string received;
    Seconds cpu_time{};
    std::optional<End> end;

    /// Returns whether the child has ended, and collects its status if so. An application that
    /// ignores SIGCHLD, or waits for any child, takes that status from us.
    bool reap() {
        if (is_reaped) {
            return true;
        }
        int status = 0;
        if (const pid_t found = waitpid(id, &status, WNOHANG); found != 0) {
            is_reaped = true;
            end = found == id ? end_from(status) : End{};
        }
        return is_reaped;
    }

    /// Appends to `received`. Returns whether any bytes came before the timeout.
    bool read_some(Seconds timeout) {
        pollfd wanted{.fd = socket.get(), .events = POLLIN};
        if (poll(&wanted, 1, static_cast<int>(1000 * timeout.count())) <= 0) {
            return false;
        }
        std::array<char, 4096> bytes{};
        const ssize_t count = recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (count == 0) {
            socket = Descriptor();  // The child has closed its end: from now on `poll` only sleeps.
        }
        received.append(bytes.data(), std::max<ssize_t>(count, 0));
        return count > 0;
    }

    /// The part of `elapsed` that counts toward the timeout of `receive`.
    Seconds counted_time(Seconds elapsed) {
        const Seconds before = std::exchange(cpu_time, cpu_time_of(id));
        // A longer time means that this process was suspended.
        elapsed = std::min(elapsed, 4 * watch_period);
        return is_active(id) ? std::clamp(cpu_time - before, elapsed / 4, elapsed) : elapsed;
    }
};

HelperProcess::HelperProcess(std::vector<std::string> command, const Settings& settings)
    : child_(std::make_unique<Child>()) {
    std::array<int, 2> ends{};
    const int made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    require_no_error(made == 0 ? 0 : errno, command.front());
    child_->socket = Descriptor(ends[0]);
    const Descriptor childs_end(ends[1]);
    child_->id = spawn(command, environment_with(settings), childs_end.get());
}

HelperProcess::~HelperProcess() {
    if (child_->reap()) {
        return;
    }
    kill(-child_->id, SIGKILL);
    // The wait is limited, because a process that is stuck in a kernel driver cannot die.
    const auto deadline = base::Clock::now() + std::chrono::seconds(2);
    while (!child_->reap() && base::Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

std::optional<std::string> HelperProcess::receive(Seconds timeout) {
    std::string& received = child_->received;
    while (received.find('\0') == std::string::npos) {
        const auto start = base::Clock::now();
        const bool has_ended = child_->reap();
        if (child_->read_some(has_ended ? Seconds() : watch_period)) {
            continue;
        }
        if (has_ended) {
            return std::nullopt;
        }
        timeout -= child_->counted_time(base::Clock::now() - start);
        if (timeout <= Seconds()) {
            child_->end = End{End::Kind::hung};
            return std::nullopt;
        }
    }
    std::string message = received.substr(0, received.find('\0'));
    received.erase(0, message.size() + 1);
    return message;
}

const HelperProcess::End& HelperProcess::end() const {
    return *child_->end;
}

bool attach_to_parent() {
    char byte = 0;
    if (send(socket_in_child, &byte, 0, MSG_NOSIGNAL) != 0) {
        return false;
    }
    fcntl(socket_in_child, F_SETFD, FD_CLOEXEC);
    closefrom(socket_in_child + 1);
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // An ignored signal is inherited.
    const rlimit no_core_dump{};
    setrlimit(RLIMIT_CORE, &no_core_dump);
    // This thread ends the child with its parent. The parent sends nothing, so the read returns
    // only when the parent has gone.
    std::thread([byte]() mutable {
        while (read(socket_in_child, &byte, 1) < 0 && errno == EINTR) {
        }
        kill(-getpid(), SIGKILL);
    }).detach();
    return true;
}

void send_to_parent(std::string_view message) {
    const std::string ended(message);
    send(socket_in_child, ended.c_str(), ended.size() + 1, MSG_NOSIGNAL);
}

}  // namespace polyglaze::os
