#include "drivers/gl/api.hpp"

#include <initializer_list>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::gl {
namespace {

/// The suffix, such as "EXT", of a group of functions in a context. Null if the context lacks them.
using Suffix = const char*;

struct Extension {
    std::string_view name;
    Suffix suffix;
};

Suffix suffix_for(const Api& gl, int desktop, int embedded,
                  std::initializer_list<Extension> extensions = {}) {
    if (gl.since(desktop, embedded)) {
        return "";
    }
    for (const Extension& extension : extensions) {
        if (gl.has(extension.name)) {
            return extension.suffix;
        }
    }
    return nullptr;
}

struct Groups {
    const Api& gl;
    Suffix core = "";
    Suffix desktop = suffix_for(gl, 0, never);
    Suffix embedded = suffix_for(gl, never, 0);
    Suffix version3 = suffix_for(gl, 30, 30);
    Suffix indexed = suffix_for(
        gl, 30, 32,
        {{"GL_OES_draw_buffers_indexed", "OES"}, {"GL_EXT_draw_buffers_indexed", "EXT"}});
    Suffix levels = suffix_for(gl, 0, 31);
    Suffix doubles = suffix_for(gl, 40, never);
    Suffix sync = suffix_for(gl, 32, 30);
    Suffix compute = suffix_for(gl, 43, 31);
    Suffix framebuffers = suffix_for(
        gl, 30, 20, {{"GL_ARB_framebuffer_object", ""}, {"GL_EXT_framebuffer_object", "EXT"}});
    Suffix vertex_arrays = suffix_for(
        gl, 30, 30, {{"GL_ARB_vertex_array_object", ""}, {"GL_OES_vertex_array_object", "OES"}});
    Suffix draw_buffers = suffix_for(gl, 20, 30, {{"GL_EXT_draw_buffers", "EXT"}});
    Suffix samplers = suffix_for(gl, 33, 30, {{"GL_ARB_sampler_objects", ""}});
    Suffix viewports = suffix_for(gl, 41, never, {{"GL_ARB_viewport_array", ""}});
    Suffix clamping = suffix_for(gl, 30, never, {{"GL_ARB_color_buffer_float", "ARB"}});
    Suffix binary_hints = suffix_for(gl, 41, 30, {{"GL_ARB_get_program_binary", ""}});
    Suffix binaries = suffix_for(
        gl, 41, 30, {{"GL_ARB_get_program_binary", ""}, {"GL_OES_get_program_binary", "OES"}});
    Suffix storage = suffix_for(gl, 44, never,
                                {{"GL_ARB_buffer_storage", ""}, {"GL_EXT_buffer_storage", "EXT"}});
    Suffix identity = suffix_for(gl, never, never, {{"GL_EXT_memory_object", ""}});
    Suffix robustness = suffix_for(gl, 45, 32,
                                   {{"GL_ARB_robustness", "ARB"},
                                    {"GL_EXT_robustness", "EXT"},
                                    {"GL_KHR_robustness", gl.es() ? "KHR" : ""}});
};

template <class Function>
void load(Function& function, const Loader& loader, std::string_view name, Suffix suffix = "") {
    if (suffix == nullptr) {
        return;
    }
    const std::string symbol = fmt::format("gl{}{}", name, suffix);
    function = reinterpret_cast<Function>(loader(symbol.c_str()));
    if (function == nullptr) {
        base::fail(ErrorCode::no_device, "the loader does not find {}", symbol);
    }
}

std::string error_name(GLenum error) {
    switch (error) {
        case GL_INVALID_ENUM: return "GL_INVALID_ENUM";
        case GL_INVALID_VALUE: return "GL_INVALID_VALUE";
        case GL_INVALID_OPERATION: return "GL_INVALID_OPERATION";
        case GL_INVALID_FRAMEBUFFER_OPERATION: return "GL_INVALID_FRAMEBUFFER_OPERATION";
        case GL_OUT_OF_MEMORY: return "GL_OUT_OF_MEMORY";
        case GL_CONTEXT_LOST: return "GL_CONTEXT_LOST";
        default: return fmt::format("GL error {:#x}", error);
    }
}

ErrorCode code_of(GLenum error) {
    switch (error) {
        case GL_OUT_OF_MEMORY: return ErrorCode::out_of_memory;
        case GL_CONTEXT_LOST: return ErrorCode::device_lost;
        default: return ErrorCode::device_failed;
    }
}

/// A loss or a lack of memory causes further errors, which say nothing new.
int gravity_of(GLenum error) {
    switch (error) {
        case GL_NO_ERROR: return 0;
        case GL_OUT_OF_MEMORY: return 2;
        case GL_CONTEXT_LOST: return 3;
        default: return 1;
    }
}

}  // namespace

