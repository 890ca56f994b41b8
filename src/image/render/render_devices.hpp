#pragma once

#include <list>
#include <map>
#include <mutex>

#include "image/render/tile_runner.hpp"
#include "runtime/placement/device_group.hpp"

namespace polyglaze::image {

/// The devices of one render: a team, with a runner for each member that is ready. None of them can
/// be closed while it lives. For the rendering thread.
class RenderDevices {
public:
    /// Returns when a device is ready. `memory_limit` is as in `RenderOptions`.
    RenderDevices(const RenderRequest& brief, runtime::Candidates candidates,
                  std::uint64_t memory_limit);

    const runtime::DeviceGroupPtr& team() const { return team_; }
    TileRunner& lead() const { return *runner(team_->primary()); }

    /// Null for a member that is not ready.
    TileRunner* runner(std::size_t member) const;

private:
    /// Members get ready on other threads, perhaps after the render has ended.
    struct Roster {
        std::mutex mutex;
        std::map<const runtime::Device*, std::unique_ptr<TileRunner>> runners;
    };

    void reserve(const std::vector<runtime::DevicePtr>& devices);

    std::uint64_t memory_limit_;
    std::vector<runtime::DevicePtr> devices_;
    std::list<runtime::Device::Use> uses_;
    std::list<runtime::MemoryPool::GrowthLimit> ceilings_;
    std::shared_ptr<Roster> roster_ = std::make_shared<Roster>();
    runtime::DeviceGroupPtr team_;
};

}  // namespace polyglaze::image
