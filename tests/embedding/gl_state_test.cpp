// The application's GL state does not affect our pixels, and we leave that state as it was.

#include <algorithm>
#include <map>

#include "gl_application.hpp"

namespace polyglaze::test {
namespace {

using Snapshot = std::map<std::string, std::array<GLint, 4>>;

constexpr GLuint used_units = 4;

class GlState : public GlTest {
protected:
    /// The capabilities that this kind of context has.
    static std::vector<GLenum> capabilities() {
        std::vector<GLenum> all{GL_BLEND,        GL_CULL_FACE,       GL_DEPTH_TEST,
                                GL_SCISSOR_TEST, GL_SAMPLE_COVERAGE, GL_SAMPLE_ALPHA_TO_COVERAGE,
                                GL_STENCIL_TEST, GL_DITHER};
        if (since(30, 30)) {
            all.push_back(GL_RASTERIZER_DISCARD);
        }
        if (!GetParam().es) {
            all.insert(all.end(), {GL_COLOR_LOGIC_OP, GL_CLIP_DISTANCE2, GL_FRAMEBUFFER_SRGB});
        }
        if (!GetParam().es && !GetParam().core) {
            all.insert(all.end(), {GL_ALPHA_TEST, GL_POLYGON_STIPPLE});
        }
        return all;
    }

    static std::vector<GLenum> pixel_stores() {
        std::vector<GLenum> all{GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT};
        if (since(21, 30)) {
            all.insert(all.end(),
                       {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS,
                        GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS});
        }
        if (!GetParam().es) {
            all.insert(all.end(), {GL_PACK_SWAP_BYTES, GL_UNPACK_SWAP_BYTES});
        }
        return all;
    }

    /// The buffer targets, each with the name by which its binding is queried.
    static std::map<GLenum, GLenum> buffer_targets() {
        std::map<GLenum, GLenum> all{{GL_ARRAY_BUFFER, GL_ARRAY_BUFFER_BINDING},
                                     {GL_ELEMENT_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER_BINDING}};
        if (since(21, 30)) {
            all.insert({{GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING},
                        {GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING}});
        }
        if (since(43, 31)) {
            all.insert({{GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER},
                        {GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER},
                        {GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING}});
        }
        return all;
    }

    static GLuint make_program() {
        const GLuint program = glCreateProgram();
        const std::string version = GetParam().es ? "#version 100\n" : "#version 120\n";
        for (const auto& [stage, body] :
             {std::pair{GL_VERTEX_SHADER, "void main() { gl_Position = vec4(0.0); }"},
              std::pair{GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(0.0); }"}}) {
            const GLuint shader = glCreateShader(stage);
            const std::array<const char*, 2> texts{version.c_str(), body};
            glShaderSource(shader, 2, texts.data(), nullptr);
            glCompileShader(shader);
            glAttachShader(program, shader);
        }
        glLinkProgram(program);
        return program;
    }

    void bind_unusual_objects() const {
        glUseProgram(make_program());
        if (since(30, 30)) {
            GLuint array = 0;
            glGenVertexArrays(1, &array);
            glBindVertexArray(array);
        }
        for (GLuint unit = 0; unit < used_units; ++unit) {
            glActiveTexture(GL_TEXTURE0 + unit);
            make_texture(photo);
            if (since(33, 30)) {  // A default sampler needs mipmaps, which no texture here has.
                GLuint sampler = 0;
                glGenSamplers(1, &sampler);
                glBindSampler(unit, sampler);
            }
            if (since(43, 31)) {
                glBindBufferRange(GL_SHADER_STORAGE_BUFFER, unit, make_buffer(photo), 256, 64);
            }
        }
        make_buffer(photo);
        glVertexAttribPointer(0, 3, GL_SHORT, GL_TRUE, 10, nullptr);
        for (const auto& [target, binding] : buffer_targets()) {
            glBindBuffer(target, make_buffer(photo));
        }
    }

    static void set_unusual_values() {
        std::ranges::for_each(capabilities(), glEnable);
        for (const GLenum store : pixel_stores()) {
            glPixelStorei(store, 8);
        }
        glBlendFunc(GL_ZERO, GL_ONE);
        glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_FALSE);
        glCullFace(GL_FRONT_AND_BACK);
        glScissor(1, 2, 3, 4);
        glViewport(4, 3, 2, 1);
        if (!GetParam().es) {
            glLogicOp(GL_CLEAR);
            glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
        }
        if (!GetParam().es && !GetParam().core) {
            glAlphaFunc(GL_NEVER, 0);
        }
        if (since(41, 100)) {
            glViewportIndexedf(1, 5, 6, 7, 8);
            glDisablei(GL_BLEND, 1);
            glDisablei(GL_SCISSOR_TEST, 1);
        }
    }

