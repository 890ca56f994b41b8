#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/private_api.hpp"
#include "os/descriptor.hpp"

// A child process that sends messages to its parent, and never outlives it.

namespace polyglaze::os {

/// The parent's side. The child has none of the application's files, signals or terminal.
class HelperProcess {
public:
    using Seconds = std::chrono::duration<double>;

    /// Changes to the environment. An empty value unsets its variable.
    using Settings = std::map<std::string, std::string>;

    /// Why there is no further message.
    struct End {
        enum class Kind { ended, hung, killed };

        Kind kind = Kind::ended;  ///< `killed` is by someone else, through no fault of its own.
        std::string detail;       ///< Such as "SIGSEGV". Empty if the application has reaped it.
    };

    /// Raises `io` if it cannot be started.
    HelperProcess(std::vector<std::string> command, const Settings& settings);

    /// Kills it, with the processes that it has started.
    ~HelperProcess();

    HelperProcess(const HelperProcess&) = delete;
    HelperProcess& operator=(const HelperProcess&) = delete;

    /// None once it has ended or hung. So that a busy machine is not taken for a hang, waiting for
    /// a core or a disk counts only a quarter towards `patience`.
    std::optional<std::string> receive(Seconds patience);

    const End& end() const { return *end_; }

private:
    bool read_some(Seconds at_most);
    bool reap();
    Seconds time_to_blame(Seconds elapsed);

    Descriptor socket_;
    pid_t id_ = 0;
    bool is_reaped_ = false;
    std::string received_;
    Seconds cpu_time_{};
    std::optional<End> end_;
};

// The child's side.

/// Comes first in its `main`. Returns false if no such parent has started it.
POLYGLAZE_PRIVATE bool attach_to_parent();

POLYGLAZE_PRIVATE void send_to_parent(std::string_view message);

}  // namespace polyglaze::os
