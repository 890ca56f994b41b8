#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

#include <map>
#include <memory>
#include <ostream>
#include <string>

#include "device/harness.hpp"

// A small GL application, in whose context the embedding tests run.

namespace polyglaze::test {

struct GlKind {
    const char* name;
    bool es = false;
    bool core = false;
    GlDispatch dispatch = GlDispatch::automatic;
};

inline void PrintTo(const GlKind& kind, std::ostream* stream) {
    *stream << kind.name;
}

/// The application's context, with no window. The constructor makes it current.
class GlContext {
public:
    explicit GlContext(const GlKind& kind, const GlContext* shared_with = nullptr);

    void make_current() const;
    static void make_none_current();

private:
    std::shared_ptr<void> context_;
};

/// What the library is told in place of the driver's answers.
struct GlAnswers {
    std::map<GLenum, std::string> strings;
    std::map<GLenum, GLint> integers;
    std::map<std::string, std::string> renamed_extensions;  ///< An empty name hides one.
};

/// A loader of GL's functions that counts the library's calls to some of them, and changes answers.
struct GlSpy {
    static void* load(const char* name);

    inline static int queries = 0;    ///< Calls of `glGetIntegerv`.
    inline static int creations = 0;  ///< Objects made, and locations looked up.
    inline static int units = 0;      ///< One more than the highest texture unit used.
    inline static int deletions = 0;
    inline static bool reports_reset = false;
    inline static GlAnswers answers;

    inline static GLbitfield barriers = 0;  ///< The bits of all calls of `glMemoryBarrier`.
    inline static GLbitfield barriers_before_dispatch = 0;
};

/// An application with a current context, and a device in it. It must leave no GL error behind.
class GlTest : public testing::TestWithParam<GlKind> {
protected:
    static constexpr Size size{37, 21};

    void TearDown() override;

    /// Whether the current context has at least the version given for its kind, such as 43 for 4.3.
    static bool since(int desktop, int embedded);

    /// The texture keeps GL's default parameters, under which it is incomplete.
    static GLuint make_texture(const Bitmap& rgba);
    static GLuint make_buffer(const Bitmap& pixels);

    /// Makes a framebuffer that draws to the texture, and leaves it bound.
    static GLuint make_framebuffer(GLuint texture);

    static Bitmap read_texture(GLuint texture, Size extent = size);
    static Bitmap read_buffer(GLuint buffer, Bitmap shape);

    /// Renders to the host, and checks that `device` did the work.
    Bitmap render(const Image& image, const PixelFormat& format = rgba8);

    /// Returns a surface over all of a texture that is `size` large.
    Surface surface_of(GLuint texture) const {
        return {device, gl_texture(texture, size.width, size.height)};
    }

    bool computes() const { return device.info().api == "gl-compute"; }

    std::unique_ptr<GlContext> context = std::make_unique<GlContext>(GetParam());
    Device device = adopt_gl_context(GlSpy::load, GetParam().dispatch);
    Bitmap photo = Bitmap::noise(size, rgba8);
};

/// A small blur, which gives a graph several passes, and its reference.
Image softened(const Image& image);
Picture softened(const Bitmap& source);

Picture upside_down(const Picture& picture);

inline const std::array<GlKind, 5> gl_kinds{{
    {.name = "CoreCompute", .core = true, .dispatch = GlDispatch::automatic},
    {.name = "CoreFragment", .core = true, .dispatch = GlDispatch::fragment},
    {.name = "GlFragment", .dispatch = GlDispatch::fragment},
    {.name = "EsCompute", .es = true, .dispatch = GlDispatch::compute},
    {.name = "EsFragment", .es = true, .dispatch = GlDispatch::fragment},
}};

#define POLYGLAZE_GL_SUITE(suite)                                    \
    INSTANTIATE_TEST_SUITE_P(In, suite, testing::ValuesIn(gl_kinds), \
                             testing::PrintToStringParamName())

}  // namespace polyglaze::test
