#include "drivers/opencl/queue_waiter.hpp"

#include "drivers/opencl/describe.hpp"

namespace polyglaze::opencl {

QueueWaiter::QueueWaiter(cl_device_id device)
    : needs_marker_(platform_text(device_property<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                                  CL_PLATFORM_NAME) == "rusticl") {}

void QueueWaiter::finish(cl_command_queue queue) const {
    if (!needs_marker_) {
        check(api(queue).clFinish(queue), "clFinish");
        return;
    }
    cl_event end = nullptr;
    check(api(queue).clEnqueueMarkerWithWaitList(queue, 0, nullptr, &end), "a marker");
    const Event marker(end);
    check(marker->clWaitForEvents(1, &end), "clWaitForEvents");
}

}  // namespace polyglaze::opencl
