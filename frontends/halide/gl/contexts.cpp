#include "gl/contexts.hpp"

#include <list>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "drivers/gl/api.hpp"
#include "drivers/gl/driver.hpp"
#include "os/shared_library.hpp"
#include "report.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::halide {
namespace {

struct WindowSystem {
    const char* library;
    const char* current_context;
    const char* address_of;
};

/// Looks up a GL function, or returns null if no context is current. It asks only libraries that
/// are loaded, since no other can have a current context.
void* symbol_of_current_context(const char* name) {
    constexpr std::array<WindowSystem, 3> systems{
        {{"libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"},
         {"libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"},
         {"libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"}}};
    for (const WindowSystem& system : systems) {
        if (const auto library = os::SharedLibrary::if_loaded(system.library)) {
            const auto current = library->find<void* (*)()>(system.current_context);
            const auto address_of = library->find<void* (*)(const char*)>(system.address_of);
            if (current && address_of && current()) {
                return address_of(name);
            }
        }
    }
    return nullptr;
}

}  // namespace

POLYGLAZE_HALIDE_HOOK int halide_opengl_create_context(void* /*user_context*/) {
    return 0;  // Our own context lives on another thread, and is made when none is current.
}

POLYGLAZE_HALIDE_HOOK void* halide_opengl_get_proc_address(void* /*user_context*/,
                                                           const char* name) {
    return symbol_of_current_context(name);
}

namespace {

bool is_any_context_current(void* user_context) {
    const auto get_string = reinterpret_cast<PFNGLGETSTRINGPROC>(
        halide_opengl_get_proc_address(user_context, "glGetString"));
    return get_string != nullptr && get_string(GL_VERSION) != nullptr;
}

bool is_current(const QueuePtr& adopted) {
    try {
        const Queue::DeviceLock device_lock(*adopted);
        adopted->driver().require_usable();
        return true;
    } catch (const Error&) {
        return false;
    }
}

class GlContextProvider final : public ContextProvider {
public:
    explicit GlContextProvider(GlDispatch dispatch) : dispatch_(dispatch) {}

    void release(void* /*user_context*/) override {
        const std::scoped_lock lock(mutex_);
        // Any reference beyond ours means that the queue still has buffers.
        if (const QueuePtr adopted = current_adopted()) {
            adopted->release(adopted.use_count() == 2);
        }
        if (own_) {
            own_->release(own_.use_count() == 1);
        }
        forget_closed();
        prefers_own_ = false;
    }

    void report_lost() {
        std::unique_lock lock(mutex_);
        const std::list<QueuePtr> lost = std::exchange(adopted_, {});
        lock.unlock();
        for (const QueuePtr& queue : lost) {
            queue->device()->close(runtime::Device::Closing::loss);
        }
    }

private:
    QueuePtr enter(void* user_context, Purpose purpose) override {
        std::unique_lock lock(mutex_);
        if (QueuePtr adopted = current_adopted()) {
            return adopted;
        }
        forget_closed();
        // Buffers are in our own context by now, so we look for the application's again only to
        // wrap one of its objects.
        if (own_ && prefers_own_ && purpose == Purpose::working) {
            return own_;
        }
        lock.unlock();
        if (const int status = halide_opengl_create_context(user_context); status != 0) {
            base::fail(ErrorCode::no_device, "halide_opengl_create_context returned {}", status);
        }
        const bool is_applications = is_any_context_current(user_context);
        lock.lock();
        return is_applications ? adopt(user_context) : open_own();
    }

    QueuePtr current_adopted() {
        const auto found = std::ranges::find_if(adopted_, is_current);
        if (found == adopted_.end()) {
            return nullptr;
        }
        adopted_.splice(adopted_.begin(), adopted_, found);
        return adopted_.front();
    }

    void forget_closed() {
        adopted_.remove_if([](const QueuePtr& queue) { return queue->is_closed(); });
        if (own_ && own_->is_closed()) {
            own_.reset();
        }
    }

    QueuePtr adopt(void* user_context) {
        if (QueuePtr known = current_adopted()) {
            return known;
        }
        const auto load = [user_context](const char* name) {
            return halide_opengl_get_proc_address(user_context, name);
        };
        return adopted_.emplace_front(
            std::make_shared<Queue>(runtime::adopt(gl::ExternalContext{load, dispatch_}).front()));
    }

    /// Opens a duplicate of the library's device, so that releasing it does not affect the
    /// application's own use of Polyglaze.
    QueuePtr open_own() {
        if (!own_) {
            const char* const api = dispatch_ == GlDispatch::compute ? "gl-compute" : "gl-fragment";
            const runtime::DevicePtr named = device_from_environment(api);
            own_ = std::make_shared<Queue>(
                (named ? named : runtime::devices().find(api))->duplicate());
        }
        prefers_own_ = true;
        return own_;
    }

    GlDispatch dispatch_;
    std::mutex mutex_;
    std::list<QueuePtr> adopted_;  // The most recently used comes first.
    QueuePtr own_;
    bool prefers_own_ = false;
};

GlContextProvider& contexts_for(GlDispatch dispatch) {
    static base::Immortal<GlContextProvider> compute(GlDispatch::compute);
    static base::Immortal<GlContextProvider> fragment(GlDispatch::fragment);
    return dispatch == GlDispatch::compute ? *compute : *fragment;
}

}  // namespace

ContextProvider& gl_contexts(GlDispatch dispatch) {
    return contexts_for(dispatch);
}

POLYGLAZE_HALIDE_ENTRY void halide_opengl_context_lost(void* user_context) {
    report_errors(user_context, "forget a lost context", Failure::generic, [] {
        contexts_for(GlDispatch::compute).report_lost();
        contexts_for(GlDispatch::fragment).report_lost();
    });
}

}  // namespace polyglaze::halide
