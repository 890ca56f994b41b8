#include "target.hpp"

#include <future>
#include <map>

#include "base/text.hpp"
#include "binary_format.hpp"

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
    // Devices of one name each take their own, if the binary has that many.
    return std::move(builds[info.duplicate_index % builds.size()]);
}

/// One member that cannot even start must not keep the others from working.
BuildPtr make_or_fail(const Recipe& recipe, runtime::Device& real, const Recipe::Inputs& inputs) {
    try {
        return recipe.make(real, inputs);
    } catch (const Error& error) {
        auto failure = std::make_shared<Build>();
        failure->status = status_of(std::current_exception());
        failure->log = error.what();
        return failure;
    }
}

const Build* first_success(const std::vector<Target::Share>& shares) {
    for (const Target::Share& share : shares) {
        if (share.build->succeeded()) {
            return share.build.get();
        }
    }
    return nullptr;
}

}  // namespace

Target Target::of_binary(const Device& device, std::string_view bytes) {
    Target target{&device};
    for (const runtime::DevicePtr& real : device.members()) {
        try {
            if (std::optional<StoredBuild> stored = stored_for(*real, bytes)) {
                target.loaded.push_back({real, load_stored(*real, std::move(*stored))});
            }
        } catch (const Error&) {
            // Another member may still take its own.
        }
    }
    require(!target.loaded.empty(), CL_INVALID_BINARY);
    target.shares = target.loaded;
    return target;
}

cl_int Target::outcome() const {
    return shares.empty() || first_success(shares) ? CL_SUCCESS : shares.front().build->status;
}

cl_program_binary_type Target::type() const {
    const Build* build = first_success(shares);
    return build ? build->type : CL_PROGRAM_BINARY_TYPE_NONE;
}

bool Target::is_runnable() const {
    return status == CL_BUILD_SUCCESS && type() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

std::string Target::log() const {
    if (device->members().size() == 1) {
        return shares.empty() ? "" : shares.front().build->log;
    }
    std::string all;
    for (const auto& [real, build] : shares) {
        if (const std::string_view text = base::trim(build->log); !text.empty()) {
            base::append_line(all, "On {}:\n{}", real->title(), text);
        }
    }
    return all;
}

std::string Target::binary() const {
    std::vector<StoredBuild> stored;
    for (const auto& [real, build] : shares) {
        if (!build->binary().empty()) {
            stored.push_back({real->info().vendor, real->info().name, build->type, build->kernels,
                              build->binary()});
        }
    }
    return stored.empty() ? "" : encode_binary(stored);
}

std::vector<Target> fresh_targets(std::span<const Device* const> devices) {
    std::vector<Target> targets;
    for (const Device* device : devices) {
        targets.push_back({device});
    }
    return targets;
}

BuildPtr build_among(std::span<const Target::Share> shares, const runtime::DevicePtr& real) {
    const auto found = std::ranges::find(shares, real, &Target::Share::real);
    return found != shares.end() && found->build->succeeded() ? found->build : nullptr;
}

void follow(const Recipe& recipe, std::span<Target> targets) {
    using Job = std::pair<runtime::DevicePtr, Recipe::Inputs>;
    std::map<Job, std::shared_future<BuildPtr>> jobs;
    std::vector<std::pair<Target*, Job>> wanted;
    for (Target& target : targets) {
        for (const runtime::DevicePtr& real : target.device->members()) {
            if (std::optional<Recipe::Inputs> inputs = recipe.inputs(target, real)) {
                wanted.emplace_back(&target, Job(real, std::move(*inputs)));
            }
        }
        target.shares.clear();
    }
    for (const auto& [target, job] : wanted) {
        if (!jobs.contains(job)) {
            // The first is left for this thread.
            const auto policy = jobs.empty() ? std::launch::deferred : std::launch::async;
            jobs[job] = std::async(policy, make_or_fail, std::cref(recipe), std::ref(*job.first),
                                   job.second);
        }
    }
    for (const auto& [target, job] : wanted) {
        target->shares.push_back({job.first, jobs[job].get()});
    }
    for (Target& target : targets) {
        target.options = recipe.options;
        const cl_build_status status =
            target.outcome() == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
        target.status = target.shares.empty() ? CL_BUILD_NONE : status;
    }
}

}  // namespace polyglaze::icd