Api::Api(const Loader& loader) {
    load(GetString, loader, "GetString");
    load(GetIntegerv, loader, "GetIntegerv");
    read_version();
    read_extensions(loader);

    const Groups groups{*this};
    if (groups.framebuffers == nullptr) {
        base::fail(ErrorCode::no_device, "the GL context has no framebuffer objects");
    }
#define POLYGLAZE_LOAD(group, name) load(name, loader, #name, groups.group);
    POLYGLAZE_GL_FUNCTIONS(POLYGLAZE_LOAD)
#undef POLYGLAZE_LOAD

    if (since(32, never)) {
        compatibility_ = (integer(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT) == 0;
    } else if (version_ == 30 && !es_) {
        compatibility_ = (integer(GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT) == 0;
    } else {
        compatibility_ = !es_ && (version_ < 30 || has("GL_ARB_compatibility"));
    }
}

/// Parses a text such as "4.6.0 NVIDIA 550.54" or "OpenGL ES 3.2 Mesa 22.3.6".
void Api::read_version() {
    const std::string version = text(GL_VERSION);
    if (version.empty()) {
        base::fail(ErrorCode::no_device, "no GL context is current on this thread");
    }
    es_ = version.starts_with("OpenGL ES");
    const std::size_t dot = version.find('.');
    if (dot != std::string::npos && dot > 0 && dot + 1 < version.size()) {
        version_ = 10 * (version[dot - 1] - '0') + (version[dot + 1] - '0');
    }
    if (!since(21, 20)) {
        base::fail(ErrorCode::no_device, "the GL context is '{}', and 2.1 or ES 2.0 is needed",
                   version);
    }
}

void Api::read_extensions(const Loader& loader) {
    if (!since(30, 30)) {
        const std::string all = text(GL_EXTENSIONS);
        for (const std::string_view name : base::split(all, ' ')) {
            extensions_.emplace(name);
        }
        return;
    }
    load(GetStringi, loader, "GetStringi");
    for (GLint index = integer(GL_NUM_EXTENSIONS); index-- > 0;) {
        if (const GLubyte* name = GetStringi(GL_EXTENSIONS, index)) {
            extensions_.emplace(reinterpret_cast<const char*>(name));
        }
    }
}

GLint Api::integer(GLenum name) const {
    GLint value = 0;
    GetIntegerv(name, &value);
    return value;
}

std::string Api::text(GLenum name) const {
    const GLubyte* value = GetString(name);
    return value == nullptr ? "" : reinterpret_cast<const char*>(value);
}

GLenum Api::take_error() const {
    // There may be a flag for each kind of error, and a lost context may never stop reporting.
    constexpr int kinds_of_error = 8;
    GLenum gravest = GL_NO_ERROR;
    for (int flag = 0; flag < kinds_of_error; ++flag) {
        const GLenum error = GetError();
        if (error == GL_NO_ERROR) {
            break;
        }
        if (gravity_of(error) > gravity_of(gravest)) {
            gravest = error;
        }
    }
    return gravest;
}

void fail_with(GLenum error) {
    base::fail(code_of(error), "the GL context failed with {}", error_name(error));
}

}  // namespace polyglaze::gl
