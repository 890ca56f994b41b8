// A filter is compiled once. Whatever pipeline it later becomes part of, building that starts
// neither glslang nor SPIRV-Tools. The trace has a span for each call into them.

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using KnownFilters = DeviceTest;
POLYGLAZE_DEVICE_SUITE(KnownFilters);

std::string trace_of(const ScratchFolder& folder, const std::function<void()>& work) {
    start_trace();
    work();
    finish_trace(folder.path() / "trace.json");
    std::ostringstream text;
    text << std::ifstream(folder.path() / "trace.json").rdbuf();
    return text.str();
}

TEST_P(KnownFilters, ANewPipelineStartsNeitherGlslangNorSpirvTools) {
    // The folder's unique name keeps the filters, and the constant their passes, out of any cache.
    const ScratchFolder folder;
    const std::string unique =
        std::to_string(std::filesystem::hash_value(folder.path()) % 1'000'000);
    const std::string header =
        "// " + folder.path().string() + "\nconst float k = 1." + unique + ";";
    std::vector<Filter> filters;
    const std::string compiling = trace_of(folder, [&] {
        filters.push_back(Filter::from_source(header + R"(
            vec4 mainColor(vec4 c) { return c * k; })"));
        filters.push_back(Filter::from_source(header + R"(
            uniform mat3 matrix = mat3(1);
            #pragma input(src, 1)
            #pragma map(src, matrix)
            vec4 mainPixel(ivec2 p) { return src(p) + k * src(p + 1); })"));
    });
    EXPECT_THAT(compiling, HasSubstr("\"glslang\""));
    EXPECT_THAT(compiling, HasSubstr("\"SPIRV-Tools\""));

    const Bitmap bytes = Bitmap::noise({9, 7}, {SampleType::u8, 3});
    const Bitmap halves = Bitmap::noise({9, 7}, {SampleType::f16, 4});
    const std::string rendering = trace_of(folder, [&] {
        render(bytes.image().apply(filters[0]).apply(filters[1]), {SampleType::u16, 1});
        EXPECT_GT(report().programs_compiled, 0);

        const std::vector<double> perspective{1, 0.1, 0.001, 0, 1, 0, 0, 0, 1};
        const Image mapped = halves.image().apply(filters[1], {{"matrix", perspective}});
        render(mapped.apply(filters[0]), {SampleType::u16, 3, ChannelOrder::bgr, {Curve::pq}});
        EXPECT_GT(report().programs_compiled, 0);
    });
    EXPECT_THAT(rendering, Not(HasSubstr("glslang")));
    EXPECT_THAT(rendering, Not(HasSubstr("SPIRV-Tools")));
}

}  // namespace
}  // namespace polyglaze::test
