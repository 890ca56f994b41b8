#pragma once

#include "drivers/opencl/api.hpp"

namespace polyglaze::opencl {

/// Waits until a queue is empty. That is `clFinish`, except that rusticl's in Mesa 22.3 returns at
/// once if the commands have already been flushed.
class Finisher {
public:
    explicit Finisher(cl_device_id device);

    void finish(cl_command_queue queue) const;

private:
    bool needs_marker_;
};

}  // namespace polyglaze::opencl
