#include "gl_application.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <cstring>
#include <map>
#include <sstream>
#include <stdexcept>

namespace polyglaze::test {
namespace {

EGLDisplay first_display() {
    const auto list =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    EGLDeviceEXT device = nullptr;
    EGLint count = 0;
    list(1, &device, &count);
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    eglInitialize(display, nullptr, nullptr);
    return display;
}

/// Wraps a GL function, and counts its calls.
template <auto function, int* count>
struct Counted;

template <class Result, class... Args, Result (*function)(Args...), int* count>
struct Counted<function, count> {
    static Result call(Args... args) {
        ++*count;
        return function(args...);
    }
};

template <auto function, int* count>
void* counted() {
    return reinterpret_cast<void*>(&Counted<function, count>::call);
}

void spy_on_units(GLenum unit) {
    GlSpy::units = std::max(GlSpy::units, static_cast<int>(unit - GL_TEXTURE0) + 1);
    glActiveTexture(unit);
}

void spy_on_barrier(GLbitfield bits) {
    GlSpy::barriers |= bits;
    glMemoryBarrier(bits);
}

void spy_on_dispatch(GLuint x, GLuint y, GLuint z) {
    GlSpy::barriers_before_dispatch = GlSpy::barriers;
    glDispatchCompute(x, y, z);
}

void answer_integer(GLenum name, GLint* values) {
    ++GlSpy::queries;
    if (GlSpy::answers.integers.contains(name)) {
        *values = GlSpy::answers.integers.at(name);
    } else {
        glGetIntegerv(name, values);
    }
}

const GLubyte* as_gl_text(const std::string& text) {
    return reinterpret_cast<const GLubyte*>(text.c_str());
}

const GLubyte* answer_extension(GLenum name, GLuint index) {
    const GLubyte* extension = glGetStringi(name, index);
    const auto& renamed = GlSpy::answers.renamed_extensions;
    const auto found = renamed.find(reinterpret_cast<const char*>(extension));
    return found == renamed.end() ? extension : as_gl_text(found->second);
}

/// Also hides the vertex array extensions, as a bare ES 2 or GL 2.1 lacks them. Mesa has no setting
/// for that.
std::string renamed_list(const char* extensions) {
    std::istringstream names(extensions);
    std::string list;
    for (std::string name; names >> name;) {
        const auto& renamed = GlSpy::answers.renamed_extensions;
        if (!name.ends_with("vertex_array_object")) {
            list += (renamed.contains(name) ? renamed.at(name) : name) + ' ';
        }
    }
    return list;
}

const GLubyte* answer_string(GLenum name) {
    const GLubyte* text = glGetString(name);
    if (text != nullptr && name == GL_EXTENSIONS) {
        static std::string extensions;
        extensions = renamed_list(reinterpret_cast<const char*>(text));
        return as_gl_text(extensions);
    }
    const auto& strings = GlSpy::answers.strings;
    return strings.contains(name) ? as_gl_text(strings.at(name)) : text;
}

GLenum reset_status() {
    return GlSpy::reports_reset ? GL_UNKNOWN_CONTEXT_RESET : GL_NO_ERROR;
}

}  // namespace

GlContext::GlContext(const GlKind& kind, const GlContext* shared_with) {
    std::vector<EGLint> attributes{kind.es ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT
                                           : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                   EGL_LOSE_CONTEXT_ON_RESET};
    if (kind.core) {
        attributes.insert(attributes.end(),
                          {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3});
    } else if (kind.es) {
        attributes.insert(attributes.end(), {EGL_CONTEXT_MAJOR_VERSION, 2});
    }
    attributes.push_back(EGL_NONE);
    EGLDisplay display = first_display();
    EGLContext shared = shared_with != nullptr ? shared_with->context_.get() : EGL_NO_CONTEXT;
    eglBindAPI(kind.es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    context_.reset(eglCreateContext(display, EGL_NO_CONFIG_KHR, shared, attributes.data()),
                   [display](EGLContext old) {
                       if (eglGetCurrentContext() == old) {
                           make_none_current();
                       }
                       eglDestroyContext(display, old);
                   });
    make_current();
}

void GlContext::make_current() const {
    if (!context_ || eglMakeCurrent(first_display(), EGL_NO_SURFACE, EGL_NO_SURFACE,
                                    context_.get()) != EGL_TRUE) {
        throw std::runtime_error("EGL gives no such context");
    }
}

void GlContext::make_none_current() {
    eglMakeCurrent(first_display(), EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

void* GlSpy::load(const char* name) {
    static const std::map<std::string, void*> spies{
        {"glGetIntegerv", reinterpret_cast<void*>(answer_integer)},
        {"glGenBuffers", counted<glGenBuffers, &creations>()},
        {"glGenTextures", counted<glGenTextures, &creations>()},
        {"glGenFramebuffers", counted<glGenFramebuffers, &creations>()},
        {"glGenVertexArrays", counted<glGenVertexArrays, &creations>()},
        {"glCreateProgram", counted<glCreateProgram, &creations>()},
        {"glCreateShader", counted<glCreateShader, &creations>()},
        {"glFenceSync", counted<glFenceSync, &creations>()},
        {"glGetUniformLocation", counted<glGetUniformLocation, &creations>()},
        {"glDeleteBuffers", counted<glDeleteBuffers, &deletions>()},
        {"glDeleteTextures", counted<glDeleteTextures, &deletions>()},
        {"glDeleteProgram", counted<glDeleteProgram, &deletions>()},
        {"glGetString", reinterpret_cast<void*>(answer_string)},
        {"glGetStringi", reinterpret_cast<void*>(answer_extension)},
        {"glMemoryBarrier", reinterpret_cast<void*>(spy_on_barrier)},
        {"glDispatchCompute", reinterpret_cast<void*>(spy_on_dispatch)},
        {"glActiveTexture", reinterpret_cast<void*>(spy_on_units)},
    };
    if (std::string_view(name).starts_with("glGetGraphicsResetStatus")) {
        return reinterpret_cast<void*>(reset_status);
    }
    const auto spy = spies.find(name);
    return spy != spies.end() ? spy->second : reinterpret_cast<void*>(eglGetProcAddress(name));
}

void GlTest::TearDown() {
    GlSpy::reports_reset = false;
    GlSpy::answers = {};
    device.release();
    EXPECT_EQ(glGetError(), GL_NO_ERROR);
}

bool GlTest::since(int desktop, int embedded) {
    const std::string text = reinterpret_cast<const char*>(glGetString(GL_VERSION));
    const std::size_t dot = text.find('.');
    return 10 * (text[dot - 1] - '0') + (text[dot + 1] - '0') >=
           (GetParam().es ? embedded : desktop);
}

GLuint GlTest::make_texture(const Bitmap& rgba) {
    GLuint texture = 0;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, rgba.size().width, rgba.size().height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, Bitmap(rgba).view().data);
    return texture;
}

GLuint GlTest::make_buffer(const Bitmap& pixels) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, std::ssize(pixels.bytes()) + 3, nullptr, GL_STATIC_DRAW);
    glBufferSubData(GL_ARRAY_BUFFER, 0, std::ssize(pixels.bytes()), pixels.bytes().data());
    return buffer;
}

GLuint GlTest::make_framebuffer(GLuint texture) {
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return framebuffer;
}

Bitmap GlTest::read_texture(GLuint texture, Size extent) {
    const GLuint framebuffer = make_framebuffer(texture);
    Bitmap pixels(extent, rgba8);
    glReadPixels(0, 0, extent.width, extent.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.view().data);
    glDeleteFramebuffers(1, &framebuffer);
    return pixels;
}

Bitmap GlTest::read_buffer(GLuint buffer, Bitmap shape) {
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    const std::span<std::uint8_t> bytes = shape.storage();
    std::memcpy(bytes.data(),
                glMapBufferRange(GL_ARRAY_BUFFER, 0, std::ssize(bytes), GL_MAP_READ_BIT),
                bytes.size());
    glUnmapBuffer(GL_ARRAY_BUFFER);
    return shape;
}

Bitmap GlTest::render(const Image& image, const PixelFormat& format) {
    Bitmap result({static_cast<int>(image.width()), static_cast<int>(image.height())}, format);
    RenderReport report;
    image.render(result.view(), {.devices = {device}, .report = &report});
    EXPECT_EQ(report.devices, std::vector{device});
    return result;
}

Image softened(const Image& image) {
    return image.apply("blur", {{"sigma", 0.6}});
}

Picture softened(const Bitmap& source) {
    return reference::blur(reference::decode(source), 0.6);
}

Picture upside_down(const Picture& picture) {
    return Picture(picture.size(),
                   [&](int x, int y) { return picture.at(x, picture.size().height - 1 - y); });
}

}  // namespace polyglaze::test
