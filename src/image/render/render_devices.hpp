#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "image/render/settings.hpp"
#include "image/render/tile_runner.hpp"

namespace polyglaze::image {

/// The devices of one render: a device group, with a tile runner for each member that is ready.
/// None of the devices can be released while this lives. Only the rendering thread may use it.
class RenderDevices {
public:
    /// Plans and builds, and returns when a device is ready. `settings.stop` ends that wait.
    RenderDevices(const RenderRequest& request, runtime::Candidates candidates,
                  const RenderSettings& settings);

    const runtime::DeviceGroupPtr& group() const { return group_; }

    /// The runner of the device that does all the work that is not shared.
    TileRunner& primary() const { return *runner(group_->primary()); }

    /// Null for a member that is not ready.
    TileRunner* runner(std::size_t member) const;

private:
    /// Members get ready on other threads, perhaps after the render has ended.
    struct Runners {
        /// Returns the plan that `is_quick` has made for the device, or else makes it.
        RenderRequest::DevicePlan take_plan(const RenderRequest& request, runtime::Device& device);

        std::mutex mutex;
        std::map<const runtime::Device*, std::unique_ptr<TileRunner>> by_device;
        std::map<const runtime::Device*, RenderRequest::DevicePlan> plans;
    };

    bool is_quick(const RenderRequest& request, runtime::Device& device, bool keeps_plan);
    void reserve(const std::vector<runtime::DevicePtr>& devices);
    runtime::DeviceGroup::Prepare runner_maker(RenderRequest request,
                                               const runtime::Candidates& candidates);

    std::uint64_t memory_limit_;
    std::vector<runtime::DevicePtr> devices_;
    std::list<runtime::Device::Use> uses_;
    std::list<runtime::MemoryPool::GrowthLimit> growth_limits_;
    std::shared_ptr<Runners> runners_ = std::make_shared<Runners>();
    runtime::DeviceGroupPtr group_;
};

}  // namespace polyglaze::image
