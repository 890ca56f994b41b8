// Adopted GL contexts that are lost, released, or not current on the calling thread.

#include <future>

#include "gl_application.hpp"

namespace polyglaze::test {
namespace {

class GlLifetime : public GlTest {
protected:
    static constexpr GLuint names_in_use = 40;

    Image keep_on_device() {
        return softened(photo.image()).render_to_device(rgba8, {.devices = {device}});
    }

    /// Makes a new context, in which every name that we used before refers to an object of the
    /// application's.
    void replace_context() {
        context.reset();
        context = std::make_unique<GlContext>(GetParam());
        for (GLuint name = 1; name <= names_in_use; ++name) {
            ASSERT_EQ(make_texture(photo), name);
            ASSERT_EQ(make_buffer(photo), name);
            ASSERT_EQ(glCreateProgram(), name);
        }
    }

    void expect_applications_objects_intact() const {
        for (GLuint name = 1; name <= names_in_use; ++name) {
            ASSERT_TRUE(glIsTexture(name) && glIsBuffer(name) && glIsProgram(name)) << name;
            EXPECT_TRUE(same_bytes(read_texture(name), photo)) << name;
        }
    }

    static int count_objects() {
        int count = 0;
        for (GLuint name = 1; name < 200; ++name) {
            count += glIsTexture(name) + glIsBuffer(name) + glIsProgram(name) + glIsShader(name) +
                     glIsFramebuffer(name) + (since(30, 30) ? glIsVertexArray(name) : 0);
        }
        return count;
    }
};
POLYGLAZE_GL_SUITE(GlLifetime);

TEST_P(GlLifetime, AfterALossThatIsReportedEverythingIsMadeAgain) {
    const Bitmap first_frame = render(softened(photo.image()));
    std::optional<Image> kept = keep_on_device();
    const Surface surface = surface_of(make_texture(photo));
    replace_context();
    GlSpy::deletions = 0;
    device.report_lost();
    EXPECT_EQ(GlSpy::deletions, 0);

    EXPECT_TRUE(same_bytes(render(softened(photo.image())), first_frame));
    EXPECT_TRUE(raises([&] { render(*kept); }, {ErrorCode::device_lost}, {"lost"}));
    EXPECT_TRUE(raises([&] { keep_on_device().render(surface); }, {ErrorCode::device_lost}));
    kept.reset();
    device.release();
    expect_applications_objects_intact();
}

TEST_P(GlLifetime, ALossThatIsNotReportedIsNoticedAndHarmsNothing) {
    keep_on_device();
    replace_context();
    EXPECT_TRUE(raises([&] { keep_on_device(); }, {ErrorCode::invalid_argument}, {"report_lost"}));
    EXPECT_TRUE(raises([&] { device.release(); }, {ErrorCode::invalid_argument}, {"report_lost"}));
    expect_applications_objects_intact();
    device.report_lost();
}

TEST_P(GlLifetime, ALossThatTheDriverReportsNeedsNoCall) {
    const Image kept = keep_on_device();
    GlSpy::reports_reset = true;
    EXPECT_TRUE(raises([&] { render(kept); }, {ErrorCode::device_lost}));
    GlSpy::reports_reset = false;

    replace_context();
    EXPECT_TRUE(matches(render(softened(photo.image())), softened(photo)));
    EXPECT_TRUE(raises([&] { render(kept); }, {ErrorCode::device_lost}));
    device.release();
    expect_applications_objects_intact();
}

TEST_P(GlLifetime, ReleasingFreesAllThatWeMadeAndTheDeviceWorksAgain) {
    make_texture(photo);
    for (int round = 0; round < 2; ++round) {
        const Image kept = keep_on_device();
        EXPECT_TRUE(matches(render(kept), softened(photo)));
        EXPECT_GT(count_objects(), 1);
        device.release();
        EXPECT_EQ(count_objects(), 1);
    }
}

TEST_P(GlLifetime, AnotherThreadGetsAnErrorUntilTheContextMovesThere) {
    std::optional<Image> kept = keep_on_device();
    const auto on_another_thread = [](auto work) { std::async(std::launch::async, work).get(); };
    on_another_thread([&] {
        EXPECT_TRUE(raises([&] { render(*kept); }, {ErrorCode::invalid_argument}, {"not current"}));
    });
    GlContext::make_none_current();
    on_another_thread([&] {
        context->make_current();
        EXPECT_TRUE(matches(render(*kept), softened(photo)));
        GlContext::make_none_current();
    });
    on_another_thread([&] { kept.reset(); });
    context->make_current();
}

TEST_P(GlLifetime, AContextThatOnlySharesObjectsIsRefusedAndNothingIsLost) {
    if (!since(30, 30)) {
        GTEST_SKIP() << "without vertex arrays, Mesa shares all that we make";
    }
    const Image kept = keep_on_device();
    const GlContext sibling(GetParam(), context.get());
    GLuint array = 0;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    EXPECT_TRUE(raises([&] { render(kept); }, {ErrorCode::invalid_argument}, {"not current"}));
    EXPECT_TRUE(raises([&] { device.release(); }, {ErrorCode::invalid_argument}, {"not current"}));
    EXPECT_TRUE(glIsVertexArray(array));
    EXPECT_EQ(glGetError(), GL_NO_ERROR);

    context->make_current();
    EXPECT_TRUE(matches(render(kept), softened(photo)));
}

TEST_P(GlLifetime, AdoptingNeedsALoaderAndACurrentContext) {
    EXPECT_TRUE(raises([] { adopt_gl_context(GlLoader()); }, {ErrorCode::invalid_argument}));
    EXPECT_TRUE(raises([] { adopt_gl_context([](const char*) -> void* { return nullptr; }); },
                       {ErrorCode::no_device}, {"glGetString"}));
    if (!since(43, 31)) {
        EXPECT_TRUE(raises([] { adopt_gl_context(GlSpy::load, GlDispatch::compute); },
                           {ErrorCode::no_device}, {"4.3"}));
    }
    GlContext::make_none_current();
    EXPECT_TRUE(raises([] { adopt_gl_context(GlSpy::load); }, {ErrorCode::no_device}, {"current"}));
    context->make_current();
}

}  // namespace
}  // namespace polyglaze::test
