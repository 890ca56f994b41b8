#include "mock_faults.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>

#include "mock_opencl.hpp"

namespace polyglaze::test::mock {
namespace {

using Call = MockFaults::Call;
using Manner = MockFaults::Manner;

MockFaults faults;
cl_device_id faulty_device = nullptr;

struct LostContexts {
    std::mutex mutex;
    std::set<cl_context> all;
} lost;

/// Returns how this call must fail, or nothing if it is to work.
std::optional<Manner> fault_in(cl_context context, Call call) {
    cl_device_id device = nullptr;
    pocl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    const std::scoped_lock lock(lost.mutex);
    if (lost.all.contains(context)) {
        return Manner::loss;
    }
    if (device != faulty_device || !faults.strikes(call)) {
        return std::nullopt;
    }
    const Manner manner = faults.manner;
    if (manner == Manner::loss) {
        lost.all.insert(context);
    }
    return manner;
}

cl_context context_of(cl_command_queue queue) {
    cl_context context = nullptr;
    pocl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    return context;
}

cl_mem allocate(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                cl_int* status) {
    if (const auto fault = fault_in(context, Call::allocation)) {
        *status = fault == Manner::loss ? CL_OUT_OF_RESOURCES : CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    return pocl.clCreateBuffer(context, flags, size, host, status);
}

template <class... Rest>
cl_int build(cl_program program, Rest... rest) {
    cl_context context = nullptr;
    pocl.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr);
    return fault_in(context, Call::build) ? CL_BUILD_PROGRAM_FAILURE
                                          : pocl.clBuildProgram(program, rest...);
}

template <class... Rest>
cl_int launch(cl_command_queue queue, Rest... rest) {
    return fault_in(context_of(queue), Call::launch) ? CL_OUT_OF_RESOURCES
                                                     : pocl.clEnqueueNDRangeKernel(queue, rest...);
}

/// The mock wraps an event only to mark it as failed.
bool has_failed(cl_event event) {
    return &opencl::api(event) == &wrapped;
}

/// A read or a write. As in a real driver, it also fails if a command that it follows has failed.
template <Call call, auto function, class Host>
cl_int transfer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, std::size_t offset,
                std::size_t size, Host* host, cl_uint count, const cl_event* after,
                cl_event* event) {
    const std::optional<Manner> fault = fault_in(context_of(queue), call);
    if (!fault && std::none_of(after, after + count, has_failed)) {
        return (pocl.*function)(queue, buffer, blocks, offset, size, host, count, after, event);
    }
    // A command without an event has no way to report its failure later.
    if (event == nullptr || (fault && (fault != Manner::late || call != Call::read))) {
        return CL_OUT_OF_RESOURCES;
    }
    const cl_int status = pocl.clEnqueueMarkerWithWaitList(queue, count, after, event);
    wrap(*event);
    return status;
}

cl_int wait_for_failed(cl_uint count, const cl_event* events) {
    pocl.clWaitForEvents(count, events);
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int describe_failed(cl_event event, cl_event_info what, std::size_t capacity, void* value,
                       std::size_t* size) {
    const cl_int status = pocl.clGetEventInfo(event, what, capacity, value, size);
    if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE) {
        *static_cast<cl_int*>(value) = CL_OUT_OF_RESOURCES;
    }
    return status;
}

}  // namespace

void add_faults(cl_device_id device) {
    faulty_device = device;
    wrapped.clCreateContext = [](auto... args) {
        cl_context context = wrap(pocl.clCreateContext(args...));
        const std::scoped_lock lock(lost.mutex);
        lost.all.erase(context);  // A new context may reuse the address of a lost one.
        return context;
    };
    wrapped.clCreateCommandQueue = [](auto... args) {
        return wrap(pocl.clCreateCommandQueue(args...));
    };
    wrapped.clCreateProgramWithSource = [](auto... args) {
        return wrap(pocl.clCreateProgramWithSource(args...));
    };
    wrapped.clCreateProgramWithBinary = [](auto... args) {
        return wrap(pocl.clCreateProgramWithBinary(args...));
    };
    wrapped.clCreateBuffer = allocate;
    wrapped.clBuildProgram = build;
    wrapped.clEnqueueNDRangeKernel = launch;
    wrapped.clEnqueueWriteBuffer = transfer<Call::write, &cl_icd_dispatch::clEnqueueWriteBuffer>;
    wrapped.clEnqueueReadBuffer = transfer<Call::read, &cl_icd_dispatch::clEnqueueReadBuffer>;
    wrapped.clWaitForEvents = wait_for_failed;
    wrapped.clGetEventInfo = describe_failed;
}

}  // namespace polyglaze::test::mock

polyglaze::test::MockFaults* mock_faults() {
    return &polyglaze::test::mock::faults;
}
