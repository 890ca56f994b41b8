#include "compute/launch.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compute/grid.hpp"
#include "compute/transfers.hpp"

namespace polyglaze::compute {
namespace {

using runtime::Candidates;
using runtime::DevicePtr;

/// Returns the first of the candidates for which `prepare` raises no error.
template <class Prepare>
DevicePtr first_device_to_accept(runtime::Scheduler& scheduler, const Candidates& candidates,
                                 const KernelBuilds& builds, const Prepare& prepare) {
    try {
        prepare(candidates.devices.front());
        return candidates.devices.front();
    } catch (const Error&) {
        if (candidates.devices.size() == 1 && !candidates.fallback_devices) {
            throw;
        }
    }
    const auto all_in_order = [&] {
        std::vector<DevicePtr> devices = candidates.devices;
        if (candidates.fallback_devices) {
            std::ranges::copy(candidates.fallback_devices(), std::back_inserter(devices));
        }
        return devices;
    };
    const Candidates in_order{.devices = {candidates.devices.front()},
                              .fallback_devices = all_in_order};
    const runtime::DeviceGroupPtr group =
        scheduler.make_device_group(in_order, builds.kind(), prepare);
    return group->device(group->primary());
}

bool is_wrapped(const Argument& argument) {
    const auto* view = std::get_if<const View*>(&argument.value);
    return view != nullptr && (*view)->wrapped_on();
}

/// One launch, from checking its arguments until its tasks are submitted.
class Submission {
public:
    Submission(runtime::Scheduler& scheduler, const Kernel& kernel, const Launch& launch)
        : scheduler_(scheduler),
          kernel_(kernel),
          grid_(grid_for(kernel, launch.groups, launch.group_size)),
          operands_(scheduler),
          call_(
              kernel.bind(match(launch.arguments, kernel.kernel_interface()->formals), operands_)) {
        if (launch.split != nullptr) {
            split_.emplace(*launch.split, kernel, operands_, grid_.groups);
        }
    }

    Work submit_to(const Candidates& candidates) {
        Work work;
        if (std::ranges::count(grid_.groups, 0U) > 0) {
            return work;
        }
        const runtime::DeviceGroupPtr group = device_group_among(candidates);
        if (!group) {
            const auto prepare = [this](const DevicePtr& device) { require_runnable(device); };
            runtime::Task task = task_for(grid_);
            task.device = first_device_to_accept(scheduler_, candidates, *call_->builds, prepare);
            work.tasks.push_back(scheduler_.submit(std::move(task), std::move(operands_.accesses)));
        } else {
            submit_shared(group, work);
        }
        operands_.copy_back(work.tasks);
        return work;
    }

private:
    /// Makes the checks that need only the device's description, and so do not open the device.
    void require_within_limits(const hal::Description& device) const {
        require_buffers(device);
        for (const runtime::Access& access : operands_.accesses) {
            require_allocatable(access.buffer->size(), device);
        }
        require_group_size(grid_.group_size, device);
        if (kernel_.splitting() != Kernel::Splitting::transparent &&
            !fits_grid_limits(grid_, device)) {
            base::fail(ErrorCode::limit_exceeded, "{} launches at most {}x{}x{} work groups",
                       device.id, device.max_groups[0], device.max_groups[1], device.max_groups[2]);
        }
    }

    /// Makes all checks, which includes building the kernel for the device.
    void require_runnable(const DevicePtr& device) const {
        const hal::Description& info = device->info();
        require_within_limits(info);
        const std::shared_ptr<const KernelBuild> build = call_->builds->on(device);
        const auto* native = std::get_if<NativeBuild>(build.get());
        const std::uint64_t shared =
            (native != nullptr ? native->shared_bytes : 0) + call_->local_bytes;
        if (shared > info.limits.shared_memory) {
            base::fail(ErrorCode::limit_exceeded,
                       "it needs {} bytes of local memory, and the limit on {} is {}", shared,
                       info.id, info.limits.shared_memory);
        }
    }

    /// Returns the group of the devices that can run the launch, or null if there are not several.
    runtime::DeviceGroupPtr device_group_among(const Candidates& candidates) const {
        if (candidates.devices.size() == 1) {
            return nullptr;
        }
        Candidates capable = candidates;
        std::erase_if(capable.devices, [&](const DevicePtr& device) {
            try {
                if (call_->local_bytes > 0) {
                    require_runnable(device);
                } else {
                    require_within_limits(device->info());
                }
                return false;
            } catch (const Error&) {
                return true;
            }
        });
        const runtime::DeviceGroupPtr group =
            capable.devices.size() > 1 ? call_->builds->device_group_for(scheduler_, capable)
                                       : nullptr;
        return group && group->is_shared() ? group : nullptr;
    }

    runtime::Task task_for(const hal::Grid& part) const {
        auto run = [call = call_, part, all = grid_.groups](const runtime::Resources& resources) {
            return issue_within_grid_limits(*call, resources, part, all);
        };
        return {.name = kernel_.name(), .run = std::move(run)};
    }

    void submit_shared(const runtime::DeviceGroupPtr& group, Work& work) {
        grid_.awaited = true;
        std::vector<hal::Grid> parts{grid_};
        if (split_) {
            parts = cut_grid(grid_, split_->axis(), useful_part_count(*group, grid_));
        }
        for (const hal::Grid& part : parts) {
            runtime::Task task = task_for(part);
            task.device_group = group;
            task.units = invocations_in(part);
            work.tasks.push_back(scheduler_.submit(
                std::move(task), split_ ? split_->accesses_of(part) : operands_.accesses));
        }
    }

    runtime::Scheduler& scheduler_;
    const Kernel& kernel_;
    hal::Grid grid_;
    Operands operands_;
    std::shared_ptr<const Call> call_;
    std::optional<CheckedSplit> split_;
};

}  // namespace

const Kernel::Interface& interface_of(runtime::Scheduler& scheduler, const Kernel& kernel,
                                      const Candidates& candidates) {
    if (kernel.kernel_interface() == nullptr) {
        const std::shared_ptr<KernelBuilds> builds = kernel.default_builds();
        first_device_to_accept(scheduler, candidates, *builds,
                               [&](const DevicePtr& device) { builds->on(device); });
    }
    return *kernel.kernel_interface();
}

Work submit(runtime::Scheduler& scheduler, const Kernel& kernel, const Launch& launch,
            const Candidates& candidates) {
    interface_of(scheduler, kernel, candidates);
    Work work = Submission(scheduler, kernel, launch).submit_to(candidates);
    if (std::ranges::any_of(launch.arguments, is_wrapped)) {
        // The application may go on in its queue at once, and may never look at the event.
        std::ranges::for_each(work.tasks, &runtime::Event::require_issued);
    }
    return work;
}

}  // namespace polyglaze::compute
