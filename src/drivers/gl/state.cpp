#include "drivers/gl/state.hpp"

#include <array>
#include <utility>

namespace polyglaze::gl {
namespace {

// The core header lacks these constants.
constexpr GLenum alpha_test = 0x0BC0;
constexpr GLenum polygon_stipple = 0x0B42;
constexpr GLenum fog = 0x0B60;
constexpr GLenum pack_invert = 0x8758;
constexpr GLenum clamp_fragment_color = 0x891B;

GLenum binding_of(GLenum target) {
    switch (target) {
        case GL_ARRAY_BUFFER: return GL_ARRAY_BUFFER_BINDING;
        case GL_PIXEL_PACK_BUFFER: return GL_PIXEL_PACK_BUFFER_BINDING;
        case GL_PIXEL_UNPACK_BUFFER: return GL_PIXEL_UNPACK_BUFFER_BINDING;
        case GL_SHADER_STORAGE_BUFFER: return GL_SHADER_STORAGE_BUFFER_BINDING;
        case GL_UNIFORM_BUFFER: return GL_UNIFORM_BUFFER_BINDING;
        default: return target;  // The copy targets are queried by their own names.
    }
}

}  // namespace

void State::use_program(GLuint program) {
    if (known_ != nullptr && std::exchange(known_->program, program) == program) {
        return;
    }
    // A program that was deleted while in use disappears as soon as ours replaces it.
    save(GL_CURRENT_PROGRAM,
         [this](GLuint old) { gl_.UseProgram(gl_.IsProgram(old) == GL_TRUE ? old : 0); });
    gl_.UseProgram(program);
}

void State::bind_buffer(GLenum target, GLuint buffer) {
    save(binding_of(target), [this, target](GLuint old) { gl_.BindBuffer(target, old); });
    gl_.BindBuffer(target, buffer);
}

void State::save_indexed_binding(GLenum target, GLuint index) {
    if (!restores_) {
        return;
    }
    const auto query = [&](GLenum name) {
        GLint64 value = 0;
        gl_.GetInteger64i_v(name, index, &value);
        return value;
    };
    const bool is_storage = target == GL_SHADER_STORAGE_BUFFER;
    const auto old = static_cast<GLuint>(query(binding_of(target)));
    const GLint64 start =
        query(is_storage ? GL_SHADER_STORAGE_BUFFER_START : GL_UNIFORM_BUFFER_START);
    const GLint64 size = query(is_storage ? GL_SHADER_STORAGE_BUFFER_SIZE : GL_UNIFORM_BUFFER_SIZE);
    save(binding_of(target), [=, this](GLuint general) {
        if (size > 0) {
            gl_.BindBufferRange(target, index, old, start, size);
        } else {
            gl_.BindBufferBase(target, index, old);
        }
        gl_.BindBuffer(target, general);
    });
}

void State::bind_storage(GLuint index, GLuint buffer) {
    if (known_ != nullptr && index < known_->storage.size() &&
        std::exchange(known_->storage.at(index), buffer) == buffer) {
        return;
    }
    save_indexed_binding(GL_SHADER_STORAGE_BUFFER, index);
    gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, index, buffer);
}

void State::bind_range(GLenum target, GLuint index, GLuint buffer, GLsizeiptr bytes) {
    if (known_ != nullptr) {
        known_->storage = {};
    }
    save_indexed_binding(target, index);
    gl_.BindBufferRange(target, index, buffer, 0, bytes);
}

void State::bind_image(GLuint unit, GLuint texture, GLenum format) {
    const auto query = [&](GLenum name) {
        GLint value = 0;
        gl_.GetIntegeri_v(name, unit, &value);
        return value;
    };
    if (restores_) {
        GLboolean layered = GL_FALSE;
        gl_.GetBooleani_v(GL_IMAGE_BINDING_LAYERED, unit, &layered);
        undo_.add([this, unit, layered, name = query(GL_IMAGE_BINDING_NAME),
                   level = query(GL_IMAGE_BINDING_LEVEL), layer = query(GL_IMAGE_BINDING_LAYER),
                   access = query(GL_IMAGE_BINDING_ACCESS),
                   old_format = query(GL_IMAGE_BINDING_FORMAT)] {
            // An unused image unit may report a format that ES would refuse.
            gl_.BindImageTexture(unit, name, level, layered, layer, access,
                                 name == 0 && gl_.es() ? GL_R32UI : old_format);
        });
    }
    gl_.BindImageTexture(unit, texture, 0, GL_FALSE, 0, GL_READ_WRITE, format);
}

