#include "os/command/usable_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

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

/// The smallest limit that a control group or any of its ancestors states in its file `name`.
std::uint64_t group_limit(fs::path folder, const fs::path& group, const char* name) {
    const auto stated_in = [name](const fs::path& group_folder) {
        std::uint64_t bytes = 0;
        return std::ifstream(group_folder / name) >> bytes ? bytes : no_limit;
    };
    std::uint64_t smallest = stated_in(folder);
    for (const fs::path& part : group.relative_path()) {
        folder /= part;
        smallest = std::min(smallest, stated_in(folder));
    }
    return smallest;
}

/// Each line of /proc/self/cgroup is "ID:CONTROLLERS:GROUP". Version 2 lists no controllers.
std::uint64_t cgroup_limit() {
    std::uint64_t smallest = no_limit;
    std::ifstream lines("/proc/self/cgroup");
    std::string controllers;
    std::string group;
    while (lines.ignore(std::numeric_limits<std::streamsize>::max(), ':') &&
           std::getline(lines, controllers, ':') && std::getline(lines, group)) {
        if (controllers.empty()) {
            smallest = std::min(smallest, group_limit("/sys/fs/cgroup", group, "memory.max"));
        } else if (controllers == "memory") {
            smallest = std::min(
                smallest, group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
        }
    }
    return smallest;
}

}  // namespace

std::uint64_t usable_memory() {
    return std::min({physical_memory(), resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA),
                     cgroup_limit()});
}

}  // namespace polyglaze::os
