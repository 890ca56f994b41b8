#include "child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <sstream>
#include <system_error>
#include <utility>

namespace polyglaze::test {
namespace {

bool is_inherited(std::string_view name) {
    constexpr std::array prefixes{"POLYGLAZE_", "OCL_ICD_", "POCL_", "MOCK_", "LC_", "LANG"};
    return std::ranges::none_of(prefixes,
                                [&](const char* prefix) { return name.starts_with(prefix); });
}

Words environment_with(Environment settings) {
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string text = *variable;
        const std::size_t equals = text.find('=');
        if (is_inherited(text)) {
            settings.emplace(text.substr(0, equals), text.substr(equals + 1));
        }
    }
    Words variables;
    for (const auto& [name, value] : settings) {
        variables.push_back(std::string(name).append("=").append(value));
    }
    return variables;
}

std::vector<char*> null_terminated(Words& words) {
    std::vector<char*> pointers;
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

Words Outcome::values(std::string_view label) const {
    const std::string prefix = std::string(label) + ' ';
    Words found;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(prefix)) {
            found.push_back(line.substr(prefix.size()));
        }
    }
    return found;
}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
    return out << "status " << outcome.status << ", after printing:\n" << outcome.output;
}

Child::Child(Words command, const Environment& settings) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw std::system_error(errno, std::generic_category(), "pipe");
    }
    const auto [read_end, write_end] = ends;
    pipe_.reset(fdopen(read_end, "r"));

    Words variables = environment_with(settings);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, write_end, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, write_end, STDERR_FILENO);
    const int error =
        posix_spawn(&id_, command.front().c_str(), &actions, nullptr,
                    null_terminated(command).data(), null_terminated(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    close(write_end);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), command.front());
    }
}

Child::~Child() {
    if (id_ != 0) {
        kill(id_, SIGKILL);
        waitpid(id_, nullptr, 0);
    }
}

bool Child::read_line() {
    std::array<char, 4096> line{};
    if (std::fgets(line.data(), line.size(), pipe_.get()) == nullptr) {
        return false;
    }
    outcome_.output += line.data();
    return true;
}

bool Child::wait_for(std::string_view label) {
    while (outcome_.values(label).empty()) {
        if (!read_line()) {
            return false;
        }
    }
    return true;
}

Outcome Child::finish() {
    while (read_line()) {
    }
    int status = 0;
    waitpid(std::exchange(id_, 0), &status, 0);
    outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome_;
}

}  // namespace polyglaze::test
