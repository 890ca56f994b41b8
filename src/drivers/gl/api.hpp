#pragma once

#define GL_GLEXT_PROTOTYPES  // For their types alone: nothing links to them.
#include <GL/glcorearb.h>

#include <functional>
#include <set>
#include <string>
#include <string_view>

// The raw GL API of one context: desktop GL from 2.1 on, or ES from 2.0 on.

// Every function that we call, with its group. The groups in api.cpp say which contexts have a
// function, and with which suffix.
// clang-format off
#define POLYGLAZE_GL_FUNCTIONS(X) \
    X(core, ActiveTexture) X(core, AttachShader) X(core, BindAttribLocation) X(core, BindBuffer) \
    X(core, BindTexture) X(core, BufferData) X(core, BufferSubData) X(core, ColorMask) \
    X(core, CompileShader) X(core, CreateProgram) X(core, CreateShader) X(core, DeleteBuffers) \
    X(core, DeleteProgram) X(core, DeleteShader) X(core, DeleteTextures) X(core, Disable) \
    X(core, DisableVertexAttribArray) X(core, DrawArrays) X(core, Enable) \
    X(core, EnableVertexAttribArray) X(core, Finish) X(core, Flush) X(core, GenBuffers) \
    X(core, GenTextures) X(core, GetActiveUniform) X(core, GetError) \
    X(core, GetIntegerv) X(core, GetProgramInfoLog) X(core, GetProgramiv) \
    X(core, GetShaderInfoLog) X(core, GetShaderSource) X(core, GetShaderiv) X(core, GetString) \
    X(core, GetTexParameteriv) X(core, GetUniformLocation) X(core, GetVertexAttribPointerv) \
    X(core, GetVertexAttribiv) X(core, IsBuffer) X(core, IsEnabled) X(core, IsProgram) \
    X(core, IsShader) X(core, IsTexture) X(core, LinkProgram) X(core, PixelStorei) \
    X(core, ReadPixels) X(core, ShaderSource) X(core, TexImage2D) X(core, TexParameteri) \
    X(core, TexSubImage2D) X(core, Uniform1fv) X(core, Uniform2fv) X(core, Uniform3fv) \
    X(core, Uniform4fv) X(core, Uniform1iv) X(core, Uniform2iv) X(core, Uniform3iv) \
    X(core, Uniform4iv) X(core, UseProgram) X(core, VertexAttribPointer) X(core, Viewport) \
    X(framebuffers, BindFramebuffer) X(framebuffers, CheckFramebufferStatus) \
    X(framebuffers, DeleteFramebuffers) X(framebuffers, FramebufferTexture2D) \
    X(framebuffers, GenFramebuffers) X(framebuffers, GetFramebufferAttachmentParameteriv) \
    X(framebuffers, IsFramebuffer) \
    X(vertex_arrays, BindVertexArray) X(vertex_arrays, DeleteVertexArrays) \
    X(vertex_arrays, GenVertexArrays) X(vertex_arrays, IsVertexArray) \
    X(version3, GetStringi) X(version3, Uniform1uiv) X(version3, Uniform2uiv) \
    X(version3, Uniform3uiv) X(version3, Uniform4uiv) X(version3, GetIntegeri_v) \
    X(indexed, ColorMaski) X(indexed, Disablei) X(indexed, Enablei) X(indexed, IsEnabledi) \
    X(compute, BindBufferBase) X(compute, BindBufferRange) X(compute, CopyBufferSubData) \
    X(compute, DispatchCompute) X(compute, GetBufferParameteri64v) X(compute, GetInteger64i_v) \
    X(compute, GetInteger64v) X(compute, MapBufferRange) X(compute, MemoryBarrier) \
    X(compute, UnmapBuffer) X(compute, BindImageTexture) X(compute, GetProgramInterfaceiv) \
    X(compute, GetProgramResourceName) X(compute, GetProgramResourceiv) X(compute, GetUniformiv) \
    X(compute, TexStorage2D) X(compute, UniformMatrix2fv) X(compute, UniformMatrix3fv) \
    X(compute, UniformMatrix4fv) X(compute, GetBooleani_v) \
    X(sync, ClientWaitSync) X(sync, DeleteSync) X(sync, FenceSync) X(sync, IsSync) \
    X(sync, WaitSync) \
    X(binaries, GetProgramBinary) X(binaries, ProgramBinary) X(binary_hints, ProgramParameteri) \
    X(doubles, Uniform1dv) X(doubles, Uniform2dv) X(doubles, Uniform3dv) X(doubles, Uniform4dv) \
    X(viewports, GetFloati_v) X(viewports, ViewportIndexedf) \
    X(clamping, ClampColor) X(desktop, PolygonMode) X(draw_buffers, DrawBuffers) \
    X(embedded, GetShaderPrecisionFormat) X(levels, GetTexLevelParameteriv) \
    X(robustness, GetGraphicsResetStatus) X(samplers, BindSampler) X(storage, BufferStorage) \
    X(identity, GetUnsignedBytei_vEXT)
// clang-format on

// The core header lacks this function.
extern "C" void glGetUnsignedBytei_vEXT(GLenum target, GLuint index, GLubyte* data);

namespace polyglaze::gl {

using Loader = std::function<void*(const char*)>;

/// One context's version, extensions and functions. A function that the context lacks is null,
/// whatever the loader would give for it.
class Api {
public:
    /// The context must be current. Raises `no_device` if none is, or if it is too old.
    explicit Api(const Loader& loader);

    bool es() const { return es_; }

    /// The version times ten, such as 46 for 4.6.
    int version() const { return version_; }

    /// Whether the version is at least the one that is given for its kind of GL.
    bool since(int desktop, int embedded) const { return version_ >= (es_ ? embedded : desktop); }
    bool has(std::string_view extension) const { return extensions_.contains(extension); }

    /// Whether the fixed-function state of GL 2 exists.
    bool compatibility() const { return compatibility_; }

    GLint integer(GLenum name) const;
    std::string text(GLenum name) const;

    /// Clears all the error flags, and returns the gravest. Never for the application's context.
    GLenum take_error() const;

#define POLYGLAZE_DECLARE(group, name) decltype(&::gl##name) name = nullptr;  // NOLINT(*-macro-*)
    POLYGLAZE_GL_FUNCTIONS(POLYGLAZE_DECLARE)
#undef POLYGLAZE_DECLARE

private:
    void read_version();
    void read_extensions(const Loader& loader);

    bool es_ = false;
    int version_ = 0;
    bool compatibility_ = false;
    std::set<std::string, std::less<>> extensions_;
};

/// A version for `Api::since`, for a feature that one kind of GL never has.
inline constexpr int never = 1000;

/// Raises `out_of_memory`, `device_lost` or `device_failed`, with the name of GL's error.
[[noreturn]] void fail_with(GLenum error);

}  // namespace polyglaze::gl
