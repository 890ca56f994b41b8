// Damaged files, large blank files that are valid, and failed writes, in the photographic formats.

#include "photo_support.hpp"

namespace cli_test {
namespace {

using namespace std::string_literals;

using PhotoDamage = PhotoTest;

TEST_F(PhotoDamage, AHeaderThatLiesIsRefused) {
    const std::string huge = little_endian(16'000, 2) + little_endian(16'000, 2);
    const std::string one = little_endian(1, 2) + little_endian(1, 2);
    const auto gif = [&](const std::string& frame_size) {
        return "GIF89a" + huge + "\x80\0\0\0\0\0\xFF\xFF\xFF,\0\0\0\0"s + frame_size +
               "\0\2\2D\1\0;"s;
    };
    write_file("frame.gif", gif(huge));
    write_file("screen.gif", gif(one));

    noise(64, 64, 3).write_to_file("in.png");
    for (const std::string name : {"a.png", "a.jpg", "a.avif", "a.heic"}) {
        write("in.png", name);
    }
    write("in.png", "a.webp", {"--lossless"});
    const std::string edge = big_endian(9'000'000);
    overwrite("a.png", "PNG", 7, png_chunk("IHDR", edge + edge + "\x08\2\0\0\0"s));
    overwrite("a.jpg", "\xFF\xC0", 5, big_endian(65'000, 2) + big_endian(65'000, 2));
    overwrite("a.avif", "ispe", 8, big_endian(16'000) + big_endian(16'000));
    overwrite("a.heic", "ispe", 8, big_endian(16'000) + big_endian(16'000));
    overwrite("a.webp", "VP8L", 9, little_endian(15'999 + (15'999 << 14)));
    // A JPEG XL header for 8000x8000 with default settings, and no frame.
    write_file("a.jxl", "\xFF\x0A"s + little_endian(2 << 1 | 7999 << 3 | 1 << 21 | 3 << 24));

    for (const std::string name : {"frame.gif", "screen.gif", "a.png", "a.jpg", "a.jxl"}) {
        expect_refused(name, "pixel data is missing");
    }
    // These cannot be refused by their length: a flat image of that size would have no more bytes.
    for (const std::string name : {"a.webp", "a.avif", "a.heic"}) {
        expect_refused(name, "damaged");
    }
}

TEST_F(PhotoDamage, OnlyWhatADecoderMustHoldCountsAgainstTheBudget) {
    // The smallest budget is 256 MiB. These files declare 16000x16000, and have enough bytes for
    // it.
    const Words limit{"--memory-limit", "256M"};
    noise(500, 500, 3).write_to_file("in.png");
    const std::string size = big_endian(16'000, 2) + big_endian(16'000, 2);
    write("in.png", "plain.jpg", {"--quality", "100"});
    write("in.png", "progressive.jpg", {"--quality", "100", "--progressive"});
    write("in.png", "a.webp", {"--lossless", "--metadata", "none"});
    overwrite("plain.jpg", "\xFF\xC0", 5, size);
    overwrite("progressive.jpg", "\xFF\xC2", 5, size);
    overwrite("a.webp", "VP8L", 9, little_endian(15'999 + (15'999 << 14)));
    overwrite("in.png", "PNG", 7,
              png_chunk("IHDR", big_endian(16'000) + big_endian(16'000) + "\x08\2\0\0\1"s));

    for (const std::string name : {"progressive.jpg", "a.webp", "in.png"}) {
        expect_refused(name, "the budget is 256 MiB", limit);
    }
    expect_refused("plain.jpg", "premature end", limit);
}

TEST_F(PhotoDamage, ATruncatedFileIsRefused) {
    noise(64, 64, 3).write_to_file("in.png");
    for (const std::string name :
         {"a.png", "a.jpg", "a.webp", "a.gif", "a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name);
        fs::resize_file(name, fs::file_size(name) - 30);
        expect_refused(name, "truncated");
    }
}

TEST_F(PhotoDamage, AFailedWriteIsAnError) {
    noise(64, 64, 3).write_to_file("in.png");
    for (const std::string name :
         {"a.png", "a.jpg", "a.webp", "a.gif", "a.avif", "a.heic", "a.jxl"}) {
        write("in.png", name);
        const std::string whole = read_file(name);
        const Outcome outcome = execute({"prlimit", "--fsize=" + std::to_string(whole.size() - 1),
                                         POLYGLAZE_PROGRAM, "run", "in.png", name});
        EXPECT_THAT(outcome.err, HasSubstr("cannot write '" + name + "': File too large"));
        EXPECT_TRUE(read_file(name) == whole) << name;
    }
}

TEST_F(PhotoDamage, ALargeBlankImageMayHaveFewBytes) {
    // A lossless WebP of one color spends no bits on its pixels, so it is valid at any size.
    one_color({255, 255, 255}).write_to_file("in.png");
    write("in.png", "a.webp", {"--lossless", "--metadata", "none"});
    overwrite("a.webp", "VP8L", 9, little_endian(4199 + (4199 << 14)));
    ASSERT_LT(fs::file_size("a.webp"), 100);
    const Words corner{"crop", "x=4199", "y=4199"};
    EXPECT_EQ(samples_of(run("a.webp", "out.png", corner)), (Samples{255, 255, 255}));

    // One pixel on a transparent canvas, as optimizers leave it.
    write_file("a.gif", "GIF89a" + little_endian(4200, 2) + little_endian(4200, 2) +
                            "\x80\0\0\0\0\0\xFF\xFF\xFF,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"s);
    EXPECT_EQ(samples_of(run("a.gif", "out.png", corner)), (Samples{0, 0, 0, 0}));
}

}  // namespace
}  // namespace cli_test
