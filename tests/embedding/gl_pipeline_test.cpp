// A prepared pipeline between the application's textures.

#include "common/allocation_counter.hpp"
#include "gl_application.hpp"

namespace polyglaze::test {
namespace {

class GlPipeline : public GlTest {
protected:
    Image input = Image::placeholder(size.width, size.height, rgba8);
    Variable sigma = Variable(0.5);
    Pipeline pipeline = Pipeline(input.apply("blur", {{"sigma", sigma}}));
};
POLYGLAZE_GL_SUITE(GlPipeline);

TEST_P(GlPipeline, TexturesTakeTurnsAndNothingIsAllocated) {
    const Bitmap blank(size, rgba8);
    const std::array sources{surface_of(make_texture(blank)).image(),
                             surface_of(make_texture(photo)).image()};
    const std::array textures{make_texture(blank), make_texture(blank)};
    const std::array results{surface_of(textures[0]), surface_of(textures[1])};
    pipeline.set(input, sources[1]);
    pipeline.prepare(results[1]);
    EXPECT_TRUE(same_bytes(read_texture(textures[1]), blank));

    const auto run_frames = [&] {
        for (std::size_t frame = 0; frame < 8; ++frame) {
            pipeline.set(input, sources.at(frame % 2));
            pipeline.set(sigma, frame == 7 ? 0.6 : 0.5);
            pipeline.run(results.at(frame % 2));
        }
    };
    run_frames();
    EXPECT_EQ(allocations_during(run_frames), 0U);
    EXPECT_TRUE(same_bytes(read_texture(textures[0]), blank));
    EXPECT_TRUE(matches(read_texture(textures[1]), softened(photo)));
}

TEST_P(GlPipeline, ATextureMayBeBothSourceAndDestination) {
    const GLuint texture = make_texture(photo);
    const Surface surface = surface_of(texture);
    pipeline.set(input, surface.image());
    pipeline.set(sigma, 0.6);
    pipeline.run(surface);
    EXPECT_TRUE(matches(read_texture(texture), softened(photo)));
}

TEST_P(GlPipeline, ADetachedSurfaceIsAnError) {
    const Surface source = surface_of(make_texture(photo));
    const Surface result = surface_of(make_texture(photo));
    pipeline.set(input, source.image());
    pipeline.run(result);
    source.detach();
    EXPECT_TRUE(raises([&] { pipeline.run(result); }, {ErrorCode::invalid_argument}));
}

}  // namespace
}  // namespace polyglaze::test
