#include "drivers/gl/discovery.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/async.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/gl/context/external_context.hpp"
#include "drivers/gl/context/own_context.hpp"
#include "drivers/gl/describe.hpp"
#include "drivers/gl/device.hpp"
#include "os/environment.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::gl {
namespace {

void add_adapters(const ContextRecipe& wanted, std::vector<hal::Adapter>& adapters) {
    const CurrentContext context(wanted);
    const ContextRecipe& recipe = context.recipe();
    const Api gl(recipe.egl->loader());
    const Formats formats(gl, Owner::polyglaze);
    for (const GlDispatch dispatch : {GlDispatch::compute, GlDispatch::fragment}) {
        if (dispatch == GlDispatch::fragment || gl.DispatchCompute != nullptr) {
            const hal::Description description = describe(gl, formats, dispatch);
            adapters.push_back({description, [recipe, description] {
                                    return open_device(start_own_context(recipe), description);
                                }});
        }
    }
}

/// Adds a display's adapters. It counts as unusable only if it gives neither desktop GL nor ES.
void add_display(const std::shared_ptr<const Egl>& egl, EGLDisplay display, const std::string& name,
                 hal::Discovery& found) {
    const std::size_t before = found.adapters.size();
    std::string reason;
    for (const bool es : {false, true}) {
        try {
            add_adapters({egl, display, es}, found.adapters);
        } catch (const Error& error) {
            reason = error.what();
        }
    }
    if (found.adapters.size() == before) {
        found.unusable.push_back({driver_name, name, reason});
    }
}

hal::Discovery discover_on_this_thread() {
    const os::SignalGuard guard;
    const auto egl = std::make_shared<const Egl>();
    hal::Discovery found;
    std::size_t index = 0;
    for (EGLDisplay display : egl->device_displays()) {
        add_display(egl, display, fmt::format("EGL device {}", index++), found);
    }
    if (found.adapters.empty()) {
        add_display(egl, egl->surfaceless_display(), "EGL", found);
    }
    std::ranges::stable_partition(
        found.adapters, [](const hal::Adapter& adapter) { return adapter.info.has_buffers; });
    return found;
}

hal::Description describe_current(const Loader& loader, GlDispatch dispatch) {
    const Api gl(loader);
    hal::Description description = describe(gl, Formats(gl, Owner::application), dispatch);
    description.shares_queue = true;
    description.needs_callers_thread = true;
    return description;
}

}  // namespace

std::vector<std::string> vendor_lists() {
    const std::string folders =
        os::environment("__EGL_VENDOR_LIBRARY_DIRS")
            .value_or("/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d");
    const std::string lists = os::environment("__EGL_VENDOR_LIBRARY_FILENAMES").value_or(folders);
    const std::vector<std::string_view> names = base::split(lists, ':');
    return {names.begin(), names.end()};
}

hal::Discovery discover() {
    try {
        // Trying a context makes it current, which must not replace a context of the caller's.
        return base::start_async(discover_on_this_thread).get();
    } catch (const std::runtime_error& error) {
        return {{}, {{driver_name, "EGL", error.what()}}};
    }
}

hal::Adapter adopt_current_context(const Loader& loader, GlDispatch dispatch) {
    const hal::Description adopted = describe_current(loader, dispatch);
    const auto open = [loader, dispatch, adopted] {
        const hal::Description now = describe_current(loader, dispatch);
        if (now.name != adopted.name || now.texture_types != adopted.texture_types) {
            base::fail(ErrorCode::invalid_argument,
                       "the current GL context ({}) is of another kind; adopt it afresh", now.name);
        }
        return open_device(use_current_context(loader), adopted);
    };
    return {adopted, open};
}

}  // namespace polyglaze::gl
