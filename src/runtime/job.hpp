#pragma once

#include <future>
#include <optional>

#include "runtime/task.hpp"

namespace polyglaze::runtime {

/// A task from its submission until it is issued.
struct Job {
    Job() = default;
    Job(Task&& work, std::vector<Access>&& used)
        : task(std::move(work)), accesses(std::move(used)) {}

    Task task;
    std::vector<Access> accesses;
    Outcome outcome;
    std::optional<Device::Use> use;
    bool holds_buffers = false;

    /// For a job that its own thread carries out: tells that thread that its turn has come.
    std::optional<std::promise<void>> turn;

    // The scheduler's mutex guards these.
    std::size_t blockers = 0;
    std::vector<std::shared_ptr<Job>> followers;
    bool issued = false;
};

using JobPtr = std::shared_ptr<Job>;

}  // namespace polyglaze::runtime
