#pragma once

#include <optional>

#include "image/plan/schedule.hpp"
#include "runtime/devices/cache.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::image {

/// The cache's entry for the tuner's winner, for graphs of one shape on one device. It does not
/// matter where their sources and results are, how those are laid out, or what their filters are
/// called.
class TunedSchedule {
public:
    /// `shape` has its sliding windows. All the arguments but the last two must outlive this.
    TunedSchedule(runtime::Cache& cache, const runtime::Device& device, const GraphShape& shape,
                  const PixelFormat& result, SampleType intermediates);

    /// Returns nothing unless there is a winner and it is valid. Only the first call in a process
    /// looks on the disk.
    std::optional<Schedule> find() const;

    /// Sets or removes the winner, for all plans that are made from now on. Returns whether that
    /// has reached the disk.
    bool keep(const std::optional<Schedule>& winner) const;

private:
    runtime::Cache& cache_;
    const hal::Description& device_;
    const GraphShape& shape_;
    runtime::Cache::Key key_;
};

}  // namespace polyglaze::image
