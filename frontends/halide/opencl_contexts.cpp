#include "opencl_contexts.hpp"

#include <list>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "drivers/opencl/memory.hpp"
#include "opencl_choice.hpp"
#include "os/signal_guard.hpp"
#include "report.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

/// What the hooks give unless the application replaces them.
struct DefaultContext {
    static DefaultContext& instance() {
        static base::Immortal<DefaultContext> one;
        return *one;
    }

    void open(void* user_context) {
        cl_device_id device = choose_opencl_device(user_context);
        if (const auto old = survivor.lock();
            old && !old->is_gone() && old->device_id() == device) {
            queue = opencl::Queue::retained(old->queue());
            context = opencl::Context::retained(old->context());
            return;
        }
        const os::SignalGuard guard;
        opencl::Context made = opencl::make_context(device);
        queue = opencl::create<opencl::Queue>(
            "clCreateCommandQueue", made->clCreateCommandQueue, made.get(), device,
            base::trace().recording() ? CL_QUEUE_PROFILING_ENABLE : 0);
        context = std::move(made);
    }

    std::recursive_mutex mutex;
    opencl::Context context;
    opencl::Queue queue;
    std::weak_ptr<OpenClPlace> survivor;  // Buffers that outlive a release keep it.
};

/// How often this thread has locked it. The application may have replaced only one of the hooks.
thread_local int default_holds = 0;

/// Set while the module itself calls the hook, so that the cause is reported once, and by it.
thread_local std::exception_ptr* failure_to_open = nullptr;

int acquire_default(void* user_context, cl_context& context, cl_command_queue& queue, bool create) {
    DefaultContext& ours = DefaultContext::instance();
    const auto acquire = [&] {
        std::unique_lock lock(ours.mutex);
        if (create && ours.context.get() == nullptr) {
            ours.open(user_context);
        }
        context = ours.context.get();
        queue = ours.queue.get();
        lock.release();
        ++default_holds;
    };
    if (failure_to_open == nullptr) {
        return reporting(user_context, "open an OpenCL device", Failure::generic, acquire);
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
                                                    cl_command_queue* queue, bool create) {
    return acquire_default(user_context, *context, *queue, create);
}

POLYGLAZE_HALIDE_HOOK int halide_release_cl_context(void* /*user_context*/) {
    if (default_holds > 0) {
        --default_holds;
        DefaultContext::instance().mutex.unlock();
    }
    return 0;
}

namespace {

class OpenClContexts final : public Contexts {
public:
    void release(void* user_context) override {
        const Bracket bracket = bracket_for(user_context);
        cl_context context = acquire(user_context, false).first;
        Places leaving = take_places_in(context);
        if (DefaultContext& ours = DefaultContext::instance();
            default_holds > 0 && ours.context.get() == context) {
            ours.queue = {};
            ours.context = {};
            if (!leaving.empty() && leaving.front().use_count() > 1) {
                ours.survivor = leaving.front();
            }
        }
        for (const auto& place : leaving) {
            place->release(place.use_count() == 1);
        }
    }

private:
    using Places = std::list<std::shared_ptr<OpenClPlace>>;

    /// An application may make a queue for every call.
    static constexpr std::size_t most_places = 32;

    static std::pair<cl_context, cl_command_queue> acquire(void* user_context, bool create) {
        cl_context context = nullptr;
        cl_command_queue queue = nullptr;
        std::exception_ptr cause;
        failure_to_open = &cause;
        const int status = halide_acquire_cl_context(user_context, &context, &queue, create);
        failure_to_open = nullptr;
        if (cause) {
            std::rethrow_exception(cause);
        }
        if (status != 0) {
            base::fail(ErrorCode::no_device, "halide_acquire_cl_context returned {}", status);
        }
        return {context, queue};
    }

    PlacePtr enter(void* user_context, Purpose /*purpose*/) override {
        const auto handles = acquire(user_context, true);
        Places dropped;  // Declared first, so that they are destroyed outside the lock.
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find_if(places_, [&](const auto& place) {
            return std::pair(place->context(), place->queue()) == handles && !place->is_gone();
        });
        if (found != places_.end()) {
            places_.splice(places_.begin(), places_, found);
            return places_.front();
        }
        places_.push_front(std::make_shared<OpenClPlace>(handles.first, handles.second));
        if (places_.size() > most_places) {
            dropped.splice(dropped.end(), places_, std::prev(places_.end()));
        }
        return places_.front();
    }

    void leave(void* user_context) override { halide_release_cl_context(user_context); }

    Places take_places_in(cl_context context) {
        const auto is_in = [&](const auto& place) { return place->context() == context; };
        const std::scoped_lock lock(mutex_);
        Places taken;
        std::ranges::copy_if(places_, std::back_inserter(taken), is_in);
        places_.remove_if(is_in);
        return taken;
    }

    std::mutex mutex_;
    Places places_;  // The latest to be used comes first.
};

}  // namespace

OpenClPlace::OpenClPlace(cl_context context, cl_command_queue queue)
    : Place(runtime::adopt_opencl_queue(context, queue)),
      context_(context),
      queue_(queue),
      device_id_(opencl::query<cl_device_id>(opencl::api(queue).clGetCommandQueueInfo, queue,
                                             CL_QUEUE_DEVICE)),
      finisher_(device_id_),
      alignment_(std::max(
          opencl::device_property<cl_uint>(device_id_, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U)) {}

bool OpenClPlace::reaches(const Place& other) const {
    const auto* also = dynamic_cast<const OpenClPlace*>(&other);
    return also != nullptr && also->context_ == context_;
}

std::shared_ptr<hal::Memory> OpenClPlace::window(hal::Memory& whole, const runtime::Range& bytes) {
    if (bytes.begin % alignment_ != 0) {
        return nullptr;
    }
    try {
        return static_cast<opencl::DeviceMemory&>(whole).window({bytes.begin, bytes.size()});
    } catch (const opencl::StatusError&) {
        return nullptr;  // The application's own may be a sub-buffer, or restricted.
    }
}

/// It waits for the application's own commands too.
void OpenClPlace::finish() {
    finisher_.finish(queue_);
}

Contexts& opencl_contexts() {
    static base::Immortal<OpenClContexts> instance;
    return *instance;
}

}  // namespace polyglaze::halide
