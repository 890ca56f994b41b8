#pragma once

#include <vector>

#include "drivers/opencl/device.hpp"

// Replaying a command list with the fewest calls to OpenCL.

namespace polyglaze::opencl {

/// Puts every command on the kernels' in-order queue under one lock. So the commands need no events
/// between them, and share one flush. The price is that the list's transfers do not overlap other
/// kernels.
class CommandList final : public hal::CommandList {
public:
    CommandList(Device& device, std::vector<hal::Command> commands);

    hal::FencePtr replay(hal::After after, hal::ReplayHints hints) override;

private:
    CommandEvents enqueue_all(const Queue& queue, const WaitList& waits, bool wants_event,
                              bool is_timed) const;

    Queues& queues_;
};

}  // namespace polyglaze::opencl
