// The `opengl` module, in a context of its own.

#include "recording.hpp"

namespace halide_test {
namespace {

/// POLYGLAZE_TEST_LACKED_BITS lists the sample widths of which the device has no textures.
bool is_lacked(halide_type_t type) {
    const char* const widths = std::getenv("POLYGLAZE_TEST_LACKED_BITS");  // NOLINT(*-mt-unsafe)
    return widths != nullptr && std::strstr(widths, std::to_string(type.bits).c_str()) != nullptr;
}

class GlFragmentReplay : public testing::TestWithParam<std::string> {
protected:
    Errors errors;
};

INSTANTIATE_TEST_SUITE_P(Of, GlFragmentReplay, testing::ValuesIn(Recording::names()),
                         [](const auto& test) { return test.param; });

TEST_P(GlFragmentReplay, GivesTheExpectedPixelsOnAnyGrid) {
    for (const bool is_refined : {false, true}) {
        Recording recording(GetParam());
        if (is_refined) {
            recording.refine_grids();
        }
        const int code = recording.replay();
        if (is_lacked(recording.buffers.at("out").type())) {
            EXPECT_THAT(Errors::take(), HasSubstr("has no textures of"));
            return;
        }
        ASSERT_EQ(code, 0);
        EXPECT_TRUE(is_on(recording.buffers.at("out"), "gl-fragment"));
        EXPECT_TRUE(recording.is_right());
    }
}

TEST(GlFragment, CropsAreInputsAndOutputs) {
    const Errors errors;
    Recording recording("pointwise");
    for (auto& [name, buffer] : recording.buffers) {
        Buffer whole = noise(buffer.type(), {12, 9, buffer.channels()}).translated({-2, -1, 0});
        whole.copy_from(buffer);
        whole.copy_to_device(halide_opengl_device_interface());
        buffer = whole.cropped({{0, buffer.width()}, {0, buffer.height()}});
    }
    ASSERT_EQ(recording.replay(), 0);
    Recording plain("pointwise");
    ASSERT_EQ(plain.replay(), 0);
    ASSERT_TRUE(plain.is_right());
    EXPECT_TRUE(same(recording.buffers.at("out"), plain.buffers.at("out")));
}

TEST(GlFragment, InitializingReportsABadSourceEveryTime) {
    const Errors errors;
    const auto refusal_of = [](const std::string& source) {
        void* state = nullptr;
        halide_opengl_initialize_kernels(nullptr, &state, source.c_str(),
                                         static_cast<int>(source.size()));
        return Errors::take();
    };
    const std::string header = "#define UNUSED\n/// KERNEL k\r\n/// OUT_BUFFER uint8_t _out\r\n";
    EXPECT_EQ(refusal_of(header + "void main() { gl_FragColor = vec4(1.0); }"), "");
    for (int time = 0; time < 2; ++time) {
        EXPECT_THAT(refusal_of(header + "void main() { gl_FragColor = vec4(_flag); }"),
                    HasSubstr("_flag"));
    }
    EXPECT_THAT(refusal_of(header + "/// UNIFORM float _x uniformf0[9]"),
                HasSubstr("uniformf0[9]"));
}

}  // namespace
}  // namespace halide_test
