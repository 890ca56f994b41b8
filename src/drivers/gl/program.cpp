#include "drivers/gl/program.hpp"

#include <algorithm>

#include "base/archive.hpp"
#include "base/text.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::gl {
namespace {

/// Stands for a binary's format where the source takes its place.
constexpr GLenum source_format = 0;

constexpr std::string_view vertex_shader = R"(
#if __VERSION__ >= 130
#define attribute in
#define varying out
#endif
attribute vec2 pgz_corner;
uniform vec4 pgz_viewport;
varying vec2 pgz_position;
void main() {
    pgz_position = pgz_viewport.xy + pgz_corner * pgz_viewport.zw;
    gl_Position = vec4(2.0 * pgz_corner - 1.0, 0.0, 1.0);
}
)";

/// Shaders and programs are asked in the same way.
void require_built(GLuint name, GLenum status, PFNGLGETPROGRAMIVPROC get,
                   PFNGLGETPROGRAMINFOLOGPROC get_log) {
    GLint value = GL_FALSE;
    get(name, status, &value);
    if (value == GL_TRUE) {
        return;
    }
    get(name, GL_INFO_LOG_LENGTH, &value);
    std::string log(value + 1, '\0');
    get_log(name, value + 1, nullptr, log.data());
    base::fail(ErrorCode::build_failed, "the driver refused the program:\n{}",
               base::trim(log.substr(0, log.find('\0'))));
}

void attach(const Api& gl, GLuint program, GLenum stage, const std::string& source) {
    const GLuint shader = gl.CreateShader(stage);
    gl.AttachShader(program, shader);
    gl.DeleteShader(shader);  // It lasts as long as the program.
    const char* text = source.c_str();
    gl.ShaderSource(shader, 1, &text, nullptr);
    gl.CompileShader(shader);
    require_built(shader, GL_COMPILE_STATUS, gl.GetShaderiv, gl.GetShaderInfoLog);
}

void link_source(const Api& gl, GLuint program, const hal::ProgramSource& source) {
    const std::string& text = source.bytes;
    attach(gl, program, source.layout.draws() ? GL_FRAGMENT_SHADER : GL_COMPUTE_SHADER, text);
    if (source.layout.draws()) {
        // ES wants both stages in one version.
        std::string version = text.starts_with("#version") ? text.substr(0, text.find('\n')) : "";
        attach(gl, program, GL_VERTEX_SHADER, version.append(vertex_shader));
        gl.BindAttribLocation(program, 0, "pgz_corner");
    }
    if (gl.ProgramParameteri != nullptr) {
        gl.ProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    }
    gl.LinkProgram(program);
}

std::vector<GLint> binary_formats(const Api& gl) {
    if (gl.ProgramBinary == nullptr) {
        return {};
    }
    std::vector<GLint> formats(gl.integer(GL_NUM_PROGRAM_BINARY_FORMATS));
    if (!formats.empty()) {
        gl.GetIntegerv(GL_PROGRAM_BINARY_FORMATS, formats.data());
    }
    return formats;
}

}  // namespace

Program::Program(ContextPtr context, GLuint name, hal::ProgramLayout layout)
    : hal::Program(std::move(layout)),
      object_(std::move(context), name, [](const Api& gl, GLuint old) { gl.DeleteProgram(old); }) {}

std::unique_ptr<Program> Program::make(const ContextPtr& context, bool is_native,
                                       const hal::ProgramLayout& layout, const Linker& link) {
    const os::SignalGuard guard;
    std::unique_ptr<Program> program;
    context->call([&](const Session& session) {
        const Api& gl = session.gl;
        const GLuint name = gl.CreateProgram();
        program = std::make_unique<Program>(context, name, layout);
        link(gl, name);
        require_built(name, GL_LINK_STATUS, gl.GetProgramiv, gl.GetProgramInfoLog);
        State state(gl, session.owner);
        program->linked_ =
            is_native ? std::make_shared<Linked>(Linked{name, NativeInterface(gl, state, name)})
                      : std::make_shared<Linked>(Linked{name, Parameters(gl, state, name)});
    });
    return program;
}

std::unique_ptr<Program> Program::build(const ContextPtr& context,
                                        const hal::ProgramSource& source) {
    auto program = make(context, source.is_native, source.layout,
                        [&](const Api& gl, GLuint name) { link_source(gl, name, source); });
    program->source_ = source;
    return program;
}

std::unique_ptr<Program> Program::load(const ContextPtr& context,
                                       const hal::ProgramSource& source) {
    base::Unpacker entry(source.bytes);
    const auto format = entry.next<GLenum>();
    const auto bytes = entry.next<std::string>();
    const bool is_native = entry.next<bool>();
    if (format == source_format) {
        return build(context, {.bytes = bytes, .layout = source.layout, .is_native = is_native});
    }
    return make(context, is_native, source.layout, [&](const Api& gl, GLuint name) {
        // Left unlinked, it fails without the GL error that an unknown format would raise.
        if (std::ranges::count(binary_formats(gl), static_cast<GLint>(format)) > 0) {
            gl.ProgramBinary(name, format, bytes.data(), static_cast<GLsizei>(bytes.size()));
        }
    });
}

std::string Program::binary() {
    GLenum format = source_format;
    std::string bytes;
    object_.context().call([&](const Session& session) {
        const Api& gl = session.gl;
        GLint size = 0;
        if (!binary_formats(gl).empty()) {
            gl.GetProgramiv(object_.name(), GL_PROGRAM_BINARY_LENGTH, &size);
        }
        if (size > 0) {
            bytes.resize(size);
            gl.GetProgramBinary(object_.name(), size, &size, &format, bytes.data());
            bytes.resize(size);
        }
    });
    const bool is_native = std::holds_alternative<NativeInterface>(linked_->interface);
    return bytes.empty() ? base::pack(source_format, source_.bytes, is_native)
                         : base::pack(format, bytes, is_native);
}

hal::Reflection Program::reflect() {
    return std::get<NativeInterface>(linked_->interface).reflection();
}

}  // namespace polyglaze::gl
