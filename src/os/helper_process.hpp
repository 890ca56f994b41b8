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
    /// a core or a disk counts only a quarter towards `timeout`.
    std::optional<std::string> receive(Seconds timeout);

    const End& end() const;

private:
    struct Child;

    std::unique_ptr<Child> child_;
};

// The child's side.

/// Comes first in its `main`. Returns false if no such parent has started it.
bool attach_to_parent();

void send_to_parent(std::string_view message);

}  // namespace polyglaze::os
