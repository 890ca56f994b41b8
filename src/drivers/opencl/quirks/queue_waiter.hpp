#pragma once

#include "drivers/opencl/api.hpp"

// Waiting for all of a queue's commands, on any vendor's driver.

namespace polyglaze::opencl {

/// Calls `clFinish`, except on rusticl. In Mesa 22.3, its `clFinish` returns at once if the
/// commands have already been flushed, so there we wait for a marker.
class QueueWaiter {
public:
    explicit QueueWaiter(cl_device_id device);

    void finish(cl_command_queue queue) const;

private:
    bool needs_marker_;
};

/// Enqueues a command that does nothing, and waits for it.
void wait_for_marker(cl_command_queue queue);

}  // namespace polyglaze::opencl
