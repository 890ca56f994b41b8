#include "os/resource_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace polyglaze::os {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

std::uint64_t physical_memory() {
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::uint64_t resource_limit(int resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : no_limit;
}

/// `top`, and each folder from there down to a control group.
void add_group_folders(fs::path top, const fs::path& group, std::vector<fs::path>& folders) {
    folders.push_back(top);
    for (const fs::path& part : group.relative_path()) {
        folders.push_back(top /= part);
    }
}

/// The folders of all control groups that may limit the process through a controller: its own
/// groups and their ancestors. Each line of /proc/self/cgroup is "ID:CONTROLLERS:GROUP". Version 2
/// lists no controllers.
std::vector<fs::path> group_folders(const fs::path& root, std::string_view controller) {
    std::vector<fs::path> folders;
    std::ifstream lines(root / "proc/self/cgroup");
    std::string controllers;
    std::string group;
    while (lines.ignore(std::numeric_limits<std::streamsize>::max(), ':') &&
           std::getline(lines, controllers, ':') && std::getline(lines, group)) {
        if (controllers.empty()) {
            add_group_folders(root / "sys/fs/cgroup", group, folders);
        } else if (std::ranges::count(base::split(controllers, ','), controller) > 0) {
            add_group_folders(root / "sys/fs/cgroup" / controller, group, folders);
        }
    }
    return folders;
}

std::uint64_t cgroup_memory_limit() {
    std::uint64_t smallest = no_limit;
    for (const fs::path& folder : group_folders("/", "memory")) {
        for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
            if (std::uint64_t bytes = 0; std::ifstream(folder / name) >> bytes) {
                smallest = std::min(smallest, bytes);
            }
        }
    }
    return smallest;
}

/// For no quota, version 2 writes "max", and version 1 writes -1.
std::optional<unsigned> quota_of_group(const fs::path& folder) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
        std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
        std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) {
        return std::nullopt;
    }
    return static_cast<unsigned>((quota - 1) / period + 1);
}

/// The affinity of the main thread, with room for the most processors that Linux supports.
struct ProcessAffinity {
    std::array<cpu_set_t, 8> sets{};
    bool is_known = sched_getaffinity(getpid(), sizeof sets, sets.data()) == 0;
};

}  // namespace

std::uint64_t usable_memory() {
    return std::min({physical_memory(), resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA),
                     cgroup_memory_limit()});
}

unsigned cores_in_affinity() noexcept {
    const ProcessAffinity affinity;
    return std::max(CPU_COUNT_S(sizeof affinity.sets, affinity.sets.data()), 1);
}

void adopt_process_affinity() noexcept {
    if (const ProcessAffinity affinity; affinity.is_known) {
        sched_setaffinity(0, sizeof affinity.sets, affinity.sets.data());
    }
}

std::optional<unsigned> cores_in_quota(const fs::path& root) {
    std::optional<unsigned> smallest;
    for (const fs::path& folder : group_folders(root, "cpu")) {
        if (const std::optional<unsigned> cores = quota_of_group(folder)) {
            smallest = std::min(*cores, smallest.value_or(*cores));
        }
    }
    return smallest;
}

}  // namespace polyglaze::os
