#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

#include <memory>
#include <ostream>

#include "device/harness.hpp"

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

/// The application's context, with no window. It is current from its start.
class GlContext {
public:
    explicit GlContext(const GlKind& kind, const GlContext* shared_with = nullptr);

    void make_current() const;
    static void make_none_current();

private:
    std::shared_ptr<void> context_;
};

/// Finds GL's functions, and notes when the library calls some of them.
struct GlSpy {
    static void* load(const char* name);

    inline static int queries = 0;    ///< Of integers.
    inline static int creations = 0;  ///< Of objects, and looking up locations.
    inline static int units = 0;      ///< How many texture units, counted from the first.
    inline static int deletions = 0;
    inline static bool reports_reset = false;
};

/// An application with a current context, and a device in it. It must leave no GL error behind.
class GlTest : public testing::TestWithParam<GlKind> {
protected:
    static constexpr Size size{37, 21};

    void TearDown() override;

    /// As in `Api::since`, for the current context.
    static bool since(int desktop, int embedded);

    /// With GL's default parameters, by which it is incomplete.
    static GLuint make_texture(const Bitmap& rgba);
    static GLuint make_buffer(const Bitmap& pixels);

    /// Leaves it bound.
    static GLuint make_framebuffer(GLuint texture);

    static Bitmap read_texture(GLuint texture, Size extent = size);
    static Bitmap read_buffer(GLuint buffer, Bitmap shape);

    /// Checks that `device` did the work.
    Bitmap render(const Image& image, const PixelFormat& format = rgba8);

    /// All of a texture of the usual size.
    Surface surface_of(GLuint texture) const {
        return {device, gl_texture(texture, size.width, size.height)};
    }

    bool computes() const { return device.info().api == "gl-compute"; }

    std::unique_ptr<GlContext> context = std::make_unique<GlContext>(GetParam());
    Device device = adopt_gl_context(GlSpy::load, GetParam().dispatch);
    Bitmap photo = Bitmap::noise(size, rgba8);
};

/// A neighborhood, so that a graph has several passes.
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
