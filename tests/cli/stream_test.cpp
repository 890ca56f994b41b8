// The command `stream`.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "support.hpp"

namespace cli_test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

std::string as_bytes(const Samples& samples) {
    std::string bytes;
    for (const double sample : samples) {
        bytes.push_back(static_cast<char>(std::lround(sample)));
    }
    return bytes;
}

Samples as_samples(const std::string& bytes) {
    Samples samples;
    for (const char byte : bytes) {
        samples.push_back(static_cast<unsigned char>(byte));
    }
    return samples;
}

std::string noise_bytes(int count) {
    return as_bytes(samples_of(noise(count, 1, 1)));
}

Samples repeated(const Samples& samples, int times) {
    Samples all;
    for (int i = 0; i < times; ++i) {
        all.insert(all.end(), samples.begin(), samples.end());
    }
    return all;
}

class Stream : public CommandLine {
protected:
    pid_t start_stream(const std::string& redirections, const Words& arguments) const {
        const std::string script = R"(exec "$0" stream "$@" )" + redirections;
        return start(joined({"sh", "-c", script, POLYGLAZE_PROGRAM}, arguments));
    }

    Outcome stream(const std::string& input, const Words& arguments) const {
        write_file("frames", input);
        return finish(start_stream("< frames", arguments));
    }

    /// Expects silent success.
    Samples streamed(const Samples& input, const Words& arguments) const {
        const Outcome outcome = stream(as_bytes(input), arguments);
        EXPECT_TRUE(outcome.status == 0 && outcome.err.empty()) << outcome.err;
        return as_samples(outcome.out);
    }
};

TEST_F(Stream, CopiesFramesOfEveryFormatExactly) {
    const std::vector<std::pair<std::string, int>> frame_bytes{
        {"gray", 15},      {"gray16le", 30},  {"ya8", 30},  {"ya16le", 60},  {"rgb24", 45},
        {"bgr24", 45},     {"rgba", 60},      {"bgra", 60}, {"rgb48le", 90}, {"bgr48le", 90},
        {"rgba64le", 120}, {"bgra64le", 120}, {"nv12", 27}, {"yuv420p", 27}, {"i420", 27}};
    for (const auto& [format, bytes] : frame_bytes) {
        const std::string frames = noise_bytes(2 * bytes);
        const Outcome outcome = stream(frames, {"--size", "5x3", "--format", format, "--explain"});
        EXPECT_TRUE(outcome.status == 0 && outcome.out == frames) << format;
        EXPECT_THAT(outcome.err, HasSubstr("frames: 2,"));
    }
}

TEST_F(Stream, FiltersFramesInOrderAndThenRefusesATruncatedOne) {
    use_default_device();
    // A hundred frames, one below the other.
    const VImage frames = noise(8, 400, 3);
    frames.write_to_file("frames.png");
    const Outcome outcome = stream(as_bytes(samples_of(frames)) + "extra",
                                   {"--size=8x4", "--format=rgb24", "exposure", "stops=-1"});
    EXPECT_EQ(as_samples(outcome.out),
              samples_of(run("frames.png", "out.png", {"exposure", "stops=-1"})));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("truncated: frame 101 has 5 of its 96 bytes"));
}

TEST_F(Stream, ChecksTheReachInEveryFrame) {
    write_file("far.glsl", R"(#pragma input(src, 0)
        vec4 mainPixel(ivec2 p) { return src(p + ivec2(src(p).r > 0.5, 0)); })");
    const Outcome outcome = stream(
        "aaaaa\xff"
        "aa",
        {"--size=4x1", "--format=gray", "--check", "far.glsl"});
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err,
                HasSubstr("pixel (1, 0), the filter reads 'src' at the offset (1, 0)"));
}

TEST_F(Stream, ConvertsAmongPackedFormats) {
    EXPECT_EQ(streamed({1, 2, 3}, {"--size=1x1", "--format=bgr24", "--out-format=rgba64le"}),
              (Samples{3, 3, 2, 2, 1, 1, 255, 255}));
}

TEST_F(Stream, CompositesFramesOverWhiteForAFormatWithoutAlpha) {
    EXPECT_EQ(streamed({0, 0, 255, 0, 9, 8, 7, 255},
                       {"--size=2x1", "--format=rgba", "--out-format=rgb24"}),
              (Samples{255, 255, 255, 9, 8, 7}));
    EXPECT_EQ(streamed({0, 0, 255, 0}, {"--size=1x1", "--format=rgba", "--out-format=yuv420p"}),
              (Samples{235, 128, 128}));
}

TEST_F(Stream, AnUntaggedFurtherInputToPlainDataIsPlainData) {
    write_file("multiply.glsl", multiply_source);
    make_image(1, 1, VIPS_FORMAT_UCHAR, {51}).write_to_file("mask.png");
    EXPECT_EQ(
        streamed({0, 5}, {"--size=1x1", "--format=gray16le", "multiply.glsl", "mask=mask.png"}),
        (Samples{0, 1}));
}

