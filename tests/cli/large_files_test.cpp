// Files that are never whole in memory, and several devices.

#include "support.hpp"

namespace cli_test {
namespace {

using LargeFiles = CommandLine;

/// An image in which each pixel's value encodes its position.
VImage chart(int width, int height) {
    // Build it by repeating small parts, which is much faster than arithmetic on every pixel.
    const int across = (width + 255) / 256;
    const int down = (height + 255) / 256;
    const VImage fine = VImage::xyz(256, 256).cast(VIPS_FORMAT_UCHAR).copy_memory();
    const VImage block = VImage::xyz(across, down);
    const VImage coarse = ((block[0] + block[1] * 16) & 255).cast(VIPS_FORMAT_UCHAR);
    return fine.replicate(across, down)
        .bandjoin(coarse.zoom(256, 256))
        .crop(0, 0, width, height)
        .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
}

bool holds(const char* path, const VImage& expected) {
    return (VImage::new_from_file(path) ^ expected).max() == 0;
}

TEST_F(LargeFiles, MemoryDoesNotGrowWithTheHeight) {
    use_default_device();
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
    EXPECT_TRUE(holds("out.tif", chart(4000, 20'000)));
    EXPECT_LT(peaks[2], peaks[1] + 80 * mebibyte) << "the image grew by 183 MiB";
}

TEST_F(LargeFiles, ALargeImageIsTurnedUprightOnTheDisk) {
    use_default_device();
    for (const int orientation : {3, 6}) {
        VImage stored = chart(4000, 8500);
        stored.set(VIPS_META_ORIENTATION, orientation);
        stored.write_to_file("in.tif");
        ASSERT_EQ(polyglaze({"run", "in.tif", "out.tif"}).status, 0);
        EXPECT_TRUE(holds("out.tif", stored.autorot())) << orientation;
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
    EXPECT_TRUE(holds("out.tif", source.rot90().fliphor()));
}

/// A black image that takes no room on the disk.
void write_sparse_ppm(const fs::path& path, std::uint64_t width, std::uint64_t height) {
    write_file(path, "P6 " + std::to_string(width) + " " + std::to_string(height) + " 255\n");
    fs::resize_file(path, fs::file_size(path) + 3 * width * height);
}

TEST_F(LargeFiles, AThumbnailTakesLittleMemory) {
    write_sparse_ppm("in.ppm", 16'000, 8000);
    const Outcome outcome = execute(
        {"env", "ASAN_OPTIONS=quarantine_size_mb=1:intercept_tls_get_addr=0", "time", "--format=%M",
         POLYGLAZE_PROGRAM, "run", "in.ppm", "out.tif", "resize", "width=64"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_LT(std::stoll(outcome.err), 300 << 10) << "the image has 366 MiB";
    EXPECT_TRUE(holds("out.tif", VImage::black(64, 32)));
}

// The sanitizer's own memory would exceed the limits.
#ifndef __SANITIZE_ADDRESS__
TEST_F(LargeFiles, TheDefaultBudgetFollowsTheProcesssLimits) {
    chart(6000, 4000).write_to_file("in.ppm");
    const VImage expected = run("in.ppm", "free.ppm", {"blur", "sigma=11"});
    for (const std::string device : {"native", "opencl"}) {
        // This reads anywhere, so without a limit two images would be whole, as floats.
        write_file("same.glsl", "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(p); }");
        const Outcome outcome =
            execute({"env", "MALLOC_ARENA_MAX=2", "POLYGLAZE_THREADS=2", "POCL_MAX_PTHREAD_COUNT=2",
                     "prlimit", device == "native" ? "--as=600000000" : "--as=1000000000",
                     POLYGLAZE_PROGRAM, "run", "in.ppm", "out.ppm", "blur", "sigma=11", "same.glsl",
                     "same.glsl", "--device", device});
        ASSERT_EQ(outcome.status, 0) << outcome;
        EXPECT_LE((read_image("out.ppm") - expected).abs().max(), 1) << device;
    }
}
#endif

TEST_F(LargeFiles, AJobThatCannotFitIsRefusedWithWhatItNeeds) {
    write_sparse_ppm("in.ppm", 6000, 4000);
    const Words job{"run", "in.ppm", "out.tif", "box", "radius=1000", "--memory-limit"};
    for (const char* limit : {"1M", "16M"}) {
        const Outcome outcome = polyglaze(joined(job, {limit}));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr("the render would fit in 32 MiB"));
        EXPECT_FALSE(fs::exists("out.tif"));
    }
    EXPECT_EQ(polyglaze(joined(job, {"32M"})).status, 0);
}

TEST_F(LargeFiles, NamedDevicesShareTheTiles) {
    const VImage source = chart(300, 400);
    source.write_to_file("in.png");
    const Outcome outcome = polyglaze({"run", "in.png", "out.tif", "--device", "opencl,gl-compute",
                                       "--policy", "in-turn", "--explain"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("device: opencl:0"));
    EXPECT_THAT(outcome.err, HasSubstr("device: gl-compute:0"));
    EXPECT_TRUE(holds("out.tif", source));
    EXPECT_EQ(polyglaze({"run", "in.png", "out.tif", "--policy", "fair"}).status, 2);
}

}  // namespace
}  // namespace cli_test
