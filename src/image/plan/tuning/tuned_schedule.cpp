#include "image/plan/tuning/tuned_schedule.hpp"

#include <memory>

#include "base/archive.hpp"
#include "compute/program.hpp"

namespace polyglaze::image {
namespace {

using Winner = std::optional<Schedule>;

/// Only the type and the number of the samples, as the device holds them.
Packing samples_on(const hal::Description& device, const PixelFormat& format) {
    const PixelFormat held = packing_on(device, {format}).format;
    return {{held.type, held.channels}};
}

std::string identity_for_tuning(GraphShape shape, const hal::Description& device) {
    for (NodeShape& node : shape.nodes) {
        node.name = {};
        if (node.is_source()) {
            node.kind = NodeShape::Kind::host_source;
            node.packing = samples_on(device, node.packing.format);
            node.is_large_stream = false;
        }
    }
    for (EdgeShape& edge : shape.edges) {
        edge.reorders_rows = false;
    }
    return shape.identity();
}

}  // namespace

TunedSchedule::TunedSchedule(runtime::Cache& cache, const runtime::Device& device,
                             const GraphShape& shape, const PixelFormat& result,
                             SampleType intermediates)
    : cache_(cache),
      device_(device.info()),
      shape_(shape),
      key_(compute::cache_key_for(
          device, "tuned" + base::pack(identity_for_tuning(shape, device_),
                                       identity_of(samples_on(device_, result)), intermediates))) {}

std::optional<Schedule> TunedSchedule::find() const {
    const auto none = []() -> runtime::Cache::Made<Winner> { return {std::make_shared<Winner>()}; };
    const auto restore = [](std::string_view bytes) {
        return std::make_shared<const Winner>(base::Unpacker(bytes).next<Winner>());
    };
    const Winner winner = *cache_.get<Winner>(key_, none, restore);
    return winner && is_valid(*winner, shape_, device_) ? winner : std::nullopt;
}

bool TunedSchedule::keep(const std::optional<Schedule>& winner) const {
    return cache_.replace(key_, {std::make_shared<Winner>(winner), base::pack(winner)});
}

}  // namespace polyglaze::image
