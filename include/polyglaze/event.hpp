#pragma once

#include <memory>
#include <vector>

#include "polyglaze/device.hpp"
#include "polyglaze/export.hpp"

namespace polyglaze {

namespace compute {
struct Work;
}

/// Work that has been queued. Later work on the same buffers follows it by itself, so an event is
/// needed only to time the work or to hear of its failure early. Copies are cheap; any thread may
/// use them.
class POLYGLAZE_API Event {
public:
    /// Of no work.
    Event() = default;

    /// Waits until the work is done. Raises its error, or that of work whose result it needed.
    void wait() const;

    /// Waits until all of the work has been placed, and tells where. The host is not listed.
    std::vector<Device> devices() const;

private:
    friend struct Internals;
    explicit Event(std::shared_ptr<const compute::Work> work);

    std::shared_ptr<const compute::Work> work_;
};

}  // namespace polyglaze
