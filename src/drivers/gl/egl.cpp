#include "drivers/gl/egl.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "os/signal_guard.hpp"

// EGL is called too seldom to be worth a table of its functions.
#define POLYGLAZE_EGL(egl, name) (egl).find<decltype(&::name)>(#name)

namespace polyglaze::gl {

template <class Function>
Function Egl::find(const char* name) const {
    const auto function = library_.find<Function>(name);
    if (function == nullptr) {
        base::fail(ErrorCode::io, "the EGL library has no {}", name);
    }
    return function;
}

Egl::Egl()
    : GetProcAddress(POLYGLAZE_EGL(*this, eglGetProcAddress)),
      QueryString(POLYGLAZE_EGL(*this, eglQueryString)) {}

bool Egl::has(EGLDisplay display, std::string_view extension) const {
    const char* all = QueryString(display, EGL_EXTENSIONS);
    return all != nullptr && std::ranges::count(base::split(all, ' '), extension) > 0;
}

std::vector<EGLDisplay> Egl::device_displays() const {
    if (!has(EGL_NO_DISPLAY, "EGL_EXT_platform_device")) {
        return {};
    }
    const auto list =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(GetProcAddress("eglQueryDevicesEXT"));
    const auto open = reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(
        GetProcAddress("eglGetPlatformDisplayEXT"));
    EGLint count = 0;
    if (list == nullptr || open == nullptr || list(0, nullptr, &count) != EGL_TRUE || count <= 0) {
        return {};
    }
    std::vector<EGLDeviceEXT> devices(count);
    list(count, devices.data(), &count);
    std::vector<EGLDisplay> displays(count);
    for (EGLint i = 0; i < count; ++i) {
        displays[i] = open(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
    }
    return displays;
}

EGLDisplay Egl::surfaceless_display() const {
    if (!has(EGL_NO_DISPLAY, "EGL_MESA_platform_surfaceless")) {
        return POLYGLAZE_EGL(*this, eglGetDisplay)(EGL_DEFAULT_DISPLAY);
    }
    const auto open = reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(
        GetProcAddress("eglGetPlatformDisplayEXT"));
    return open(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
}

CurrentContext::CurrentContext(ContextRecipe recipe)
    : recipe_(std::move(recipe)), egl_(*recipe_.egl) {
    const os::SignalGuard guard;
    EGLDisplay display = recipe_.display;
    if (POLYGLAZE_EGL(egl_, eglInitialize)(display, nullptr, nullptr) != EGL_TRUE) {
        fail_with_egl_error("no driver takes the display");
    }
    if (POLYGLAZE_EGL(egl_, eglBindAPI)(recipe_.es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) !=
        EGL_TRUE) {
        fail_with_egl_error("the driver lacks the API");
    }
    EGLConfig config = choose_config();
    context_.reset(create(config),
                   std::bind_front(POLYGLAZE_EGL(egl_, eglDestroyContext), display));
    make_current(config);
}

CurrentContext::~CurrentContext() {
    if (const auto release = egl_.library_.find<PFNEGLRELEASETHREADPROC>("eglReleaseThread")) {
        surface_.reset();
        context_.reset();  // EGL destroys the context once it is no longer current.
        release();
    }
}

/// Prefers a configuration with pbuffers. Some platforms, such as GBM, have only windows.
EGLConfig CurrentContext::choose_config() const {
    const EGLint api = recipe_.es ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT;
    for (const EGLint surfaces : {EGL_PBUFFER_BIT, 0}) {
        const std::array<EGLint, 5> wanted{EGL_SURFACE_TYPE, surfaces, EGL_RENDERABLE_TYPE, api,
                                           EGL_NONE};
        EGLConfig config = nullptr;
        EGLint count = 0;
        POLYGLAZE_EGL(egl_, eglChooseConfig)(recipe_.display, wanted.data(), &config, 1, &count);
        if (count > 0) {
            return config;
        }
    }
    return EGL_NO_CONFIG_KHR;
}

/// A context that reports resets is preferred. EGL 1.5 has an attribute for that; before it, ES had
/// another one than desktop GL.
EGLContext CurrentContext::create(EGLConfig config) {
    for (const EGLint strategy : {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                  EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT}) {
        if (EGLContext context = create_with(config, {strategy, EGL_LOSE_CONTEXT_ON_RESET})) {
            recipe_.reports_resets = true;
            return context;
        }
    }
    EGLContext context = recipe_.reports_resets ? EGL_NO_CONTEXT : create_with(config, {});
    if (context == EGL_NO_CONTEXT) {
        fail_with_egl_error("the driver makes no context");
    }
    return context;
}

/// Asks for the oldest version, for which a driver gives its newest compatible one. Asking for a
/// version that Mesa lacks can crash it.
EGLContext CurrentContext::create_with(EGLConfig config, std::vector<EGLint> attributes) const {
    if (recipe_.es) {
        attributes.insert(attributes.end(), {EGL_CONTEXT_CLIENT_VERSION, 2});
    }
    attributes.push_back(EGL_NONE);
    return POLYGLAZE_EGL(egl_, eglCreateContext)(recipe_.display, config, EGL_NO_CONTEXT,
                                                 attributes.data());
}

/// Even where EGL needs no surface, a context of GL 2 or ES 2 may.
void CurrentContext::make_current(EGLConfig config) {
    EGLDisplay display = recipe_.display;
    const auto bind_to = [&](EGLSurface surface) {
        return POLYGLAZE_EGL(egl_, eglMakeCurrent)(display, surface, surface, context_.get()) ==
               EGL_TRUE;
    };
    if (egl_.has(display, "EGL_KHR_surfaceless_context") && bind_to(EGL_NO_SURFACE)) {
        return;
    }
    constexpr std::array<EGLint, 5> size{EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
    surface_.reset(POLYGLAZE_EGL(egl_, eglCreatePbufferSurface)(display, config, size.data()),
                   std::bind_front(POLYGLAZE_EGL(egl_, eglDestroySurface), display));
    if (!bind_to(surface_.get())) {
        fail_with_egl_error("its context cannot be made current");
    }
}

void CurrentContext::fail_with_egl_error(std::string_view what) const {
    base::fail(ErrorCode::no_device, "{} (EGL error {:#x})", what,
               POLYGLAZE_EGL(egl_, eglGetError)());
}

}  // namespace polyglaze::gl
