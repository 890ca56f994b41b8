#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "drivers/opencl/fence.hpp"

// Finding out, after an error, whether a device still works.

namespace polyglaze::opencl {

/// OpenCL has no status for a lost device. So this submits trivial commands, which then fail. Safe
/// from any thread.
class LossDetector {
public:
    /// `mappings` is the queue for pinned memory, and `timelines` are those that take the work.
    LossDetector(Context context, std::shared_ptr<Timeline> mappings,
                 std::vector<std::shared_ptr<Timeline>> timelines);

    /// Whether any test has failed.
    bool found_loss() const { return found_loss_; }

    /// Returns whether the context still works.
    bool test_context();

    /// Call this once the queues may hold work that waits for the application. They are then no
    /// longer tested, since that could take forever.
    void note_foreign_work() { has_foreign_work_ = true; }

    // These raise the error of a call, or of a command that was queued. Drivers report a lack of
    // memory, a time-out and a loss alike as CL_OUT_OF_RESOURCES. If the device still works, less
    // work at once may succeed, so that status becomes `out_of_memory`.
    [[noreturn]] void fail_call(const StatusError& error);
    [[noreturn]] void fail_command(const StatusError& error);

private:
    bool test_queues();

    Context context_;
    std::shared_ptr<Timeline> mappings_;
    std::vector<std::shared_ptr<Timeline>> timelines_;
    std::atomic<bool> has_foreign_work_ = false;
    std::atomic<bool> found_loss_ = false;
};

}  // namespace polyglaze::opencl
