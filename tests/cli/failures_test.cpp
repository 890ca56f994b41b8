// Every way for `run` to fail. Each must print one line, give the right status, and change no file.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "support.hpp"

namespace cli_test {
namespace {

constexpr int failure = 1;
constexpr int usage_error = 2;

class Failures : public CommandLine {
protected:
    void SetUp() override {
        CommandLine::SetUp();
        noise(200, 200, 3).write_to_file("in.png");
        write_file("out.png", "precious");
        write_file("multiply.glsl", multiply_source);
    }

    /// `arguments` follow `polyglaze run`. `launcher` is a command that starts it, such as
    /// `prlimit`.
    void expect_refusal(int status, const std::string& message, const Words& arguments,
                        const Words& launcher = {}) const {
        SCOPED_TRACE(testing::PrintToString(arguments));
        const Words command = joined(launcher, joined({POLYGLAZE_PROGRAM, "run"}, arguments));
        const std::set<std::string> files = folder_listing();

        const Outcome outcome = execute(command);
        EXPECT_EQ(outcome.status, status) << outcome;
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, testing::MatchesRegex("polyglaze: [^\n]+\n"));
        EXPECT_THAT(outcome.err, HasSubstr(message));
        EXPECT_TRUE(read_file("out.png") == "precious");
        EXPECT_EQ(folder_listing(), files);
    }