void State::bind_framebuffer(GLuint framebuffer) {
    if (restores_ && (gl_.since(30, 30) || gl_.has("GL_ARB_framebuffer_object") ||
                      gl_.has("GL_EXT_framebuffer_blit") || gl_.has("GL_NV_framebuffer_blit") ||
                      gl_.has("GL_ANGLE_framebuffer_blit"))) {
        save(GL_READ_FRAMEBUFFER_BINDING,
             [this](GLuint old) { gl_.BindFramebuffer(GL_READ_FRAMEBUFFER, old); });
    }
    save(GL_FRAMEBUFFER_BINDING, [this](GLuint old) { gl_.BindFramebuffer(GL_FRAMEBUFFER, old); });
    gl_.BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
}

void State::bind_vertex_array(GLuint array) {
    save(GL_VERTEX_ARRAY_BINDING, [this](GLuint old) { gl_.BindVertexArray(old); });
    gl_.BindVertexArray(array);
}

void State::set_viewport(const hal::Viewport& viewport) {
    // Where there are several viewports, glViewport would set them all.
    if (restores_ && gl_.ViewportIndexedf != nullptr) {
        std::array<GLfloat, 4> old{};
        gl_.GetFloati_v(GL_VIEWPORT, 0, old.data());
        undo_.add([this, old] { gl_.ViewportIndexedf(0, old[0], old[1], old[2], old[3]); });
        gl_.ViewportIndexedf(0, static_cast<GLfloat>(viewport.x), static_cast<GLfloat>(viewport.y),
                             static_cast<GLfloat>(viewport.width),
                             static_cast<GLfloat>(viewport.height));
        return;
    }
    if (restores_) {
        std::array<GLint, 4> old{};
        gl_.GetIntegerv(GL_VIEWPORT, old.data());
        undo_.add([this, old] { gl_.Viewport(old[0], old[1], old[2], old[3]); });
    }
    gl_.Viewport(static_cast<GLint>(viewport.x), static_cast<GLint>(viewport.y),
                 static_cast<GLsizei>(viewport.width), static_cast<GLsizei>(viewport.height));
}

void State::bind_texture(GLuint unit, GLuint texture) {
    save(GL_ACTIVE_TEXTURE, [this](GLenum old) { gl_.ActiveTexture(old); });
    gl_.ActiveTexture(GL_TEXTURE0 + unit);
    save(GL_TEXTURE_BINDING_2D, [this](GLuint old) { gl_.BindTexture(GL_TEXTURE_2D, old); });
    gl_.BindTexture(GL_TEXTURE_2D, texture);
    if (restores_ && gl_.BindSampler != nullptr) {
        save(GL_SAMPLER_BINDING, [this, unit](GLuint old) { gl_.BindSampler(unit, old); });
        gl_.BindSampler(unit, 0);
    }
}

void State::set_texture_parameter(GLenum name, GLint value) {
    GLint old = 0;
    gl_.GetTexParameteriv(GL_TEXTURE_2D, name, &old);
    if (old != value) {
        undo_.add([this, name, old] { gl_.TexParameteri(GL_TEXTURE_2D, name, old); });
        gl_.TexParameteri(GL_TEXTURE_2D, name, value);
    }
}

void State::sample_with(const Sampler& sampler) {
    constexpr std::array wrappings{GL_CLAMP_TO_EDGE, GL_REPEAT, GL_MIRRORED_REPEAT,
                                   GL_CLAMP_TO_BORDER};
    const GLint wrapping = wrappings.at(static_cast<std::size_t>(sampler.wrapping));
    const GLint filter = sampler.filtering == Filtering::linear ? GL_LINEAR : GL_NEAREST;
    set_texture_parameter(GL_TEXTURE_MIN_FILTER, filter);
    set_texture_parameter(GL_TEXTURE_MAG_FILTER, filter);
    set_texture_parameter(GL_TEXTURE_WRAP_S, wrapping);
    set_texture_parameter(GL_TEXTURE_WRAP_T, wrapping);
    // The undo of those parameters acts on the active unit, so this unit must be made active first.
    undo_.add([this, unit = gl_.integer(GL_ACTIVE_TEXTURE)] { gl_.ActiveTexture(unit); });
}

