// An EGL vendor library that wraps Mesa's. The environment makes it misbehave:
//
//   MOCK_GL_FAULTS=API            fails as `MockFaults` says, in contexts of desktop GL. Those are
//                                 the first device of that API, and ES gives the second
//   MOCK_GL_LARGEST_ALLOCATION=N  reports a lack of memory for more bytes or texels, but only by
//                                 GL's error flag
//   MOCK_GL_REFUSES_RED=1         raises an error for a texture of one channel
//   MOCK_EGL_NEEDS_SURFACE=1      makes no context current without a surface
//   MOCK_EGL_ONLY_WINDOWS=1       has no configuration for pbuffers, and no context without one
//   MOCK_EGL_NO_RESETS=1          makes no context that reports resets
//
// It prints a line for each context that it makes without reports of resets.

#include "mock_egl.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <glvnd/libeglabi.h>

#include <optional>
#include <utility>

#include "os/environment.hpp"

namespace polyglaze::test::mock {
namespace {

using os::environment;

const __EGLapiExports* loader = nullptr;
void* (*find_in_mesa)(const char* name) = nullptr;

template <class Function>
Function mesa(const char* name) {
    return reinterpret_cast<Function>(find_in_mesa(name));
}

std::optional<EGLint> attribute_in(const EGLint* attributes, EGLint name) {
    for (; attributes != nullptr && *attributes != EGL_NONE; attributes += 2) {
        if (*attributes == name) {
            return attributes[1];
        }
    }
    return std::nullopt;
}

EGLContext refuse_context(EGLint error) {
    loader->setEGLError(error);
    return EGL_NO_CONTEXT;
}

EGLContext create_context(EGLDisplay display, EGLConfig config, EGLContext shared,
                          const EGLint* attributes) {
    const bool reports_resets =
        attribute_in(attributes, EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY) ||
        attribute_in(attributes, EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT);
    if (reports_resets && environment("MOCK_EGL_NO_RESETS")) {
        return refuse_context(EGL_BAD_ATTRIBUTE);
    }
    if (config == nullptr && environment("MOCK_EGL_ONLY_WINDOWS")) {
        return refuse_context(EGL_BAD_CONFIG);
    }
    if (!begin_context(loader->getCurrentApi() == EGL_OPENGL_API, reports_resets)) {
        return refuse_context(EGL_BAD_ALLOC);
    }
    if (!reports_resets) {
        fmt::print("context without resets\n");
    }
    return mesa<PFNEGLCREATECONTEXTPROC>("eglCreateContext")(display, config, shared, attributes);
}

EGLBoolean make_current(EGLDisplay display, EGLSurface draw, EGLSurface read, EGLContext context) {
    if (context != EGL_NO_CONTEXT && draw == EGL_NO_SURFACE &&
        environment("MOCK_EGL_NEEDS_SURFACE")) {
        loader->setEGLError(EGL_BAD_MATCH);
        return EGL_FALSE;
    }
    return mesa<PFNEGLMAKECURRENTPROC>("eglMakeCurrent")(display, draw, read, context);
}

EGLBoolean choose_config(EGLDisplay display, const EGLint* attributes, EGLConfig* configs,
                         EGLint capacity, EGLint* count) {
    const EGLint surfaces = attribute_in(attributes, EGL_SURFACE_TYPE).value_or(0);
    if ((surfaces & EGL_PBUFFER_BIT) != 0 && environment("MOCK_EGL_ONLY_WINDOWS")) {
        *count = 0;
        return EGL_TRUE;
    }
    return mesa<PFNEGLCHOOSECONFIGPROC>("eglChooseConfig")(display, attributes, configs, capacity,
                                                           count);
}

void* find_function(const char* symbol) {
    const std::string_view name = symbol;
    if (name == "eglCreateContext") {
        return reinterpret_cast<void*>(create_context);
    }
    if (name == "eglMakeCurrent") {
        return reinterpret_cast<void*>(make_current);
    }
    if (name == "eglChooseConfig") {
        return reinterpret_cast<void*>(choose_config);
    }
    return wrap_gl_function(name, find_in_mesa(symbol));
}

}  // namespace
}  // namespace polyglaze::test::mock

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the loader's name
extern "C" [[gnu::visibility("default")]] EGLBoolean __egl_Main(uint32_t version,
                                                                const __EGLapiExports* exports,
                                                                __EGLvendorInfo* vendor,
                                                                __EGLapiImports* imports) {
    namespace mock = polyglaze::test::mock;
    void* const mesa = dlopen("libEGL_mesa.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (mesa == nullptr) {
        return EGL_FALSE;
    }
    const auto start = reinterpret_cast<__PFNEGLMAINPROC>(dlsym(mesa, __EGL_MAIN_PROTO_NAME));
    if (start(version, exports, vendor, imports) != EGL_TRUE) {
        return EGL_FALSE;
    }
    mock::loader = exports;
    mock::find_in_mesa = std::exchange(imports->getProcAddress, mock::find_function);
    return EGL_TRUE;
}