    /// A file whose header is whole, so that only decoding it fails.
    void write_truncated(const std::string& name) const {
        if (name.ends_with(".gif")) {
            // Not every build of libvips can write a GIF.
            run("in.png", name);
        } else {
            read_image("in.png").write_to_file(name.c_str());
        }
        fs::resize_file(name, fs::file_size(name) * 2 / 3);
    }
};

TEST_F(Failures, AnInputThatIsNotAnImage) {
    write_file("text.jpg", "Dear diary,\nthis is no photograph.\n");
    write_file("empty.png", "");
    fs::create_directory("folder.png");
    expect_refusal(failure, "'missing.png': No such file", {"missing.png", "out.png"});
    expect_refusal(failure, "'text.jpg': it is not an image", {"text.jpg", "out.png"});
    expect_refusal(failure, "'empty.png': it is not an image", {"empty.png", "out.png"});
    expect_refusal(failure, "'folder.png': it is a folder", {"folder.png", "out.png"});
    expect_refusal(failure, "'missing.png'",
                   {"in.png", "out.png", "multiply.glsl", "mask=missing.png"});
}

TEST_F(Failures, OnlyTheManualsFormatsReachADecoder) {
    const Words contents{
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"><rect width="4" height="4"/></svg>)",
        "%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 4 4]>>endobj\ntrailer<</Root 1 0 R>>\n",
        "/* XPM */\nstatic char *a[] = {\"1 1 1 1\", \"a c red\", \"a\"};\n"};
    for (const std::string& content : contents) {
        write_file("a.jpg", content);
        expect_refusal(failure, "'a.jpg': it is not an image", {"a.jpg", "out.png"});
        expect_refusal(failure, "'a.jpg': it is not an image",
                       {"in.png", "out.png", "multiply.glsl", "mask=a.jpg"});
    }
}

TEST_F(Failures, RowsThatAreTooLongForTheMemoryBudget) {
    // A sparse file, which takes no disk space.
    write_file("wide.pgm", "P5\n9000000 200\n255\n");
    fs::resize_file("wide.pgm", fs::file_size("wide.pgm") + 9'000'000ULL * 200);
    expect_refusal(failure, "--memory-limit", {"wide.pgm", "out.png", "--memory-limit=64M"});
}

TEST_F(Failures, ATruncatedInput) {
    for (const std::string name : {"cut.jpg", "cut.png", "cut.tif", "cut.webp", "cut.gif",
                                   "cut.ppm", "cut.bmp", "cut.jp2", "cut.v"}) {
        write_truncated(name);
        expect_refusal(failure, "cannot read '" + name + "'", {name, "out.png"});
    }
}

TEST_F(Failures, AnInputThatIsTruncatedBelowACrop) {
    write_truncated("cut.jpg");
    expect_refusal(failure, "truncated", {"cut.jpg", "out.png", "crop", "x=1", "height=2"});
}

TEST_F(Failures, AJpegThatLacksOnlyItsLastRows) {
    noise(1200, 900, 3).write_to_file("cut.jpg");
    fs::resize_file("cut.jpg", fs::file_size("cut.jpg") - 1000);
    // Repeated, because whether libvips's own thread pool notices this is a race.
    for (int round = 0; round < 10; ++round) {
        expect_refusal(failure, "truncated", {"cut.jpg", "out.png"});
    }
}

TEST_F(Failures, SamplesThatAreNotPixels) {
    noise(4, 4, 5).write_to_file("five.tif");
    expect_refusal(failure, "5 channels", {"five.tif", "out.png"});
    noise(4, 4, 1).cast(VIPS_FORMAT_COMPLEX).write_to_file("complex.v");
    expect_refusal(failure, "complex numbers", {"complex.v", "out.png"});
}

TEST_F(Failures, AnUnwritableOutputIsFoundBeforeDecoding) {
    write_truncated("cut.jpg");
    fs::create_directory("folder.png");
    fs::create_symlink("loop.png", "loop.png");
    for (const std::string out : {"absent/out.png", "in.png/out.png", "folder.png", "loop.png"}) {
        expect_refusal(failure, "cannot write '" + out + "'", {"cut.jpg", out});
    }
}

TEST_F(Failures, AReadOnlyOutput) {
    if (geteuid() == 0) {
        GTEST_SKIP() << "root may write to any file";
    }
    fs::permissions("out.png", fs::perms::owner_read);
    expect_refusal(failure, "Permission denied", {"in.png", "out.png"});
}

TEST_F(Failures, AWriteThatFailsInItsLastBytes) {
    // Large, so that the limit is above what a driver's own files need.
    noise(900, 900, 3).write_to_file("large.tif");
    for (const std::string extension : {".png", ".tif", ".jp2", ".pfm"}) {
        run("large.tif", "whole" + extension);
        const std::string limit = std::to_string(fs::file_size("whole" + extension) - 20);
        expect_refusal(failure, "cannot write 'out" + extension + "'",
                       {"large.tif", "out" + extension}, {"prlimit", "--fsize=" + limit});
    }
}

TEST_F(Failures, WhatTheOutputFormatCannotHold) {
    expect_refusal(usage_error, ".jpg .png .tif", {"in.png", "out.doc"});
    expect_refusal(usage_error, "extension", {"in.png", "out"});
    expect_refusal(usage_error, "PNG cannot hold --depth 32", {"in.png", "out.png", "--depth=32"});
    expect_refusal(usage_error, "JPEG cannot hold --channels 4",
                   {"in.png", "a.jpg", "--channels=4"});
    expect_refusal(usage_error, "AVIF cannot hold --depth 16; use --depth 12",
                   {"in.png", "a.avif", "--depth=16"});
    expect_refusal(usage_error, "JPEG has no option --lossless", {"in.png", "a.jpg", "--lossless"});
    expect_refusal(usage_error, "BMP has no option --progressive",
                   {"in.png", "a.bmp", "--progressive"});
    expect_refusal(usage_error, "PNG has no option --subsampling",
                   {"in.png", "out.png", "--subsampling=420"});
    noise(16384, 1, 3).write_to_file("wide.png");
    expect_refusal(failure, "at most 16383", {"wide.png", "out.webp"});
}

TEST_F(Failures, WrongOptions) {
    expect_refusal(usage_error, "OUT is required", {"in.png"});
    expect_refusal(usage_error, "--fast", {"in.png", "out.png", "--fast"});
    const std::vector<std::pair<std::string, Words>> wrong_values{
        {"--tile", {"0", "-4", "1.5"}},
        {"--memory-limit", {"0", "-1M", "64X", "M", "99999999999T"}},
        {"--depth", {"11", "u64"}},
        {"--intermediates", {"12", "f64"}},
        {"--page", {"-1", "last"}},
        {"--metadata", {"some"}},
        {"--subsampling", {"422"}},
        {"--channels", {"0", "5"}},
        {"--quality", {"0", "101"}},
    };
    for (const auto& [option, values] : wrong_values) {
        for (const std::string& value : values) {
            expect_refusal(usage_error, option + " takes", {"in.png", "out.png", option, value});
        }
    }
}

TEST_F(Failures, MisspellingsGetASuggestionBeforeDecoding) {
    write_truncated("cut.jpg");
    expect_refusal(usage_error, "did you mean 'blur'", {"cut.jpg", "out.png", "blurr"});
    expect_refusal(usage_error, "did you mean 'sigma'", {"cut.jpg", "out.png", "blur", "sigm=2"});
    expect_refusal(usage_error, "did you mean 'lanczos'",
                   {"cut.jpg", "out.png", "resize", "width=9", "method=lanzcos"});
    expect_refusal(usage_error, "did you mean 'mask'",
                   {"cut.jpg", "out.png", "multiply.glsl", "msk=in.png"});
}

TEST_F(Failures, WrongArguments) {
    expect_refusal(usage_error, "'sigma=2' must follow", {"in.png", "out.png", "sigma=2", "blur"});
    expect_refusal(usage_error, "mask", {"in.png", "out.png", "multiply.glsl"});
    for (const std::string value : {"", "two", "2px", "2,", "1,5", "-1", "nan", "1e999"}) {
        expect_refusal(usage_error, "sigma", {"in.png", "out.png", "blur", "sigma=" + value});
    }
}

TEST_F(Failures, AFilterFileThatIsMissingOrWrong) {
    expect_refusal(failure, "missing.glsl", {"in.png", "out.png", "missing.glsl"});

    write_file("wrong.glsl", "vec4 mainColor(vec4 c) {\n    return color;\n}\n");
    const Outcome outcome = polyglaze({"run", "in.png", "out.png", "wrong.glsl"});
    EXPECT_EQ(outcome.status, failure);
    EXPECT_THAT(outcome.err, HasSubstr("wrong.glsl:2"));
    EXPECT_EQ(read_file("out.png"), "precious");
}

TEST_F(Failures, NoSuchDevice) {
    use_default_device();
    expect_refusal(failure, "absent", {"in.png", "out.png", "--device", "absent", "blur"});
    fs::create_directory("vendors");
    expect_refusal(failure, "install", {"in.png", "out.png", "blur"},
                   {"env", "-u", "OCL_ICD_FILENAMES", "POLYGLAZE_OPENCL_VENDORS=vendors",
                    "__EGL_VENDOR_LIBRARY_FILENAMES=absent", "VK_DRIVER_FILES=vendors",
                    std::string("LD_LIBRARY_PATH=") + WITHOUT_NATIVE});
}

TEST_F(Failures, AnUnwritableTrace) {
    expect_refusal(failure, "trace.json", {"in.png", "out.png", "--trace", "in.png/trace.json"});
    expect_refusal(usage_error, "replace", {"in.png", "out.png", "--trace", "./in.png"});
}

TEST_F(Failures, ASignalLeavesNoTemporaryFile) {
    // Opening a pipe that nobody writes to blocks the program after it has created its temporary
    // file.
    ASSERT_EQ(mkfifo("pipe.png", 0600), 0);
    const std::set<std::string> files = folder_listing();
    const pid_t process = start({POLYGLAZE_PROGRAM, "run", "pipe.png", "out.png"});
    EXPECT_TRUE(eventually([&] { return folder_listing() != files; }));

    kill(process, SIGTERM);
    EXPECT_EQ(finish(process).status, 128 + SIGTERM);
    EXPECT_EQ(folder_listing(), files);
    EXPECT_EQ(read_file("out.png"), "precious");
}

TEST_F(Failures, ADriverThatCrashesIsListedWithTheWayToTryItAgain) {
    const Words mock{std::string("POLYGLAZE_OPENCL_VENDORS=") + MOCK_DRIVER, "POLYGLAZE_PROBE=once",
                     "POLYGLAZE_CACHE_DIR=cache", "__EGL_VENDOR_LIBRARY_FILENAMES=absent",
                     "VK_DRIVER_FILES=absent"};
    const Outcome crashed = polyglaze({"devices"}, joined(mock, {"MOCK_ABORT_IN=list"}));
    EXPECT_EQ(crashed.status, 0);
    EXPECT_THAT(crashed.out,
                testing::ContainsRegex("it crashed while it listed.*devices --probe-again"));
    EXPECT_EQ(polyglaze({"devices"}, mock).out, crashed.out);
    EXPECT_THAT(polyglaze({"devices", "--probe-again"}, mock).out, HasSubstr("opencl:0"));
}

TEST_F(Failures, ADeviceThatFailsIsReplacedWithAWarningUnlessItWasNamed) {
    const VImage image = noise(8, 8, 3);
    image.write_to_file("whole.png");
    const Words mock{"POLYGLAZE_OPENCL_VENDORS=" MOCK_DRIVER, "MOCK_GPU=1",
                     "MOCK_LARGEST_BUFFER=0"};
    const Outcome replaced = polyglaze({"run", "whole.png", "copy.png", "--device=auto"}, mock);
    EXPECT_EQ(replaced.status, 0);
    EXPECT_THAT(replaced.err, HasSubstr("another device takes over after a failure on opencl:0"));
    EXPECT_TRUE(same_image(read_image("copy.png"), image));
    EXPECT_EQ(polyglaze({"run", "whole.png", "copy.png", "--device=opencl"}, mock).status, 1);
}

}  // namespace
}  // namespace cli_test
