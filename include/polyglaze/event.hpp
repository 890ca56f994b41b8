#pragma once

#include <memory>
#include <vector>

#include "polyglaze/device.hpp"
#include "polyglaze/export.hpp"

namespace polyglaze {

namespace compute {
struct Work;
}

/// A handle to queued work. Later work on the same buffers waits for it automatically, so an event
/// is needed only to time the work or to learn of a failure early. Copies are cheap; any thread may
/// use them.
class POLYGLAZE_API Event {
public:
    /// An event with no work, which is already complete.
    Event() = default;

    /// Waits until the work is done. Raises the work's error, or the error of earlier work that it
    /// depended on.
    void wait() const;

    /// Waits until all of the work has been assigned to devices, and returns those devices. The
    /// host is not listed.
    std::vector<Device> devices() const;

private:
    friend struct Internals;
    explicit Event(std::shared_ptr<const compute::Work> work);

    std::shared_ptr<const compute::Work> work_;
};

}  // namespace polyglaze
