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

std::string trace_of(const ScratchFolder& folder, const std::function<void()>& work) {
    start_trace();
    work();
    finish_trace(folder.path() / "trace.json");
    std::ostringstream text;
    text << std::ifstream(folder.path() / "trace.json").rdbuf();
    return text.str();
}

/// Two filters that no cache has. The folder's unique name makes their sources and their code new.
std::vector<Filter> new_filters(const ScratchFolder& folder, const std::string& name) {
    const std::size_t digits = std::filesystem::hash_value(folder.path()) % 1'000'000;
    const std::string header =
        "// " + folder.path().string() + "\nconst float k = 1." + std::to_string(digits) + ";";
    const std::string color_filter = "vec4 mainColor(vec4 c) { return c * k; }";
    const std::string mapped_filter = R"(
        uniform mat3 matrix = mat3(1);
        #pragma input(src, 1)
        #pragma map(src, matrix)
        vec4 mainPixel(ivec2 p) { return src(p) + k * src(p + 1); })";
    return {Filter::from_source(header + color_filter, name),
            Filter::from_source(header + mapped_filter, name)};
}

class KnownFilters : public DeviceTest {
protected:
    /// With two orders of the filters, and with different formats, conversions and maps.
    void render_new_pipelines(const std::vector<Filter>& filters) {
        const Bitmap bytes = Bitmap::noise({9, 7}, {SampleType::u8, 3});
        render(bytes.image().apply(filters[0]).apply(filters[1]), {SampleType::u16, 1});
        EXPECT_GT(report().programs_compiled, 0);

        const Bitmap halves = Bitmap::noise({9, 7}, {SampleType::f16, 4});
        const std::vector<double> perspective{1, 0.1, 0.001, 0, 1, 0, 0, 0, 1};
        const Image mapped = halves.image().apply(filters[1], {{"matrix", perspective}});
        render(mapped.apply(filters[0]),
               {SampleType::u16, 3, ChannelOrder::bgr, Encoding{Curve::pq}});
        EXPECT_GT(report().programs_compiled, 0);
    }
};
POLYGLAZE_DEVICE_SUITE(KnownFilters);

TEST_P(KnownFilters, ANewPipelineStartsNeitherGlslangNorSpirvTools) {
    const ScratchFolder folder;
    std::vector<Filter> filters;
    const std::string compiling = trace_of(folder, [&] { filters = new_filters(folder, "a"); });
    EXPECT_THAT(compiling, HasSubstr("glslang"));
    EXPECT_THAT(compiling, HasSubstr("SPIRV-Tools"));

    const std::string rendering = trace_of(folder, [&] { render_new_pipelines(filters); });
    EXPECT_THAT(rendering, Not(HasSubstr("glslang")));
    EXPECT_THAT(rendering, Not(HasSubstr("SPIRV-Tools")));
}

TEST_P(KnownFilters, NorDoesOneOfFiltersFromTheDiskCache) {
    const ScratchFolder folder;
    new_filters(folder, "a");
    if (cache_info().entries == 0) {
        GTEST_SKIP() << "there is no cache on the disk";
    }
    // Memory keeps a filter under its name, and the disk under its source alone.
    const std::string trace =
        trace_of(folder, [&] { render_new_pipelines(new_filters(folder, "b")); });
    EXPECT_THAT(trace, Not(HasSubstr("glslang")));
    EXPECT_THAT(trace, Not(HasSubstr("SPIRV-Tools")));
}

}  // namespace
}  // namespace polyglaze::test
