// The generated GLSL, checked by the reference compiler, since Mesa accepts what others refuse.

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <gtest/gtest.h>

#include "polyglaze/polyglaze.hpp"

namespace polyglaze::test {
namespace {

/// Uses everything that a dialect without bit operations has to express in another way.
constexpr std::string_view awkward_filter = R"(
    #pragma input(src, 3)
    uniform int count = 3;
    uniform bool flag;
    uniform mat4 twists[5];
    uniform float weights[8];
    const int primes[4] = int[](2, 3, 5, 7);
    const vec2 steps[2] = vec2[](vec2(0.5), vec2(1, 2));
    int search(int wanted) {
        for (int y = 0; y < count; ++y) {
            int x = 0;
            do { if (x * y == wanted) return x; } while (++x < count);
        }
        return -1;
    }
    vec4 mainPixel(ivec2 p) {
        vec4 c = src(p + clamp(p % 3, -1, abs(count)));
        int k = min(max(int(round(c.r * 7.0)), 0), 7);
        float bins[8] = float[](0, 1, 2, 3, 4, 5, 6, 7);
        bins[k] += weights[k] + steps[k % 2].y;
        while (k > 3) k -= primes[k / 2];
        switch (k) { case 0: c.g = trunc(c.b);  case 1: c.b = tanh(c.g); break; default: c.a = asinh(c.r); }
        int exponent;
        c.r = fma(frexp(c.g, exponent), ldexp(c.b, exponent), roundEven(c.a));
        if (isnan(c.r) || isinf(c.g) != flag) return inverse(twists[0]) * twists[4] * c;
        return transpose(twists[1]) * twists[2] * twists[3] * c * bins[search(k)];
    })";

/// Returns the log of a shader that is not valid within ES 2's least limits.
std::string faults_in(const std::string& source) {
    glslang::InitializeProcess();
    const bool is_es2 = source.starts_with("#version 100");
    TBuiltInResource resources = *GetDefaultResources();
    if (is_es2) {
        resources.limits = {};
        resources.maxDrawBuffers = 1;
    }
    const bool computes = source.find("local_size_x") != std::string::npos;
    glslang::TShader shader(computes ? EShLangCompute : EShLangFragment);
    const char* text = source.c_str();
    shader.setStrings(&text, 1);
    return shader.parse(&resources, 100, false, EShMsgDefault) ? "" : shader.getInfoLog();
}

std::vector<std::string> shaders_in(const std::string& code) {
    std::vector<std::string> shaders;
    for (std::size_t at = code.find("#version"); at != std::string::npos;) {
        const std::size_t next = code.find("#version", at + 1);
        shaders.push_back(code.substr(at, next - at));
        at = next;
    }
    return shaders;
}

TEST(GeneratedGlsl, TheCheckRefusesWhatEs2NeedNotHave) {
    const std::string start =
        "#version 100\nprecision highp float;\nuniform int n;\nvoid main() { ";
    EXPECT_EQ(faults_in(start + "}"), "");
    EXPECT_NE(faults_in(start + "while (n > 0) {} }"), "");
    EXPECT_NE(faults_in(start + "for (int i = 0; i < n; ++i) {} }"), "");
    EXPECT_NE(faults_in(start + "float a[2]; a[n] = 1.0; }"), "");
}

TEST(GeneratedGlsl, IsValidInEveryDialect) {
    const std::array<float, 4> pixel{};
    const Filter awkward = Filter::from_source(awkward_filter);
    for (const char* target : {"gl-compute", "gles-compute", "gl-fragment", "gl2-fragment",
                               "gles3-fragment", "gles2-fragment"}) {
        for (const PixelFormat& format : {rgb8, rgba16, PixelFormat{SampleType::f16, 2}}) {
            const Image image = Image({pixel.data(), 1, 1, format}).apply("unsharp").apply(awkward);
            const std::vector<std::string> shaders = shaders_in(generated_code(image, target));
            EXPECT_FALSE(shaders.empty());
            for (const std::string& shader : shaders) {
                ASSERT_EQ(faults_in(shader), "") << target;
            }
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
