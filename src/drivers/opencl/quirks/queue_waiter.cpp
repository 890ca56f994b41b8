#include "drivers/opencl/quirks/queue_waiter.hpp"

#include "drivers/opencl/describe.hpp"

namespace polyglaze::opencl {

QueueWaiter::QueueWaiter(cl_device_id device)
    : needs_marker_(platform_name_of(device) == "rusticl") {}

void QueueWaiter::finish(cl_command_queue queue) const {
    if (needs_marker_) {
        wait_for_marker(queue);
    } else {
        check(api(queue).clFinish(queue), "clFinish");
    }
}

void wait_for_marker(cl_command_queue queue) {
    cl_event end = nullptr;
    check(api(queue).clEnqueueMarkerWithWaitList(queue, 0, nullptr, &end), "a marker");
    const Event marker(end);
    check(marker->clWaitForEvents(1, &end), "clWaitForEvents");
}

}  // namespace polyglaze::opencl
