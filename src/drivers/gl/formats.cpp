#include "drivers/gl/formats.hpp"

#include "base/fail.hpp"

namespace polyglaze::gl {
namespace {

constexpr GLenum half_float_of_es2 = 0x8D61;

bool is_es2(const Api& gl) {
    return gl.es() && gl.version() < 30;
}

/// Whether the context lets us define such a texture, and drawing to it is promised or may work.
bool offers(const Api& gl, SampleType type) {
    const bool desktop_floats = gl.since(30, never) || gl.has("GL_ARB_texture_float");
    const bool embedded_floats = gl.since(never, 32) || gl.has("GL_EXT_color_buffer_float");
    switch (type) {
        case SampleType::u8: return true;
        case SampleType::u16: return !gl.es() || (!is_es2(gl) && gl.has("GL_EXT_texture_norm16"));
        case SampleType::f16:
            if (!gl.es()) {
                return desktop_floats && (gl.since(30, never) || gl.has("GL_ARB_half_float_pixel"));
            }
            return is_es2(gl) ? gl.has("GL_OES_texture_half_float")
                              : embedded_floats || gl.has("GL_EXT_color_buffer_half_float");
        default:
            return is_es2(gl) ? gl.has("GL_OES_texture_float") : desktop_floats || embedded_floats;
    }
}

/// Returns the format with exactly 1, 2 or 4 channels. Those with three can seldom be drawn to, and
/// are never faster.
TextureFormat exact_format(const Api& gl, SampleType type, int channels) {
    constexpr std::array<std::array<GLenum, 3>, 4> sized{{{GL_R8, GL_RG8, GL_RGBA8},
                                                          {GL_R16, GL_RG16, GL_RGBA16},
                                                          {GL_R16F, GL_RG16F, GL_RGBA16F},
                                                          {GL_R32F, GL_RG32F, GL_RGBA32F}}};
    const std::array<GLenum, 4> types{GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT,
                                      is_es2(gl) ? half_float_of_es2 : GL_HALF_FLOAT, GL_FLOAT};
    const auto index = static_cast<std::size_t>(type);
    return {is_es2(gl) ? format_of(channels) : sized.at(index).at(channels / 2), types.at(index),
            channels, channels};
}

/// Finds out whether one format can be drawn to and read back, on a small framebuffer. It serves
/// only once: a texture keeps its earlier format if the driver refuses the next.
class FormatTester {
public:
    FormatTester(const Api& gl, Owner owner) : gl_(gl), owner_(owner) {
        gl.GenTextures(1, &texture_);
        gl.GenFramebuffers(1, &framebuffer_);
    }

    ~FormatTester() {
        gl_.DeleteFramebuffers(1, &framebuffer_);
        gl_.DeleteTextures(1, &texture_);
    }

    FormatTester(const FormatTester&) = delete;
    FormatTester& operator=(const FormatTester&) = delete;

    std::optional<TextureFormat> run(SampleType type, int channels) const {
        TextureFormat format = exact_format(gl_, type, channels);
        State state(gl_, owner_);
        state.bind_texture(0, texture_);
        state.bind_framebuffer(framebuffer_);
        state.unpack_tightly();
        define_texture(gl_, format, 4, 4);
        gl_.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture_, 0);
        const bool is_complete =
            gl_.CheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
        if (was_refused() || !is_complete || !keeps_all_bits(type)) {
            return std::nullopt;
        }
        if (!can_read(format, channels)) {
            format.read_channels = 4;
        }
        return can_read(format, format.read_channels) ? std::optional(format) : std::nullopt;
    }

private:
    /// Also clears the error, which would otherwise be blamed on our first command.
    bool was_refused() const {
        const GLenum error = owner_ == Owner::polyglaze ? gl_.take_error() : GL_NO_ERROR;
        if (error == GL_OUT_OF_MEMORY || error == GL_CONTEXT_LOST) {
            fail_with(error);
        }
        return error != GL_NO_ERROR;
    }

    /// Before GL 3, a driver may give fewer bits than a sized format asks for.
    bool keeps_all_bits(SampleType type) const {
        if (gl_.since(30, 0)) {
            return true;
        }
        GLint bits = 0;
        gl_.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_RED_SIZE, &bits);
        return bits >= 8 * sample_size(type);
    }

    /// ES can read a framebuffer in only two forms: a fixed one, and one that the driver picks.
    bool can_read(const TextureFormat& format, int channels) const {
        const bool is_fixed_type = format.type == GL_UNSIGNED_BYTE ||
                                   format.type == GL_UNSIGNED_SHORT ||
                                   (format.type == GL_FLOAT && !is_es2(gl_));
        if (!gl_.es() || (channels == 4 && is_fixed_type)) {
            return true;
        }
        const GLenum read_format = gl_.integer(GL_IMPLEMENTATION_COLOR_READ_FORMAT);
        const GLenum read_type = gl_.integer(GL_IMPLEMENTATION_COLOR_READ_TYPE);
        return read_format == format_of(channels) && read_type == format.type;
    }

    const Api& gl_;
    Owner owner_;
    GLuint texture_ = 0;
    GLuint framebuffer_ = 0;
};

}  // namespace

GLenum format_of(int channels) {
    return std::array<GLenum, 4>{GL_RED, GL_RG, GL_RGB, GL_RGBA}.at(channels - 1);
}

void define_texture(const Api& gl, const TextureFormat& format, GLsizei width, GLsizei height,
                    Mutability mutability) {
    if (mutability == Mutability::immutable) {
        gl.TexStorage2D(GL_TEXTURE_2D, 1, format.internal_format, width, height);
    } else {
        gl.TexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(format.internal_format), width, height,
                      0, format_of(format.upload_channels), format.type, nullptr);
    }
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

Formats::Formats(const Api& gl, Owner owner) {
    const bool has_rg =
        gl.since(30, 30) || gl.has("GL_ARB_texture_rg") || gl.has("GL_EXT_texture_rg");
    const auto test = [&](SampleType type, int channels) {
        return FormatTester(gl, owner).run(type, channels);
    };
    for (const SampleType type :
         {SampleType::u8, SampleType::u16, SampleType::f16, SampleType::f32}) {
        const std::optional<TextureFormat> rgba = offers(gl, type) ? test(type, 4) : std::nullopt;
        if (!rgba) {
            continue;
        }
        ByChannels& formats = formats_.at(static_cast<std::size_t>(type));
        formats.fill(rgba);
        for (const int channels : {1, 2}) {
            if (const auto narrow = has_rg ? test(type, channels) : std::nullopt) {
                formats.at(channels - 1) = narrow;
            }
        }
        if (!gl.es()) {  // Desktop GL converts between three and four channels as it transfers.
            formats[2] = {rgba->internal_format, rgba->type, 3, 3};
        }
    }
}

const TextureFormat& Formats::format_for(const hal::Texture& texture) const {
    const std::optional<TextureFormat>& format = formats_of(texture.type).at(texture.channels - 1);
    if (!format) {
        base::fail(ErrorCode::device_failed, "GL cannot draw to a texture of that type");
    }
    return *format;
}

}  // namespace polyglaze::gl