    static void add_units(Snapshot& state, GLuint texture) {
        const GLint active = state[std::to_string(GL_ACTIVE_TEXTURE)][0];
        for (GLuint unit = 0; unit < used_units; ++unit) {
            const std::string name = "unit " + std::to_string(unit);
            glActiveTexture(GL_TEXTURE0 + unit);
            glGetIntegerv(GL_TEXTURE_BINDING_2D, state[name].data());
            if (since(33, 30)) {
                glGetIntegerv(GL_SAMPLER_BINDING, &state[name][1]);
            }
            if (since(43, 31)) {
                glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, unit, &state[name][2]);
                glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_START, unit, &state[name][3]);
            }
        }
        glBindTexture(GL_TEXTURE_2D, texture);
        glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, state["filter"].data());
        glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, state["wrap"].data());
        glBindTexture(GL_TEXTURE_2D, state["unit " + std::to_string(used_units - 1)][0]);
        glActiveTexture(active);
    }

    static Snapshot snapshot(GLuint texture) {
        std::vector<GLenum> names = capabilities();
        std::ranges::copy(pixel_stores(), std::back_inserter(names));
        names.insert(names.end(), {GL_ACTIVE_TEXTURE, GL_COLOR_WRITEMASK, GL_CURRENT_PROGRAM,
                                   GL_FRAMEBUFFER_BINDING, GL_SCISSOR_BOX, GL_VIEWPORT});
        for (const auto& [target, binding] : buffer_targets()) {
            names.push_back(binding);
        }
        if (since(30, 30)) {
            names.insert(names.end(), {GL_READ_FRAMEBUFFER_BINDING, GL_VERTEX_ARRAY_BINDING});
        }
        if (!GetParam().es) {
            names.push_back(GL_POLYGON_MODE);
        }
        Snapshot state;
        for (const GLenum name : names) {
            glGetIntegerv(name, state[std::to_string(name)].data());
        }
        for (const GLenum name :
             {GL_VERTEX_ATTRIB_ARRAY_ENABLED, GL_VERTEX_ATTRIB_ARRAY_STRIDE,
              GL_VERTEX_ATTRIB_ARRAY_TYPE, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING}) {
            glGetVertexAttribiv(0, name, state[std::to_string(name)].data());
        }
        if (since(41, 100)) {
            glGetIntegeri_v(GL_VIEWPORT, 1, state["second viewport"].data());
            state["second flags"] = {glIsEnabledi(GL_BLEND, 1), glIsEnabledi(GL_SCISSOR_TEST, 1)};
        }
        add_units(state, texture);
        return state;
    }
};
POLYGLAZE_GL_SUITE(GlState);

TEST_P(GlState, UnusualStateAndAPendingErrorAreHarmlessAndKept) {
    const GLuint input = make_texture(photo);
    const GLuint screen = make_texture(Bitmap(size, rgba8));
    const GLuint drawn_to = make_framebuffer(screen);
    if (since(30, 30)) {
        make_framebuffer(input);
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, drawn_to);
    }
    bind_unusual_objects();
    set_unusual_values();
    const Snapshot before = snapshot(input);
    ASSERT_EQ(glGetError(), GL_NO_ERROR);
    glLineWidth(-1);

    device.release();
    device = adopt_gl_context(GlSpy::load, GetParam().dispatch);
    EXPECT_EQ(snapshot(input), before) << "after adopting";

    const Bitmap deep = Bitmap::noise(size, {SampleType::u16, 3});
    const auto check_meanwhile = [&](double) { EXPECT_EQ(snapshot(input), before); };
    Bitmap result(size, deep.format());
    softened(deep.image())
        .render(result.view(),
                {.devices = {device}, .max_tile_edge = 20, .progress = check_meanwhile});
    EXPECT_TRUE(matches(result, softened(deep)));

    softened(surface_of(input).image())
        .render(Surface(device, gl_framebuffer(size.width, size.height)));
    EXPECT_EQ(snapshot(input), before) << "after drawing";
    EXPECT_TRUE(matches(render(surface_of(screen).image()), upside_down(softened(photo))));

    device.release();
    EXPECT_EQ(snapshot(input), before) << "after releasing";
    EXPECT_EQ(glGetError(), GL_INVALID_VALUE);
}

TEST_P(GlState, AFrameMakesNoObjectAndTouchesOnlyTheUnitsThatItUses) {
    const Filter curve = Filter::from_source(R"(
        uniform float levels[4] = float[](0.0, 0.2, 0.7, 1.0);
        vec4 mainColor(vec4 c) { return vec4(levels[int(3.0 * c.r)], c.gba); })");
    const Surface source = surface_of(make_texture(photo));
    const Surface result = surface_of(make_texture(photo));
    const auto frame = [&] { softened(source.image()).apply(curve).render(result); };
    frame();

    GlSpy::creations = GlSpy::queries = GlSpy::units = 0;
    frame();
    const int queries = std::exchange(GlSpy::queries, 0);
    for (int round = 0; round < 20; ++round) {
        frame();
    }
    EXPECT_EQ(GlSpy::creations, 0);
    EXPECT_LE(GlSpy::units, 2);
    EXPECT_EQ(GlSpy::queries, 20 * queries);
    // On llvmpipe, a draw that has loops follows another, which checks them.
    EXPECT_LT(queries, device.info().api == "gl-fragment" ? 150 : 100);
}

}  // namespace
}  // namespace polyglaze::test
