// Checks the code that the manual shows. Its commands are run by tests/cli, and its Python by
// tests/python.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "polyglaze/polyglaze.hpp"

namespace {

namespace fs = std::filesystem;
namespace pg = polyglaze;

/// A file of the source tree, without its indentation.
std::string text_of(const fs::path& path) {
    std::ifstream file(POLYGLAZE_SOURCE_DIR / path);
    std::string text;
    for (std::string line; std::getline(file >> std::ws, line);) {
        text += line + '\n';
    }
    return text;
}

std::vector<std::string> blocks_in(const std::string& language) {
    std::string manual = text_of("README.md") + text_of("CONTRIBUTING.md");
    for (const auto& page : fs::directory_iterator(fs::path(POLYGLAZE_SOURCE_DIR) / "docs")) {
        manual += page.path().extension() == ".md" ? text_of(page.path()) : "";
    }
    const std::string fence = "```" + language + "\n";
    std::vector<std::string> blocks;
    for (std::size_t at = manual.find(fence); at != std::string::npos;
         at = manual.find(fence, at)) {
        at += fence.size();
        blocks.push_back(manual.substr(at, manual.find("```", at) - at));
    }
    EXPECT_FALSE(blocks.empty());
    return blocks;
}

TEST(Manual, ItsFiltersRunAndChangeAnImage) {
    const std::vector<float> ramp{0.1F, 0.2F, 0.3F, 0.6F, 0.7F, 0.8F};
    const pg::PixelFormat grey{pg::SampleType::f32, 1};
    for (const std::string& source : blocks_in("glsl")) {
        std::vector<float> result(ramp.size(), -1);
        pg::Image({ramp.data(), 6, 1, grey})
            .apply(pg::Filter::from_source(source))
            .render({result.data(), 6, 1, grey});
        EXPECT_NE(result, ramp) << source;
        EXPECT_GE(result.back(), 0) << source;
    }
}

void expect_quoted_from(const std::string& language, std::initializer_list<const char*> files) {
    std::string originals;
    for (const char* file : files) {
        originals += text_of(file);
    }
    for (const std::string& code : blocks_in(language)) {
        EXPECT_NE(originals.find(code), std::string::npos) << code;
    }
}

TEST(Manual, ItsCodeComesFromProgramsThatTheTestsRun) {
    expect_quoted_from(
        "cpp",
        {"examples/color.cpp", "examples/sharpen.cpp", "examples/slider.cpp", "examples/stream.cpp",
         "examples/video.cpp", "examples/kernels/reduction.cpp", "examples/kernels/n_body.cpp",
         "examples/opencl/split.cpp", "examples/halide/sharpen.cpp", "examples/viewer/main.cpp",
         "tests/embedding/cuda_test.cpp", "tests/embedding/gl_surfaces_test.cpp",
         "tests/embedding/opencl_test.cpp", "tests/embedding/vulkan_application.cpp",
         "tests/embedding/vulkan_device_test.cpp", "tests/embedding/vulkan_ordering_test.cpp",
         "tests/embedding/vulkan_surfaces_test.cpp", "tests/embedding/wrapped_memory_test.cpp",
         "tests/filters/color_test.cpp"});
    expect_quoted_from("c", {"examples/c/sharpen.c", "tests/c/vulkan_frame.c"});
    expect_quoted_from("cmake", {"tests/packages/application/CMakeLists.txt"});
}

// After `-i`, the option would ask ffmpeg for a conversion.
TEST(Manual, ItTellsFfmpegTheColorSpaceOfItsInput) {
    const std::string page = text_of("docs/command-line.md");
    const std::size_t option = page.find(" -colorspace ");
    ASSERT_NE(option, std::string::npos);
    EXPECT_LT(page.find(" -i ", option), page.find('\n', option));
}

TEST(Manual, ItsCommandsAreThoseOfTheCommandLinesPage) {
    const std::string page = text_of("docs/command-line.md");
    for (const std::string& block : blocks_in("sh")) {
        std::istringstream lines(block);
        for (std::string line; std::getline(lines, line);) {
            EXPECT_TRUE(line.starts_with("make ") || page.find(line) != std::string::npos) << line;
        }
    }
}

}  // namespace
