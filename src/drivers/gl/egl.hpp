#pragma once

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <memory>
#include <string_view>
#include <vector>

#include "drivers/gl/api.hpp"
#include "drivers/gl/discovery.hpp"
#include "os/shared_library.hpp"

// Contexts with no window, from the system's EGL library.

namespace polyglaze::gl {

/// The EGL library. It is immutable. Displays are never terminated, since the application may be
/// using the same ones.
class Egl {
public:
    /// Raises `io` if there is no EGL library.
    Egl();

    /// Returns a display for each device.
    std::vector<EGLDisplay> device_displays() const;

    /// Returns the display to use if the library lists no devices.
    EGLDisplay surfaceless_display() const;

    bool has(EGLDisplay display, std::string_view extension) const;

    Loader loader() const {
        return [find = GetProcAddress](const char* name) {
            return reinterpret_cast<void*>(find(name));
        };
    }

private:
    friend class CurrentContext;

    template <class Function>
    Function find(const char* name) const;

    os::SharedLibrary library_{egl_library};
    PFNEGLGETPROCADDRESSPROC GetProcAddress;
    PFNEGLQUERYSTRINGPROC QueryString;
};

/// All that is needed to make a context.
struct ContextRecipe {
    std::shared_ptr<const Egl> egl;
    EGLDisplay display = EGL_NO_DISPLAY;
    bool es = false;

    /// Whether a context that cannot report a reset is refused. Otherwise it is the last resort.
    bool reports_resets = false;
};

/// A context of the newest version that the driver has, current on this thread for as long as this
/// object lives. The thread must be one of ours.
class CurrentContext {
public:
    /// Raises `no_device` with the reason.
    explicit CurrentContext(ContextRecipe recipe);
    ~CurrentContext();

    CurrentContext(const CurrentContext&) = delete;
    CurrentContext& operator=(const CurrentContext&) = delete;

    /// The recipe for more contexts that are no worse than this one.
    const ContextRecipe& recipe() const { return recipe_; }

private:
    EGLConfig choose_config() const;
    EGLContext create(EGLConfig config);
    EGLContext create_with(EGLConfig config, std::vector<EGLint> attributes) const;
    void make_current(EGLConfig config);
    [[noreturn]] void fail_with_egl_error(std::string_view what) const;

    ContextRecipe recipe_;
    const Egl& egl_;
    std::shared_ptr<void> context_;
    std::shared_ptr<void> surface_;
};

}  // namespace polyglaze::gl
