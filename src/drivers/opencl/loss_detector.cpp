#include "drivers/opencl/loss_detector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "drivers/opencl/memory.hpp"

namespace polyglaze::opencl {
namespace {

/// A failed command may leave its queue unusable, although the context works. The commands that are
/// still in the queue may fail too, so the test comes after them.
bool runs_commands(const std::shared_ptr<Timeline>& timeline) {
    const std::unique_lock lock = timeline->lock();
    try {
        timeline->finish();
    } catch (const StatusError&) {
        // Their own fences report that.
    }
    try {
        wait_for_marker(timeline->queue.get());
        return true;
    } catch (const StatusError&) {
        return false;
    }
}

StatusError with_causes(const StatusError& error, bool device_works) {
    if (error.status() != CL_OUT_OF_RESOURCES) {
        return error;
    }
    if (device_works) {
        return {
            ErrorCode::out_of_memory, error.status(),
            fmt::format("{}: the device lacks memory, or a kernel took too long", error.what())};
    }
    return {ErrorCode::device_failed, error.status(),
            fmt::format("{}, and the device no longer works: it lacked memory, or a kernel took "
                        "too long or crashed",
                        error.what())};
}

}  // namespace

LossDetector::LossDetector(Context context, std::shared_ptr<Timeline> mappings,
                           std::vector<std::shared_ptr<Timeline>> timelines)
    : context_(std::move(context)),
      mappings_(std::move(mappings)),
      timelines_(std::move(timelines)) {}

bool LossDetector::test_context() {
    try {
        const PinnedMemory one_byte(context_, mappings_, 1);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) {
            found_loss_ = true;
            return false;
        }
    }
    return true;
}

bool LossDetector::test_queues() {
    if (has_foreign_work_ || std::ranges::all_of(timelines_, runs_commands)) {
        return true;
    }
    found_loss_ = true;
    return false;
}

void LossDetector::fail_call(const StatusError& error) {
    throw with_causes(error, error.status() == CL_OUT_OF_RESOURCES && test_context());
}

void LossDetector::fail_command(const StatusError& error) {
    throw with_causes(error, test_context() && test_queues());
}

}  // namespace polyglaze::opencl
