// Files that are never whole in memory, and several devices.

#include "support.hpp"

namespace cli_test {
namespace {

using LargeFiles = CommandLine;

/// Every pixel tells where it is.
VImage chart(int width, int height) {
    const VImage position = VImage::xyz(width, height);
    const VImage coarse = (position[0] >> 8) + (position[1] >> 8) * 16;
    return (position.bandjoin(coarse) & 255)
        .cast(VIPS_FORMAT_UCHAR)
        .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
}

double largest_difference(const char* path, const VImage& expected) {
    return (VImage::new_from_file(path) - expected).abs().max();
}

TEST_F(LargeFiles, MemoryDoesNotGrowWithTheHeight) {
    constexpr std::int64_t mebibyte = 1 << 20;
    std::vector<std::int64_t> peaks;
    // The first run also builds the program.
    for (const int height : {10, 4000, 20'000}) {
        chart(4000, height).write_to_file("in.tif");
        const Outcome outcome =
            execute({"env", "ASAN_OPTIONS=quarantine_size_mb=1:intercept_tls_get_addr=0", "time",
                     "--format=%M", POLYGLAZE_PROGRAM, "run", "in.tif", "out.tif"});
        ASSERT_EQ(outcome.status, 0) << outcome;
        peaks.push_back(std::stoll(outcome.err) * 1024);
    }
    EXPECT_EQ(largest_difference("out.tif", chart(4000, 20'000)), 0);
    EXPECT_LT(peaks[2], peaks[1] + 80 * mebibyte) << "the image grew by 183 MiB";
}

TEST_F(LargeFiles, ALargeImageIsTurnedUprightOnTheDisk) {
    for (const int orientation : {3, 6}) {
        VImage stored = chart(4000, 8500);
        stored.set(VIPS_META_ORIENTATION, orientation);
        stored.write_to_file("in.tif");
        ASSERT_EQ(polyglaze({"run", "in.tif", "out.tif"}).status, 0);
        EXPECT_EQ(largest_difference("out.tif", stored.autorot()), 0) << orientation;
    }
    const Outcome outcome = polyglaze({"run", "in.tif", "other.tif"}, {"TMPDIR=absent"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("temporary file in 'absent'"));
    EXPECT_EQ(folder_listing(), (std::set<std::string>{"in.tif", "out.tif"}));
}

TEST_F(LargeFiles, AFilterThatReadsAnywhereSpillsUnderAMemoryLimit) {
    write_file("turn.glsl", "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(p.yx); }");
    const VImage source = chart(1000, 1000);
    source.write_to_file("in.png");
    const Outcome outcome =
        polyglaze({"run", "in.png", "out.tif", "turn.glsl", "--memory-limit", "1M", "--explain"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("spilled to disk"));
    EXPECT_EQ(largest_difference("out.tif", source.rot90().fliphor()), 0);
}

TEST_F(LargeFiles, NamedDevicesShareTheTiles) {
    const VImage source = chart(300, 400);
    source.write_to_file("in.png");
    const Outcome outcome = polyglaze({"run", "in.png", "out.tif", "--device", "opencl,gl-compute",
                                       "--policy", "in-turn", "--explain"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("device: opencl:0"));
    EXPECT_THAT(outcome.err, HasSubstr("device: gl-compute:0"));
    EXPECT_EQ(largest_difference("out.tif", source), 0);
    EXPECT_EQ(polyglaze({"run", "in.png", "out.tif", "--policy", "fair"}).status, 2);
}

}  // namespace
}  // namespace cli_test
