#include "mock_faults.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <thread>

#include "base/immortal.hpp"
#include "mock_opencl.hpp"
#include "os/environment.hpp"

namespace polyglaze::test::mock {
namespace {

using Call = MockFaults::Call;
using Manner = MockFaults::Manner;

MockFaults faults;
cl_device_id faulty_device = nullptr;

struct Damage {
    std::mutex mutex;
    std::set<cl_context> lost_contexts;
    std::set<cl_command_queue> dead_queues;
    std::map<cl_event, cl_int> failed_events;
};

// The library still asks about its events while the process exits.
base::Immortal<Damage> damage;

struct Failure {
    cl_int status = CL_OUT_OF_RESOURCES;
    bool is_late = false;  ///< Whether the call succeeds, and only the command's event tells.
};

bool is_faulty(cl_context context) {
    cl_device_id device = nullptr;
    pocl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    return device == faulty_device;
}

/// Returns how this call must fail, or nothing if it is to work. Unless the context is lost, the
/// failure has the given status.
std::optional<Failure> fault_in(cl_context context, Call call, cl_int status) {
    const bool is_its_device = is_faulty(context);
    const std::scoped_lock lock(damage->mutex);
    if (damage->lost_contexts.contains(context)) {
        return Failure();
    }
    if (!is_its_device || !faults.strikes(call)) {
        return std::nullopt;
    }
    const Manner manner = faults.manner;
    if (manner == Manner::loss) {
        damage->lost_contexts.insert(context);
        return Failure();
    }
    return Failure{status, manner == Manner::late};
}

cl_context context_of(cl_command_queue queue) {
    cl_context context = nullptr;
    pocl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    return context;
}

/// Returns how a launch of that many work items must fail, or nothing if it is to work.
std::optional<Failure> time_out_in(cl_command_queue queue, std::size_t work_items) {
    const auto limit = os::environment("MOCK_WATCHDOG");
    if (!limit || work_items <= std::stoul(*limit) || !is_faulty(context_of(queue))) {
        return std::nullopt;
    }
    const auto patience = os::environment("MOCK_WATCHDOG_MILLISECONDS");
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(patience.value_or("0"))));
    const auto harmed = os::environment("MOCK_WATCHDOG_KILLS");
    const std::scoped_lock lock(damage->mutex);
    if (harmed == "context") {
        damage->lost_contexts.insert(context_of(queue));
    } else if (harmed == "queue") {
        damage->dead_queues.insert(queue);
    }
    return Failure{.is_late = os::environment("MOCK_WATCHDOG_LATE").has_value()};
}

cl_mem allocate(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                cl_int* status) {
    if (const auto fault = fault_in(context, Call::allocation, CL_MEM_OBJECT_ALLOCATION_FAILURE)) {
        *status = fault->status;
        return nullptr;
    }
    return pocl.clCreateBuffer(context, flags, size, host, status);
}

template <class... Rest>
cl_int build(cl_program program, Rest... rest) {
    cl_context context = nullptr;
    pocl.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr);
    return fault_in(context, Call::build, CL_BUILD_PROGRAM_FAILURE)
               ? CL_BUILD_PROGRAM_FAILURE
               : pocl.clBuildProgram(program, rest...);
}

/// The mock wraps an event only to mark it as failed.
bool has_failed(cl_event event) {
    return &opencl::api(event) == &wrapped;
}

/// What every command is enqueued with.
struct Command {
    cl_command_queue queue;
    cl_uint count;
    const cl_event* after;
    cl_event* event;

    /// As on AMD's driver, a command fails after an event in its list, but not after an earlier
    /// command of its queue.
    std::optional<Failure> inherited_failure() const {
        if (std::any_of(after, after + count, has_failed)) {
            return Failure{CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, true};
        }
        const std::scoped_lock lock(damage->mutex);
        return damage->dead_queues.contains(queue) ? std::optional(Failure{.is_late = true})
                                                   : std::nullopt;
    }

    /// Passes the command to PoCL's function, unless it is to fail.
    template <class Function, class... Args>
    cl_int enqueue(const std::optional<Failure>& fault, Function function, Args... args) const {
        const std::optional<Failure> failure = fault ? fault : inherited_failure();
        if (!failure) {
            return function(queue, args..., count, after, event);
        }
        // A command without an event has no way to report its failure later.
        if (event == nullptr && failure->is_late && os::environment("MOCK_GPU")) {
            return CL_SUCCESS;
        }
        if (event == nullptr || !failure->is_late) {
            return failure->status;
        }
        const cl_int status = pocl.clEnqueueMarkerWithWaitList(queue, count, after, event);
        const std::scoped_lock lock(damage->mutex);
        damage->failed_events[wrap(*event)] = failure->status;
        return status;
    }
};

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const std::size_t* offset, const std::size_t* global, const std::size_t* local,
              cl_uint count, const cl_event* after, cl_event* event) {
    auto fault = fault_in(context_of(queue), Call::launch, CL_INVALID_OPERATION);
    if (!fault) {
        fault = time_out_in(
            queue, std::reduce(global, global + dimensions, std::size_t{1}, std::multiplies()));
    }
    return Command{queue, count, after, event}.enqueue(fault, pocl.clEnqueueNDRangeKernel, kernel,
                                                       dimensions, offset, global, local);
}

/// A read or a write.
template <Call call, auto function, class Host>
cl_int transfer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, std::size_t offset,
                std::size_t size, Host* host, cl_uint count, const cl_event* after,
                cl_event* event) {
    const auto fault = fault_in(context_of(queue), call, CL_INVALID_OPERATION);
    return Command{queue, count, after, event}.enqueue(fault, pocl.*function, buffer, blocks,
                                                       offset, size, host);
}

cl_int mark(cl_command_queue queue, cl_uint count, const cl_event* after, cl_event* event) {
    return Command{queue, count, after, event}.enqueue(std::nullopt,
                                                       pocl.clEnqueueMarkerWithWaitList);
}

cl_int wait_for_failed(cl_uint count, const cl_event* events) {
    pocl.clWaitForEvents(count, events);
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int describe_failed(cl_event event, cl_event_info what, std::size_t capacity, void* value,
                       std::size_t* size) {
    const cl_int status = pocl.clGetEventInfo(event, what, capacity, value, size);
    if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE) {
        const std::scoped_lock lock(damage->mutex);
        *static_cast<cl_int*>(value) = damage->failed_events.at(event);
    }
    return status;
}

}  // namespace

void add_faults(cl_device_id device) {
    faulty_device = device;
    wrapped.clCreateContext = [](auto... args) {
        cl_context context = wrap(pocl.clCreateContext(args...));
        const std::scoped_lock lock(damage->mutex);
        damage->lost_contexts.erase(context);  // It may reuse the address of a lost one.
        return context;
    };
    wrapped.clCreateCommandQueue = [](auto... args) {
        cl_command_queue queue = wrap(pocl.clCreateCommandQueue(args...));
        const std::scoped_lock lock(damage->mutex);
        damage->dead_queues.erase(queue);
        return queue;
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
    wrapped.clEnqueueMarkerWithWaitList = mark;
    wrapped.clWaitForEvents = wait_for_failed;
    wrapped.clGetEventInfo = describe_failed;
}

}  // namespace polyglaze::test::mock

polyglaze::test::MockFaults* mock_faults() {
    return &polyglaze::test::mock::faults;
}
