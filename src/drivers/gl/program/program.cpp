#include "drivers/gl/program/program.hpp"

#include <algorithm>

#include "base/archive.hpp"
#include "base/text.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::gl {
namespace {

/// The format of a `StoredBinary` that holds GLSL.
constexpr GLenum source_format = 0;

/// What `Program::binary` packs.
struct StoredBinary {
    GLenum format = source_format;
    std::string bytes;
    bool is_native = false;

    static auto fields(auto& self) { return std::tie(self.format, self.bytes, self.is_native); }
};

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

/// Raises `build_failed` with the log if a shader or a program has failed. The two kinds are
/// queried by functions of the same types.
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
    gl.DeleteShader(shader);  // GL keeps the shader as long as it is attached.
    const char* text = source.c_str();
    gl.ShaderSource(shader, 1, &text, nullptr);
    gl.CompileShader(shader);
    require_built(shader, GL_COMPILE_STATUS, gl.GetShaderiv, gl.GetShaderInfoLog);
}

void link_source(const Api& gl, GLuint program, const hal::ProgramSource& source) {
    const std::string& text = source.bytes;
    attach(gl, program, source.layout.draws() ? GL_FRAGMENT_SHADER : GL_COMPUTE_SHADER, text);
    if (source.layout.draws()) {
        // ES requires the same version in both shaders.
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

void link_binary(const Api& gl, GLuint program, const StoredBinary& binary) {
    // An unknown format would raise a GL error. Left unlinked, the program fails without one.
    if (std::ranges::count(binary_formats(gl), static_cast<GLint>(binary.format)) > 0) {
        gl.ProgramBinary(program, binary.format, binary.bytes.data(),
                         static_cast<GLsizei>(binary.bytes.size()));
    }
}

/// Looks up the inputs of a program that has been linked. For a native one, it fills in the layout.
LinkedProgram inspect_program(const Session& session, GLuint name, hal::ProgramSource& source) {
    State state(session.gl, session.owner);
    if (!source.is_native) {
        return {name, GeneratedInterface(session.gl, state, name)};
    }
    NativeInterface inputs(session.gl, state, name);
    source.layout = inputs.reflection().layout();
    return {name, std::move(inputs), source.layout.writes(KernelParameter::Kind::storage_texture)};
}

}  // namespace

Program::Program(std::unique_ptr<Object> object, LinkedProgram linked, hal::ProgramSource source)
    : hal::Program(source.layout),
      object_(std::move(object)),
      linked_(std::make_shared<const LinkedProgram>(std::move(linked))),
      source_(std::move(source)) {}

std::unique_ptr<Program> Program::build(const ContextPtr& context,
                                        const hal::ProgramSource& source) {
    const StoredBinary code = source.format == hal::CodeFormat::glsl
                                  ? StoredBinary{source_format, source.bytes, source.is_native}
                                  : base::Unpacker(source.bytes).next<StoredBinary>();
    const bool is_glsl = code.format == source_format;
    hal::ProgramSource kept{.format = hal::CodeFormat::glsl,
                            .bytes = is_glsl ? code.bytes : "",
                            .layout = source.layout,
                            .is_native = code.is_native};

    const os::SignalGuard guard;
    std::unique_ptr<Program> program;
    context->call([&](const Session& session) {
        const Api& gl = session.gl;
        const GLuint name = gl.CreateProgram();
        auto object = std::make_unique<Object>(
            context, name, [](const Api& api, GLuint old) { api.DeleteProgram(old); });
        if (is_glsl) {
            link_source(gl, name, kept);
        } else {
            link_binary(gl, name, code);
        }
        require_built(name, GL_LINK_STATUS, gl.GetProgramiv, gl.GetProgramInfoLog);
        LinkedProgram linked = inspect_program(session, name, kept);
        program = std::make_unique<Program>(std::move(object), std::move(linked), std::move(kept));
    });
    return program;
}

std::string Program::binary() {
    GLenum format = source_format;
    std::string bytes;
    object_->context().call([&](const Session& session) {
        const Api& gl = session.gl;
        GLint size = 0;
        if (!binary_formats(gl).empty()) {
            gl.GetProgramiv(object_->name(), GL_PROGRAM_BINARY_LENGTH, &size);
        }
        if (size > 0) {
            bytes.resize(size);
            GLsizei written = 0;
            gl.GetProgramBinary(object_->name(), size, &written, &format, bytes.data());
            bytes.resize(written);
        }
    });
    return base::pack(bytes.empty() ? StoredBinary{source_format, source_.bytes, source_.is_native}
                                    : StoredBinary{format, bytes, source_.is_native});
}

hal::Reflection Program::reflect() {
    return std::get<NativeInterface>(linked_->inputs).reflection();
}

}  // namespace polyglaze::gl
