#include "gl_contexts.hpp"

#include <list>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "drivers/gl/api.hpp"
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

/// Null unless a context is current. One can only be of a library that is loaded.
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

bool is_current(const PlacePtr& adopted) {
    try {
        const Place::Visit visit(*adopted);
        adopted->driver().require_usable();
        return true;
    } catch (const Error&) {
        return false;
    }
}

class GlContexts final : public Contexts {
public:
    explicit GlContexts(GlDispatch dispatch) : dispatch_(dispatch) {}

    void release(void* /*user_context*/) override {
        const std::scoped_lock lock(mutex_);
        // What stays in the list or in `own_` still has buffers.
        if (const PlacePtr adopted = current_adopted()) {
            adopted->release(adopted.use_count() == 2);
        }
        if (own_) {
            own_->release(own_.use_count() == 1);
        }
        forget_the_gone();
        keeps_to_own_ = false;
    }

    void report_lost() {
        std::unique_lock lock(mutex_);
        const std::list<PlacePtr> lost = std::exchange(adopted_, {});
        lock.unlock();
        for (const PlacePtr& place : lost) {
            place->device()->close(runtime::Device::Closing::loss);
        }
    }

private:
    PlacePtr enter(void* user_context, Purpose purpose) override {
        std::unique_lock lock(mutex_);
        if (PlacePtr adopted = current_adopted()) {
            return adopted;
        }
        forget_the_gone();
        // Buffers are in our own context by now, so only an object of another makes us look again.
        if (own_ && keeps_to_own_ && purpose == Purpose::working) {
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

    PlacePtr current_adopted() {
        const auto found = std::ranges::find_if(adopted_, is_current);
        if (found == adopted_.end()) {
            return nullptr;
        }
        adopted_.splice(adopted_.begin(), adopted_, found);
        return adopted_.front();
    }

    void forget_the_gone() {
        adopted_.remove_if([](const PlacePtr& place) { return place->is_gone(); });
        if (own_ && own_->is_gone()) {
            own_.reset();
        }
    }

    PlacePtr adopt(void* user_context) {
        if (PlacePtr known = current_adopted()) {
            return known;
        }
        const auto load = [user_context](const char* name) {
            return halide_opengl_get_proc_address(user_context, name);
        };
        return adopted_.emplace_front(
            std::make_shared<Place>(runtime::adopt_gl_context(load, dispatch_)));
    }

    /// A twin, so that releasing it takes nothing from the application's own use of Polyglaze.
    PlacePtr open_own() {
        if (!own_) {
            const char* const api = dispatch_ == GlDispatch::compute ? "gl-compute" : "gl-fragment";
            const runtime::DevicePtr named = device_from_environment(api);
            own_ = std::make_shared<Place>(
                (named ? named : runtime::devices().find(api))->duplicate());
        }
        keeps_to_own_ = true;
        return own_;
    }

    GlDispatch dispatch_;
    std::mutex mutex_;
    std::list<PlacePtr> adopted_;  // The latest to be used comes first.
    PlacePtr own_;
    bool keeps_to_own_ = false;
};

GlContexts& contexts_for(GlDispatch dispatch) {
    static base::Immortal<GlContexts> compute(GlDispatch::compute);
    static base::Immortal<GlContexts> fragment(GlDispatch::fragment);
    return dispatch == GlDispatch::compute ? *compute : *fragment;
}

}  // namespace

Contexts& gl_contexts(GlDispatch dispatch) {
    return contexts_for(dispatch);
}

POLYGLAZE_HALIDE_ENTRY void halide_opengl_context_lost(void* user_context) {
    reporting(user_context, "forget a lost context", Failure::generic, [] {
        contexts_for(GlDispatch::compute).report_lost();
        contexts_for(GlDispatch::fragment).report_lost();
    });
}

}  // namespace polyglaze::halide
