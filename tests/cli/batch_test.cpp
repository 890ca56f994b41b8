// The command `batch`.

#include <csignal>

#include "support.hpp"

namespace cli_test {
namespace {

using testing::ElementsAre;

class Batch : public CommandLine {
protected:
    void SetUp() override {
        CommandLine::SetUp();
        noise(40, 30, 3).write_to_file("a.png");
        noise(9, 7, 3).write_to_file("b.tif");
    }

    Outcome batch(const Words& arguments, const Words& environment = {}) const {
        return polyglaze(joined({"batch", "--out-dir", "out"}, arguments), environment);
    }

    void expect_usage_error(const std::string& message, const Words& arguments) const {
        const std::set<std::string> files = folder_listing();
        const Outcome outcome = polyglaze(joined({"batch"}, arguments));
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_THAT(outcome.err, HasSubstr(message));
        EXPECT_EQ(folder_listing(), files);
    }
};

TEST_F(Batch, GivesWhatRunGivesAndCompilesOnce) {
    use_default_device();
    Words files{"a.png", "b.tif"};
    fs::create_directory("more");
    for (int size = 1; size <= 6; ++size) {
        files.push_back("more/" + std::to_string(size) + ".png");
        noise(size, 20, 3).write_to_file(files.back().c_str());
    }
    const Outcome outcome = batch(joined(files, {"--", "exposure", "--explain", "stops=-1"}),
                                  {"POLYGLAZE_CACHE_DIR=" + fs::absolute("cache").string()});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("file: more/6.png\ndevice: "));
    EXPECT_THAT(outcome.err, testing::EndsWith("\nprograms compiled: 1\n"));
    EXPECT_EQ(std::distance(fs::directory_iterator("out"), {}), 8);
    for (const fs::path name : {"b.tif", "more/5.png"}) {
        EXPECT_TRUE(same_image(read_image("out" / name.filename()),
                               run(name, "one.png", {"exposure", "stops=-1"})));
    }
}

TEST_F(Batch, ContinuesAfterBadFiles) {
    noise(200, 200, 3).write_to_file("cut.jpg");
    fs::resize_file("cut.jpg", fs::file_size("cut.jpg") / 2);
    fs::copy_file("a.png", "odd.extension");
    fs::create_directory("out");
    write_file("out/cut.jpg", "precious");

    const Outcome outcome = batch({"cut.jpg", "a.png", "missing.png", "odd.extension", "b.tif"});
    EXPECT_EQ(outcome.status, 1);
    for (const char* part : {"'cut.jpg': it is truncated", "'missing.png': No such file",
                             "polyglaze: odd.extension: ", "3 of 5 files failed"}) {
        EXPECT_THAT(outcome.err, HasSubstr(part));
    }
    EXPECT_TRUE(same_image(read_image("out/b.tif"), read_image("b.tif")));
    EXPECT_EQ(read_file("out/cut.jpg"), "precious");
    fs::current_path("out");
    EXPECT_THAT(folder_listing(), ElementsAre("a.png", "b.tif", "cut.jpg"));
}

TEST_F(Batch, AFolderStandsForItsImages) {
    fs::create_directories("roll/inner.png");
    expect_usage_error("holds no images", {"--out-dir", "out", "roll"});
    for (const char* name :
         {"roll/1.png", "roll/2.PNG", "roll/.hidden.png", "roll/inner.png/3.png"}) {
        fs::copy_file("a.png", name);
    }
    write_file("roll/notes.txt", "Dear diary");
    expect_usage_error("would replace the input", {"--out-dir", "roll", "roll"});

    const Outcome outcome = batch({"roll/", "b.tif"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    fs::current_path("out");
    EXPECT_THAT(folder_listing(), ElementsAre("1.png", "2.PNG", "b.tif"));
}

TEST_F(Batch, KeepsEveryFrameOrNamesTheOptionThatChoosesOne) {
    const std::string animation = case_file("three-frames.gif");
    ASSERT_EQ(batch({animation}).status, 0);
    EXPECT_EQ(read_image("out/three-frames.gif").get_int(VIPS_META_N_PAGES), 3);

    EXPECT_THAT(batch({"--format=ppm", animation}).err, HasSubstr("--page"));
    ASSERT_EQ(batch({"--format=ppm", "--page=1", animation}).status, 0);
    EXPECT_EQ(read_image("out/three-frames.ppm").getpoint(0, 0), (Samples{0, 255, 0}));
}

TEST_F(Batch, AnArgumentThatDoesNotSuitAFileFailsItAlone) {
    const Outcome outcome = batch({"b.tif", "a.png", "--", "crop", "x=20", "width=10", "height=5"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("polyglaze: b.tif: crop"));
    EXPECT_TRUE(same_image(read_image("out/a.png"), read_image("a.png").crop(20, 0, 10, 5)));
}

TEST_F(Batch, RefusesUsageErrorsBeforeAnyFile) {
    const Words start{"--out-dir", "out", "a.png"};
    expect_usage_error("did you mean 'blur'", joined(start, {"--", "blurr"}));
    expect_usage_error("'sigma'", joined(start, {"--", "crop", "x=5000", "blur", "sigma=-1"}));
    expect_usage_error("after --", joined(start, {"blur", "sigma=2"}));
    expect_usage_error("--format takes", joined(start, {"--format", "doc"}));
    expect_usage_error("JPEG cannot hold", joined(start, {"--format", "jpg", "--depth", "16"}));
    expect_usage_error("--out-dir", {"a.png"});
}

TEST_F(Batch, NeverReplacesAnInputOrAnotherOutput) {
    fs::create_directory_symlink(".", "here");
    expect_usage_error("'a.png' and 'a.tif' would both",
                       {"--out-dir", "out", "--format", "png", "a.png", "a.tif"});
    for (const char* folder : {".", "here", "new/.."}) {
        expect_usage_error("would replace the input 'a.png'", {"--out-dir", folder, "a.png"});
    }
    write_file("multiply.glsl", multiply_source);
    expect_usage_error("would replace the input 'a.png'",
                       {"--out-dir", ".", "other/a.png", "--", "multiply.glsl", "mask=a.png"});
}

TEST_F(Batch, ChoosesFormatDepthAndQuality) {
    ASSERT_EQ(batch({"--format", ".tif", "--depth", "16", "a.png"}).status, 0);
    EXPECT_TRUE(
        same_image(read_image("out/a.tif"), (read_image("a.png") * 257).cast(VIPS_FORMAT_USHORT)));

    ASSERT_EQ(batch({"--format", "jpg", "--quality", "20", "a.png"}).status, 0);
    read_image("a.png").write_to_file("expected.jpg[Q=20]");
    EXPECT_TRUE(same_image(read_image("out/a.jpg"), read_image("expected.jpg")));
}

TEST_F(Batch, GivesEveryFileTheFurtherInputs) {
    write_file("multiply.glsl", multiply_source);
    make_image(1, 1, VIPS_FORMAT_UCHAR, {51}).write_to_file("mask.png");
    ASSERT_EQ(batch({"--raw", "a.png", "b.tif", "--", "multiply.glsl", "mask=mask.png"}).status, 0);
    for (const std::string name : {"a.png", "b.tif"}) {
        const VImage expected = (read_image(name) * 0.2 + 0.5).cast(VIPS_FORMAT_UCHAR);
        EXPECT_TRUE(same_image(read_image("out/" + name), expected));
    }
}

TEST_F(Batch, AFileThatNeedsMoreThanItsShareOfMemoryIsDoneAloneAtTheEnd) {
    // The file's rows take 38 MB of a budget of 256 MiB. It is a sparse file, so it takes no disk
    // space.
    write_file("0.pgm", "P5\n300000 128\n255\n");
    fs::resize_file("0.pgm", fs::file_size("0.pgm") + 300'000ULL * 128);
    for (int copy = 1; copy <= 5; ++copy) {
        fs::copy_file("a.png", std::to_string(copy) + ".png");
    }
    const Outcome outcome = batch(
        {"--jobs=8", "--memory-limit=256M", "--explain", ".", "--", "crop", "width=2", "height=2"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err.substr(outcome.err.rfind("file: ")), HasSubstr("0.pgm"));
    EXPECT_EQ(read_image("out/0.pgm").width(), 2);
}

TEST_F(Batch, ASignalLeavesNoPartialFile) {
    // The AVIF encoders are slow enough for the signal to arrive while all three are at work.
    const Words files{"1.v", "2.v", "3.v"};
    noise(100, 100, 3).replicate(30, 30).write_to_file("1.v");
    fs::create_hard_link("1.v", "2.v");
    fs::create_hard_link("1.v", "3.v");
    fs::create_directory("out");
    const pid_t process =
        start(joined({POLYGLAZE_PROGRAM, "batch", "--out-dir", "out", "--format=avif"}, files));
    EXPECT_TRUE(eventually([] { return std::distance(fs::directory_iterator("out"), {}) == 3; }));

    kill(process, SIGTERM);
    EXPECT_EQ(finish(process).status, 128 + SIGTERM);
    EXPECT_TRUE(fs::is_empty("out"));
}

}  // namespace
}  // namespace cli_test