void State::sample_raw_texels() {
    set_texture_parameter(GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    set_texture_parameter(GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    set_texture_parameter(GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    set_texture_parameter(GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    if (gl_.since(21, 30)) {
        set_texture_parameter(GL_TEXTURE_BASE_LEVEL, 0);
    }
    if (gl_.since(33, 30)) {
        for (const GLint channel : {0, 1, 2, 3}) {
            set_texture_parameter(GL_TEXTURE_SWIZZLE_R + channel, GL_RED + channel);
        }
    }
    if (gl_.has("GL_EXT_texture_sRGB_decode")) {
        set_texture_parameter(GL_TEXTURE_SRGB_DECODE_EXT, GL_SKIP_DECODE_EXT);
    }
}

void State::set_corner_attribute() {
    if (restores_) {
        const auto query = [&](GLenum name) {
            GLint value = 0;
            gl_.GetVertexAttribiv(0, name, &value);
            return value;
        };
        void* pointer = nullptr;
        gl_.GetVertexAttribPointerv(0, GL_VERTEX_ATTRIB_ARRAY_POINTER, &pointer);
        undo_.add([this, pointer, buffer = query(GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING),
                   size = query(GL_VERTEX_ATTRIB_ARRAY_SIZE),
                   type = query(GL_VERTEX_ATTRIB_ARRAY_TYPE),
                   normalized = query(GL_VERTEX_ATTRIB_ARRAY_NORMALIZED),
                   stride = query(GL_VERTEX_ATTRIB_ARRAY_STRIDE),
                   enabled = query(GL_VERTEX_ATTRIB_ARRAY_ENABLED)] {
            gl_.BindBuffer(GL_ARRAY_BUFFER, buffer);
            gl_.VertexAttribPointer(0, size, type, normalized, stride, pointer);
            (enabled != 0 ? gl_.EnableVertexAttribArray : gl_.DisableVertexAttribArray)(0);
        });
    }
    gl_.VertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, nullptr);
    gl_.EnableVertexAttribArray(0);
}

void State::disable(GLenum capability) {
    if (gl_.IsEnabled(capability) == GL_TRUE) {
        undo_.add([this, capability] { gl_.Enable(capability); });
        gl_.Disable(capability);
    }
}

void State::disable_at(GLenum capability, GLuint index) {
    if (gl_.IsEnabledi(capability, index) == GL_TRUE) {
        undo_.add([this, capability, index] { gl_.Enablei(capability, index); });
        gl_.Disablei(capability, index);
    }
}

void State::disable_fragment_operations(GLuint targets) {
    if (!restores_) {
        gl_.Disable(GL_DITHER);
        return;
    }
    for (const GLenum capability : {GL_CULL_FACE, GL_DEPTH_TEST, GL_DITHER, GL_SAMPLE_COVERAGE,
                                    GL_SAMPLE_ALPHA_TO_COVERAGE, GL_STENCIL_TEST}) {
        disable(capability);
    }
    if (gl_.ViewportIndexedf != nullptr && gl_.Disablei != nullptr) {
        disable_at(GL_SCISSOR_TEST, 0);
    } else {
        disable(GL_SCISSOR_TEST);
    }
    if (gl_.since(30, 30)) {
        disable(GL_RASTERIZER_DISCARD);
    }
    if (gl_.since(32, 31)) {
        disable(GL_SAMPLE_MASK);
    }
    if (gl_.since(30, never) || gl_.has("GL_EXT_framebuffer_sRGB") ||
        gl_.has("GL_EXT_sRGB_write_control")) {
        disable(GL_FRAMEBUFFER_SRGB);
    }
    if (!gl_.es()) {
        disable_desktop_effects();
    }
    unmask_colors(targets);
}

void State::disable_desktop_effects() {
    for (const GLenum capability : {GL_COLOR_LOGIC_OP, GL_POLYGON_SMOOTH, GL_SAMPLE_ALPHA_TO_ONE}) {
        disable(capability);
    }
    for (GLint plane = gl_.integer(GL_MAX_CLIP_DISTANCES); plane-- > 0;) {
        disable(GL_CLIP_DISTANCE0 + plane);
    }
    if (gl_.compatibility()) {
        for (const GLenum capability : {alpha_test, polygon_stipple, fog}) {
            disable(capability);
        }
        set_clamping(clamp_fragment_color);
    }
    // A core profile has one mode for both faces, and may return only one value.
    std::array<GLint, 2> modes{GL_FILL, 0};
    gl_.GetIntegerv(GL_POLYGON_MODE, modes.data());
    const bool two_modes = gl_.compatibility() && modes[0] != modes[1];
    if (modes[0] != GL_FILL || two_modes) {
        undo_.add([this, modes, two_modes] {
            gl_.PolygonMode(GL_FRONT_AND_BACK, modes[0]);
            if (two_modes) {
                gl_.PolygonMode(GL_BACK, modes[1]);
            }
        });
        gl_.PolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    }
}

/// Turns off blending and color masks. Where each draw buffer has its own, the indexed calls are
/// used, since the plain ones would overwrite them all.
void State::unmask_colors(GLuint targets) {
    std::array<GLint, 4> old{};
    if (gl_.ColorMaski == nullptr) {
        disable(GL_BLEND);
        gl_.GetIntegerv(GL_COLOR_WRITEMASK, old.data());
        undo_.add([this, old] { gl_.ColorMask(old[0], old[1], old[2], old[3]); });
        gl_.ColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
        return;
    }
    const GLuint buffers = gl_.integer(GL_MAX_DRAW_BUFFERS);
    for (GLuint i = 0; i < buffers; ++i) {
        const GLboolean writes = i < targets ? GL_TRUE : GL_FALSE;
        if (writes == GL_TRUE || gl_.integer(GL_DRAW_BUFFER0 + i) != GL_NONE) {
            disable_at(GL_BLEND, i);
            gl_.GetIntegeri_v(GL_COLOR_WRITEMASK, i, old.data());
            undo_.add([this, i, old] { gl_.ColorMaski(i, old[0], old[1], old[2], old[3]); });
            gl_.ColorMaski(i, writes, writes, writes, writes);
        }
    }
}

void State::set_clamping(GLenum target) {
    if (restores_ && gl_.ClampColor != nullptr) {
        save(target, [this, target](GLenum old) { gl_.ClampColor(target, old); });
        gl_.ClampColor(target, GL_FIXED_ONLY);
    }
}

void State::set_store(GLenum name, GLint value) {
    save(name, [this, name](GLint old) { gl_.PixelStorei(name, old); });
    gl_.PixelStorei(name, value);
}

void State::pack_tightly() {
    set_store(GL_PACK_ALIGNMENT, 1);
    if (gl_.since(21, 30) || gl_.has("GL_NV_pixel_buffer_object")) {
        bind_buffer(GL_PIXEL_PACK_BUFFER, 0);
    }
    if (gl_.since(21, 30) || gl_.has("GL_NV_pack_subimage")) {
        for (const GLenum name : {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS}) {
            set_store(name, 0);
        }
    }
    if (gl_.has("GL_MESA_pack_invert")) {
        set_store(pack_invert, 0);
    }
    if (!gl_.es()) {
        set_store(GL_PACK_SWAP_BYTES, 0);
        set_clamping(GL_CLAMP_READ_COLOR);
    }
}

void State::unpack_tightly() {
    set_store(GL_UNPACK_ALIGNMENT, 1);
    if (gl_.since(21, 30) || gl_.has("GL_NV_pixel_buffer_object")) {
        bind_buffer(GL_PIXEL_UNPACK_BUFFER, 0);
    }
    if (gl_.since(21, 30) || gl_.has("GL_EXT_unpack_subimage")) {
        for (const GLenum name :
             {GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_ROWS}) {
            set_store(name, 0);
        }
    }
    if (!gl_.es()) {
        set_store(GL_UNPACK_SWAP_BYTES, 0);
    }
}

}  // namespace polyglaze::gl
