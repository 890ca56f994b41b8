// Making queues, waiting for them, and the commands that only order others.

#include "queues/event.hpp"
#include "queues/vendor_command.hpp"

namespace polyglaze::icd {
namespace {

cl_command_queue create_queue(cl_context context_handle, cl_device_id device,
                              cl_command_queue_properties properties) {
    Context& context = Context::of(context_handle);
    const Device& chosen = device ? context.device(device) : context.scheduled_device();
    constexpr cl_bitfield offered =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    constexpr cl_bitfield known = offered | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    require((properties & ~known) == 0, CL_INVALID_VALUE);
    require((properties & ~offered) == 0, CL_INVALID_QUEUE_PROPERTIES);
    return std::make_shared<Queue>(context.shared_from_this(), chosen, properties)->retain_handle();
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device,
                                        const cl_queue_properties* list) {
    Context::of(context);
    std::optional<cl_command_queue_properties> properties;
    for (; list != nullptr && list[0] != 0; list += 2) {
        require(list[0] != CL_QUEUE_SIZE, CL_INVALID_QUEUE_PROPERTIES);
        require(list[0] == CL_QUEUE_PROPERTIES && !properties, CL_INVALID_VALUE);
        properties = list[1];
    }
    return create_queue(context, device, properties.value_or(0));
}

/// The device that CL_QUEUE_DEVICE reports. It must be one of the context's, which the device of a
/// scheduled queue may not be.
const Device& device_shown_by(const Queue& queue) {
    const std::vector<const Device*>& devices = queue.context()->devices();
    return std::ranges::count(devices, &queue.device()) > 0 ? queue.device() : *devices.front();
}

InfoValue queue_info(cl_command_queue handle, cl_command_queue_info what) {
    const Queue& queue = Queue::of(handle);
    switch (what) {
        case CL_QUEUE_CONTEXT: return InfoValue::of<cl_context>(queue.context()->handle());
        case CL_QUEUE_DEVICE: return InfoValue::of<cl_device_id>(device_shown_by(queue).handle());
        case CL_QUEUE_REFERENCE_COUNT: return InfoValue::of<cl_uint>(queue.references());
        case CL_QUEUE_PROPERTIES:
            return InfoValue::of<cl_command_queue_properties>(queue.properties());
        default: fail_with(CL_INVALID_VALUE);
    }
}

void flush_queue(cl_command_queue queue) {
    Queue::of(queue).flush();
}

void finish_queue(cl_command_queue queue) {
    Queue::of(queue).finish();
}

void release_queue(cl_command_queue queue) {
    flush_queue(queue);
    Queue::release(queue);
}

void enqueue_marker(Request& request) {
    request.submit(empty_command(request, CL_COMMAND_MARKER));
}

void enqueue_barrier(Request& request) {
    request.submit(empty_command(request, CL_COMMAND_BARRIER));
}

// OpenCL 1.1's forms of the marker and the barrier.

void enqueue_plain_marker(cl_command_queue queue, cl_event* event) {
    Request request(queue, 0, nullptr, event);
    require(event != nullptr, CL_INVALID_VALUE);
    enqueue_marker(request);
}

void enqueue_plain_barrier(cl_command_queue queue) {
    Request request(queue, 0, nullptr, nullptr);
    enqueue_barrier(request);
}

void enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* events) {
    Queue::of(queue);
    require(count > 0 && events != nullptr, CL_INVALID_VALUE);
    std::ranges::for_each(std::span(events, count), [](cl_event event) { Event::of(event); });
    Request request(queue, count, events, nullptr);
    enqueue_barrier(request);
}

}  // namespace

void add_queue_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateCommandQueue, create_queue);
    POLYGLAZE_DISPATCH(clCreateCommandQueueWithProperties, create_queue_from_list);
    POLYGLAZE_DISPATCH(clRetainCommandQueue, Queue::retain);
    POLYGLAZE_DISPATCH(clReleaseCommandQueue, release_queue);
    POLYGLAZE_DISPATCH(clGetCommandQueueInfo, queue_info);
    POLYGLAZE_DISPATCH(clFlush, flush_queue);
    POLYGLAZE_DISPATCH(clFinish, finish_queue);
    POLYGLAZE_DISPATCH(clEnqueueMarkerWithWaitList, enqueue_marker);
    POLYGLAZE_DISPATCH(clEnqueueBarrierWithWaitList, enqueue_barrier);
    POLYGLAZE_DISPATCH(clEnqueueMarker, enqueue_plain_marker);
    POLYGLAZE_DISPATCH(clEnqueueBarrier, enqueue_plain_barrier);
    POLYGLAZE_DISPATCH(clEnqueueWaitForEvents, enqueue_wait);
}

}  // namespace polyglaze::icd
