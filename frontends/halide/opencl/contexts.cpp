#include "opencl/contexts.hpp"

#include <list>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "drivers/opencl/driver.hpp"
#include "drivers/opencl/memory.hpp"
#include "opencl/device_choice.hpp"
#include "os/signal_guard.hpp"
#include "report.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

/// The context and queue that the hooks return, unless the application replaces the hooks.
struct DefaultContext {
    static DefaultContext& instance() {
        static base::Immortal<DefaultContext> one;
        return *one;
    }

    void open(void* user_context) {
        cl_device_id device = choose_opencl_device(user_context);
        if (const auto old = released_queue.lock();
            old && !old->is_closed() && old->device_id() == device) {
            cl_queue = opencl::Queue::retained(old->cl_queue());
            context = opencl::Context::retained(old->context());
            return;
        }
        const os::SignalGuard guard;
        opencl::Context made = opencl::make_context(device);
        cl_queue = opencl::create<opencl::Queue>(
            "clCreateCommandQueue", made->clCreateCommandQueue, made.get(), device,
            base::trace().recording() ? CL_QUEUE_PROFILING_ENABLE : 0);
        context = std::move(made);
    }

    std::recursive_mutex mutex;
    opencl::Context context;
    opencl::Queue cl_queue;
    std::weak_ptr<OpenClQueue> released_queue;  // Kept alive by buffers that outlive a release.
};

/// How often this thread has locked the default context. It is counted because the application may
/// have replaced only one of the two hooks.
thread_local int default_lock_depth = 0;

/// Set while the module itself calls the hook. The hook then stores its error here, so that only
/// the module reports it.
thread_local std::exception_ptr* failure_to_open = nullptr;

int acquire_default(void* user_context, cl_context& context, cl_command_queue& cl_queue,
                    bool create) {
    DefaultContext& ours = DefaultContext::instance();
    const auto acquire = [&] {
        std::unique_lock lock(ours.mutex);
        if (create && ours.context.get() == nullptr) {
            ours.open(user_context);
        }
        context = ours.context.get();
        cl_queue = ours.cl_queue.get();
        lock.release();
        ++default_lock_depth;
    };
    if (failure_to_open == nullptr) {
        return report_errors(user_context, "open an OpenCL device", Failure::generic, acquire);
    }
    try {
        acquire();
        return 0;
    } catch (const std::exception&) {
        *failure_to_open = std::current_exception();
        return static_cast<int>(Failure::generic);
    }
}

}  // namespace

POLYGLAZE_HALIDE_HOOK int halide_acquire_cl_context(void* user_context, cl_context* context,
                                                    cl_command_queue* cl_queue, bool create) {
    return acquire_default(user_context, *context, *cl_queue, create);
}

POLYGLAZE_HALIDE_HOOK int halide_release_cl_context(void* /*user_context*/) {
    if (default_lock_depth > 0) {
        --default_lock_depth;
        DefaultContext::instance().mutex.unlock();
    }
    return 0;
}

namespace {

class OpenClContextProvider final : public ContextProvider {
public:
    void release(void* user_context) override {
        const LeaveGuard leave_guard = leave_guard_for(user_context);
        cl_context context = acquire(user_context, false).first;
        Queues leaving = take_queues_in(context);
        if (DefaultContext& ours = DefaultContext::instance();
            default_lock_depth > 0 && ours.context.get() == context) {
            ours.cl_queue = {};
            ours.context = {};
            if (!leaving.empty() && leaving.front().use_count() > 1) {
                ours.released_queue = leaving.front();
            }
        }
        for (const auto& queue : leaving) {
            queue->release(queue.use_count() == 1);
        }
    }

private:
    using Queues = std::list<std::shared_ptr<OpenClQueue>>;

    /// The list is limited, since an application may make a queue for every call.
    static constexpr std::size_t max_queues = 32;

    static std::pair<cl_context, cl_command_queue> acquire(void* user_context, bool create) {
        cl_context context = nullptr;
        cl_command_queue cl_queue = nullptr;
        std::exception_ptr cause;
        failure_to_open = &cause;
        const int status = halide_acquire_cl_context(user_context, &context, &cl_queue, create);
        failure_to_open = nullptr;
        if (cause) {
            std::rethrow_exception(cause);
        }
        if (status != 0) {
            base::fail(ErrorCode::no_device, "halide_acquire_cl_context returned {}", status);
        }
        return {context, cl_queue};
    }

    QueuePtr enter(void* user_context, Purpose /*purpose*/) override {
        const auto handles = acquire(user_context, true);
        Queues dropped;  // Declared first, so that they are destroyed outside the lock.
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find_if(queues_, [&](const auto& queue) {
            return std::pair(queue->context(), queue->cl_queue()) == handles && !queue->is_closed();
        });
        if (found != queues_.end()) {
            queues_.splice(queues_.begin(), queues_, found);
            return queues_.front();
        }
        queues_.push_front(std::make_shared<OpenClQueue>(handles.first, handles.second));
        if (queues_.size() > max_queues) {
            dropped.splice(dropped.end(), queues_, std::prev(queues_.end()));
        }
        return queues_.front();
    }

    void leave(void* user_context) override { halide_release_cl_context(user_context); }

    Queues take_queues_in(cl_context context) {
        const auto is_in = [&](const auto& queue) { return queue->context() == context; };
        const std::scoped_lock lock(mutex_);
        Queues taken;
        std::ranges::copy_if(queues_, std::back_inserter(taken), is_in);
        queues_.remove_if(is_in);
        return taken;
    }

    std::mutex mutex_;
    Queues queues_;  // The most recently used comes first.
};

}  // namespace

OpenClQueue::OpenClQueue(cl_context context, cl_command_queue cl_queue)
    : Queue(runtime::adopt(opencl::ExternalContext{context, cl_queue}).front()),
      context_(context),
      cl_queue_(cl_queue),
      device_id_(opencl::query<cl_device_id>(opencl::api(cl_queue).clGetCommandQueueInfo, cl_queue,
                                             CL_QUEUE_DEVICE)),
      waiter_(device_id_),
      alignment_(std::max(
          opencl::device_property<cl_uint>(device_id_, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U)) {}

bool OpenClQueue::can_access(const Queue& other) const {
    const auto* also = dynamic_cast<const OpenClQueue*>(&other);
    return also != nullptr && also->context_ == context_;
}

std::shared_ptr<hal::Memory> OpenClQueue::window(hal::Memory& whole, const runtime::Range& bytes) {
    if (bytes.begin % alignment_ != 0) {
        return nullptr;
    }
    try {
        return static_cast<opencl::DeviceMemory&>(whole).window({bytes.begin, bytes.size()});
    } catch (const opencl::StatusError&) {
        return nullptr;  // The application's own may be a sub-buffer, or restricted.
    }
}

/// This also waits for the application's own commands in the queue.
void OpenClQueue::finish() {
    waiter_.finish(cl_queue_);
}

ContextProvider& opencl_contexts() {
    static base::Immortal<OpenClContextProvider> instance;
    return *instance;
}

}  // namespace polyglaze::halide
