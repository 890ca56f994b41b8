#include "programs/build_target.hpp"

#include <future>
#include <map>

#include "base/async.hpp"
#include "base/text.hpp"
#include "programs/binary_format.hpp"

namespace polyglaze::icd {
namespace {

std::optional<StoredBuild> stored_for(const runtime::Device& real, std::string_view bytes) {
    const hal::Description& info = real.info();
    if (hal::format_of_binary(bytes) == hal::CodeFormat::spir) {
        const StoredBuild spir{.type = CL_PROGRAM_BINARY_TYPE_INTERMEDIATE,
                               .binary = std::string(bytes)};
        return info.accepts(hal::CodeFormat::spir) ? std::optional(spir) : std::nullopt;
    }
    std::vector<StoredBuild> builds = decode_binary(bytes);
    std::erase_if(builds, [&](const StoredBuild& stored) {
        return stored.vendor != info.vendor || stored.device_name != info.name;
    });
    if (builds.empty()) {
        return std::nullopt;
    }
    // Each of several devices with the same name takes its own build, if the binary has that many.
    return std::move(builds[info.duplicate_index % builds.size()]);
}

/// Turns an error into a failed build: a member that cannot even start must not keep the others
/// from working.
BuildPtr make_or_fail(const BuildRequest& request, runtime::Device& real,
                      const BuildRequest::Inputs& inputs) {
    try {
        return request.make(real, inputs);
    } catch (const Error& error) {
        auto failure = std::make_shared<Build>();
        failure->status = status_of(std::current_exception());
        failure->log = error.what();
        return failure;
    }
}

using Job = std::pair<runtime::DevicePtr, BuildRequest::Inputs>;

std::vector<Job> jobs_for(const BuildRequest& request, const BuildTarget& target) {
    std::vector<Job> jobs;
    for (const runtime::DevicePtr& real : target.device->members()) {
        if (std::optional<BuildRequest::Inputs> inputs = request.inputs(target, real)) {
            jobs.emplace_back(real, std::move(*inputs));
        }
    }
    return jobs;
}

/// Runs the jobs of one request in parallel, and each only once.
class BuildJobs {
public:
    explicit BuildJobs(const BuildRequest& request) : request_(request) {}

    void start(std::span<const Job> jobs) {
        for (const Job& job : jobs) {
            if (builds_.contains(job)) {
                continue;
            }
            const auto build = std::bind_front(make_or_fail, std::cref(request_),
                                               std::ref(*job.first), job.second);
            const bool is_first = builds_.empty();  // The first build runs on this thread.
            builds_[job] =
                is_first ? std::async(std::launch::deferred, build) : base::start_async(build);
        }
    }

    std::vector<BuildTarget::MemberBuild> finish(std::span<const Job> jobs) const {
        std::vector<BuildTarget::MemberBuild> finished;
        for (const Job& job : jobs) {
            finished.push_back({job.first, builds_.at(job).get()});
        }
        return finished;
    }

private:
    const BuildRequest& request_;
    std::map<Job, std::shared_future<BuildPtr>> builds_;
};

const Build* first_success(const std::vector<BuildTarget::MemberBuild>& member_builds) {
    for (const BuildTarget::MemberBuild& member_build : member_builds) {
        if (member_build.build->succeeded()) {
            return member_build.build.get();
        }
    }
    return nullptr;
}

}  // namespace

BuildTarget BuildTarget::of_binary(const Device& device, std::string_view bytes) {
    BuildTarget target{&device};
    for (const runtime::DevicePtr& real : device.members()) {
        try {
            if (std::optional<StoredBuild> stored = stored_for(*real, bytes)) {
                target.loaded.push_back({real, load_stored(*real, std::move(*stored))});
            }
        } catch (const Error&) {
            // Another member may still accept its own part of the binary.
        }
    }
    require(!target.loaded.empty(), CL_INVALID_BINARY);
    target.member_builds = target.loaded;
    return target;
}

cl_int BuildTarget::outcome() const {
    return member_builds.empty() || first_success(member_builds)
               ? CL_SUCCESS
               : member_builds.front().build->status;
}

cl_program_binary_type BuildTarget::type() const {
    const Build* build = first_success(member_builds);
    return build ? build->type : CL_PROGRAM_BINARY_TYPE_NONE;
}

bool BuildTarget::is_runnable() const {
    return status == CL_BUILD_SUCCESS && type() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

std::string BuildTarget::log() const {
    if (device->members().size() == 1) {
        return member_builds.empty() ? "" : member_builds.front().build->log;
    }
    std::string all;
    for (const auto& [real, build] : member_builds) {
        if (const std::string_view text = base::trim(build->log); !text.empty()) {
            base::append_line(all, "On {}:\n{}", real->title(), text);
        }
    }
    return all;
}

std::string BuildTarget::binary() const {
    std::vector<StoredBuild> stored;
    for (const auto& [real, build] : member_builds) {
        if (!build->binary().empty()) {
            stored.push_back({real->info().vendor, real->info().name, build->type, build->kernels,
                              build->binary()});
        }
    }
    return stored.empty() ? "" : encode_binary(stored);
}

std::vector<BuildTarget> unbuilt_targets(std::span<const Device* const> devices) {
    std::vector<BuildTarget> targets;
    for (const Device* device : devices) {
        targets.push_back({device});
    }
    return targets;
}

BuildPtr build_among(std::span<const BuildTarget::MemberBuild> member_builds,
                     const runtime::DevicePtr& real) {
    const auto found = std::ranges::find(member_builds, real, &BuildTarget::MemberBuild::real);
    return found != member_builds.end() && found->build->succeeded() ? found->build : nullptr;
}

void run_builds(const BuildRequest& request, std::span<BuildTarget> targets) {
    BuildJobs jobs(request);
    std::vector<std::vector<Job>> wanted;
    for (const BuildTarget& target : targets) {
        wanted.push_back(jobs_for(request, target));
        jobs.start(wanted.back());
    }
    for (std::size_t index = 0; index < targets.size(); ++index) {
        BuildTarget& target = targets[index];
        target.member_builds = jobs.finish(wanted[index]);
        if (target.outcome() != CL_SUCCESS) {
            for (Job& job : wanted[index]) {
                job.second.hidden_macros.clear();
            }
            jobs.start(wanted[index]);
            target.member_builds = jobs.finish(wanted[index]);
        }
        target.options = request.options;
        const cl_build_status status =
            target.outcome() == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
        target.status = target.member_builds.empty() ? CL_BUILD_NONE : status;
    }
}

}  // namespace polyglaze::icd