TEST_F(Stream, DecodesAndEncodesLumaAndChroma) {
    const Samples orange = repeated({200, 100, 40}, 9);
    const auto planes = [](double luma, const Samples& chroma) {
        Samples frame(9, luma);
        frame.insert(frame.end(), chroma.begin(), chroma.end());
        return frame;
    };
    const Samples limited_601 = planes(122, {87, 87, 87, 87, 176, 176, 176, 176});
    const Samples full_709 = planes(117, repeated({87, 181}, 4));
    const Words hd{"--size=3x3", "--matrix=bt709", "--full-range"};

    EXPECT_EQ(streamed(orange, {"--size=3x3", "--format=rgb24", "--out-format=yuv420p"}),
              limited_601);
    EXPECT_EQ(streamed(orange, joined(hd, {"--format=rgb24", "--out-format=nv12"})), full_709);
    EXPECT_THAT(streamed(limited_601, {"--size=3x3", "--format=yuv420p", "--out-format=rgb24"}),
                Pointwise(DoubleNear(1), orange));
    EXPECT_THAT(streamed(full_709, joined(hd, {"--format=nv12", "--out-format=rgb24"})),
                Pointwise(DoubleNear(1), orange));
}

TEST_F(Stream, RepacksChromaWithoutLoss) {
    EXPECT_EQ(
        streamed({0, 9, 255, 1, 2, 3, 4}, {"--size=3x1", "--format=nv12", "--out-format=i420"}),
        (Samples{0, 9, 255, 1, 3, 2, 4}));
}

TEST_F(Stream, ReportsASizeThatStepsChange) {
    const Outcome outcome =
        stream("abcdefABCDEF", {"--size=2x1", "--format=rgb24", "crop", "x=1", "width=1"});
    EXPECT_EQ(outcome.out, "defDEF");
    EXPECT_EQ(outcome.err, "polyglaze: the output's size is 1x1\n");
}

TEST_F(Stream, GivesEveryFrameTheFurtherInputs) {
    write_file("multiply.glsl", multiply_source);
    make_image(1, 1, VIPS_FORMAT_UCHAR, {51}).write_to_file("mask.png");
    EXPECT_EQ(streamed(repeated({200, 100, 40}, 9),
                       {"--size=1x1", "--format=rgb24", "--raw", "multiply.glsl", "mask=mask.png"}),
              repeated({40, 20, 8}, 9));
}

TEST_F(Stream, TakesEmptyInputAndReportsAFullOutput) {
    const Words arguments{"--size=1x1", "--format=rgb24", "exposure"};
    EXPECT_EQ(streamed({}, arguments), Samples{});
    const Outcome outcome = finish(start_stream("< /dev/zero > /dev/full", arguments));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("No space left"));
}

TEST_F(Stream, WritesAFrameAtOnceAndEndsWhenTheOutputIsClosed) {
    use_default_device();
    ASSERT_TRUE(mkfifo("in", 0600) == 0 && mkfifo("out", 0600) == 0);
    const pid_t process = start_stream("< in > out", {"--size=1x1", "--format=rgb24", "exposure"});
    const int input = open("in", O_WRONLY);
    const int output = open("out", O_RDONLY);
    std::string frame = "???";
    EXPECT_EQ(write(input, "abc", 3), 3);
    EXPECT_EQ(read(output, frame.data(), 3), 3);
    EXPECT_EQ(frame, "abc");

    close(output);
    const Outcome outcome = finish(process);
    close(input);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
}

TEST_F(Stream, TilesAFrameThatDoesNotFitOnTheDevice) {
    const std::string frame(320 * 240 * 3 / 2, '\x60');
    const Outcome whole = stream(frame, {"--size=320x240", "--format=yuv420p", "invert"});
    const Outcome tiled =
        stream(frame, {"--size=320x240", "--format=yuv420p", "--memory-limit=1M", "invert"});
    EXPECT_EQ(tiled.status, 0) << tiled.err;
    EXPECT_TRUE(tiled.out.size() == frame.size() && tiled.out == whole.out);
}

TEST_F(Stream, RefusesUsageErrorsBeforeAnyFrame) {
    const std::vector<std::pair<Words, std::string>> calls{
        {{"--format=gray"}, "--size"},
        {{"--size=0x4", "--format=gray"}, "--size takes"},
        {{"--size=640", "--format=gray"}, "--size takes"},
        {{"--size=60000x60000", "--format=gray"}, "1 GiB"},
        {{"--size=9999999999x9999999999", "--format=gray"}, "65536"},
        {{"--size=4x4", "--format=yuv444p"}, "rgb24"},
        {{"--size=4x4", "--format=nv12", "--matrix=bt2020"}, "bt709"},
        {{"--size=4x4", "--format=gray", "blur", "sigma=-1"}, "sigma"},
        {{"--size=4x4", "--format=gray", "composite", "overlay=" + case_file("three-frames.gif")},
         "--page"},
    };
    for (const auto& [arguments, message] : calls) {
        const Outcome outcome = stream("", arguments);
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_THAT(outcome.err, HasSubstr(message));
    }
    const Outcome outcome =
        finish(start_stream("< /dev/null > /dev/ptmx", {"--size=4x4", "--format=gray"}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("terminal"));
}

}  // namespace
}  // namespace cli_test
