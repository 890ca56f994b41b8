#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A child process that sends messages to its parent, and never outlives it.

namespace polyglaze::os {

/// The parent's side. The child inherits none of the application's files, blocked signals or
/// terminal.
class HelperProcess {
public:
    using Seconds = std::chrono::duration<double>;

    /// Changes to the environment. An empty value unsets its variable.
    using Settings = std::map<std::string, std::string>;

    /// Why there is no further message.
    struct End {
        enum class Kind { ended, hung, killed };

        Kind kind = Kind::ended;  ///< `killed` means by another process.
        std::string detail;       ///< Such as "SIGSEGV". Empty if the application reaped the child.
    };

    /// Starts the child. Raises `io` if it cannot be started.
    HelperProcess(std::vector<std::string> command, const Settings& settings);

    /// Kills the child, and the processes that the child has started.
    ~HelperProcess();

    HelperProcess(const HelperProcess&) = delete;
    HelperProcess& operator=(const HelperProcess&) = delete;

    /// Waits for the next message. Returns nothing once the child has ended or hung. So that a busy
    /// machine is not taken for a hang, the time that the child waits for a core or a disk counts
    /// only a quarter toward `timeout`.
    std::optional<std::string> receive(Seconds timeout);

    /// Valid once `receive` has returned nothing.
    const End& end() const;

private:
    struct Child;

    std::unique_ptr<Child> child_;
};

// The child's side.

/// Call this first in the child's `main`. Returns false if no `HelperProcess` has started it.
bool attach_to_parent();

void send_to_parent(std::string_view message);

}  // namespace polyglaze::os
