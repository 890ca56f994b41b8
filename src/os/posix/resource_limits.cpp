#include "os/resource_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "base/lazy.hpp"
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

/// For no limit, version 2 writes "max", and version 1 a huge number.
std::uint64_t memory_limit_of_group(const fs::path& folder) {
    std::uint64_t smallest = no_limit;
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
        if (std::uint64_t bytes = 0; std::ifstream(folder / name) >> bytes) {
            smallest = std::min(smallest, bytes);
        }
    }
    return smallest;
}

/// What a group's processes hold that the system cannot take back, as it can cached files.
std::uint64_t memory_held_by_group(const fs::path& folder) {
    std::map<std::string, std::uint64_t> counts;
    std::ifstream lines(folder / "memory.stat");
    std::string name;
    for (std::uint64_t bytes = 0; lines >> name >> bytes;) {
        counts[name] = bytes;
    }
    const bool is_version_2 = counts.contains("anon");
    return is_version_2 ? counts["anon"] + counts["shmem"]
                        : counts["total_rss"] + counts["total_shmem"];
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
    return limit - std::min(limit, used);
}

/// What the limits on the address space and on data leave.
std::uint64_t left_by_resource_limits(const fs::path& root) {
    const std::uint64_t address_space = resource_limit(RLIMIT_AS);
    const std::uint64_t data = resource_limit(RLIMIT_DATA);
    if (std::min(address_space, data) == RLIM_INFINITY) {
        return no_limit;
    }
    // The first number counts the pages that are mapped, and the sixth those of data.
    std::array<std::uint64_t, 6> pages{};
    std::ifstream numbers(root / "proc/self/statm");
    for (std::uint64_t& count : pages) {
        numbers >> count;
    }
    const std::uint64_t page = sysconf(_SC_PAGESIZE);
    return std::min(left_of(address_space, pages.front() * page),
                    left_of(data, pages.back() * page));
}

/// A control group that allows less memory than the machine has.
struct LimitedGroup {
    fs::path folder;
    std::uint64_t limit = 0;
};

using LimitedGroups = std::vector<LimitedGroup>;

LimitedGroups limited_groups(const fs::path& root) {
    LimitedGroups groups;
    for (const fs::path& folder : group_folders(root, "memory")) {
        if (const std::uint64_t limit = memory_limit_of_group(folder); limit < physical_memory()) {
            groups.push_back({folder, limit});
        }
    }
    return groups;
}

const LimitedGroups& own_limited_groups() {
    static base::Lazy<LimitedGroups> groups;
    return groups.get([] { return std::make_unique<LimitedGroups>(limited_groups("/")); });
}

std::uint64_t memory_left(const fs::path& root, const LimitedGroups& groups) {
    std::uint64_t bytes = std::min(physical_memory(), left_by_resource_limits(root));
    for (const auto& [folder, limit] : groups) {
        bytes = std::min(bytes, left_of(limit, memory_held_by_group(folder)));
    }
    return bytes;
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
    std::uint64_t bytes =
        std::min({physical_memory(), resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)});
    for (const LimitedGroup& group : own_limited_groups()) {
        bytes = std::min(bytes, group.limit);
    }
    return bytes;
}

std::uint64_t available_memory() {
    return memory_left("/", own_limited_groups());
}

std::uint64_t available_memory_under(const fs::path& root) {
    return memory_left(root, limited_groups(root));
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
