#include "support.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>
#include <thread>

namespace cli_test {
namespace {

VipsInterpretation interpretation(int channels, VipsBandFormat format) {
    const bool grey = channels <= 2;
    if (format == VIPS_FORMAT_USHORT) {
        return grey ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
    }
    if (grey) {
        return VIPS_INTERPRETATION_B_W;
    }
    return format == VIPS_FORMAT_FLOAT ? VIPS_INTERPRETATION_scRGB : VIPS_INTERPRETATION_sRGB;
}

std::string shape_of(const VImage& image) {
    std::ostringstream shape;
    shape << image.width() << 'x' << image.height() << 'x' << image.bands() << ' '
          << vips_enum_nick(VIPS_TYPE_BAND_FORMAT, image.format());
    return shape.str();
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\nout: " << outcome.out
                  << "\nerr: " << outcome.err;
}

void CommandLine::SetUp() {
    ASSERT_EQ(VIPS_INIT("cli_tests"), 0);
    // Tests reuse file names, and the cache would answer with an earlier file's pixels.
    vips_cache_set_max(0);
    setenv("POLYGLAZE_DEVICE", "native", 1);  // NOLINT(concurrency-mt-unsafe)

    first_folder_ = fs::current_path();
    fs::create_directory(scratch_.path() / "work");
    fs::current_path(scratch_.path() / "work");
}

void CommandLine::TearDown() {
    fs::current_path(first_folder_);
}

void CommandLine::use_default_device() {
    unsetenv("POLYGLAZE_DEVICE");  // NOLINT(concurrency-mt-unsafe)
}

pid_t CommandLine::start(Words command, const fs::path& err_path) const {
    std::vector<char*> argv;
    for (std::string& word : command) {
        argv.push_back(word.data());
    }
    argv.push_back(nullptr);

    const fs::path out = scratch_.path() / "out";
    const fs::path err = err_path.empty() ? scratch_.path() / "err" : err_path;
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), flags, 0600);

    pid_t process = 0;
    const int error = posix_spawnp(&process, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), command.front());
    }
    return process;
}

Outcome CommandLine::finish(pid_t process) const {
    int status = 0;
    waitpid(process, &status, 0);
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            .out = read_file(scratch_.path() / "out"),
            .err = read_file(scratch_.path() / "err")};
}

Outcome CommandLine::polyglaze(const Words& arguments, const Words& environment) const {
    return execute(joined(joined({"env"}, environment), joined({POLYGLAZE_PROGRAM}, arguments)));
}

VImage CommandLine::run(const std::string& in, const std::string& out, const Words& more) const {
    const Words arguments = joined({"run", in, out}, more);
    const Outcome outcome = polyglaze(arguments);
    EXPECT_TRUE(outcome.status == 0 && outcome.out.empty() && outcome.err.empty())
        << testing::PrintToString(arguments) << ": " << outcome;
    return read_image(out);
}

void CommandLine::expect_run_usage_error(const std::string& message, const std::string& in,
                                         const std::string& out, const Words& more) const {
    const Outcome outcome = polyglaze(joined({"run", in, out}, more));
    EXPECT_EQ(outcome.status, 2) << in << " to " << out << ": " << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(out)) << out;
}

Words joined(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

bool eventually(const std::function<bool()>& condition) {
    for (int tries = 0; tries < 3000; ++tries) {
        if (condition()) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
}

std::string case_file(const std::string& name) {
    return POLYGLAZE_SOURCE_DIR "/tests/cli/cases/" + name;
}

std::string read_file(const fs::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

void write_file(const fs::path& path, const std::string& content) {
    std::ofstream(path, std::ios::binary) << content;
}

std::set<std::string> folder_listing() {
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(".")) {
        names.insert(entry.path().lexically_relative("."));
    }
    return names;
}

VImage read_image(const fs::path& path) {
    // Read through a link with a plain name, since libvips would look for options in the real name.
    const fs::path plain = "plain-name";
    fs::create_symlink(path, plain);
    VImage image = VImage::new_from_file(plain.c_str()).copy_memory();
    fs::remove(plain);
    return image;
}

VImage make_image(int width, int channels, VipsBandFormat format, const Samples& samples) {
    const int height = static_cast<int>(samples.size()) / (width * channels);
    const VImage doubles(vips_image_new_from_memory_copy(samples.data(),
                                                         samples.size() * sizeof(double), width,
                                                         height, channels, VIPS_FORMAT_DOUBLE));
    return doubles.cast(format).copy(
        VImage::option()->set("interpretation", interpretation(channels, format)));
}

VImage noise(int width, int height, int channels, VipsBandFormat format) {
    const bool real = format == VIPS_FORMAT_FLOAT;
    const double integers = format == VIPS_FORMAT_UCHAR ? 256 : 65536;
    std::uniform_real_distribution<double> values(real ? -0.5 : 0, real ? 2 : integers);
    std::mt19937 random(1);
    Samples samples(static_cast<std::size_t>(width) * height * channels);
    for (double& sample : samples) {
        sample = values(random);
    }
    return make_image(width, channels, format, samples);
}

Samples samples_of(const VImage& image) {
    const VImage doubles = image.cast(VIPS_FORMAT_DOUBLE).copy_memory();
    const auto* first = static_cast<const double*>(doubles.data());
    return {first, first + VIPS_IMAGE_N_PELS(doubles.get_image()) * doubles.bands()};
}

testing::AssertionResult same_image(const VImage& actual, const VImage& expected,
                                    double tolerance) {
    if (shape_of(actual) != shape_of(expected)) {
        return testing::AssertionFailure() << shape_of(actual) << ", not " << shape_of(expected);
    }
    const Samples found = samples_of(actual);
    const Samples wanted = samples_of(expected);
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (std::isnan(found[i]) || std::abs(found[i] - wanted[i]) > tolerance) {
            return testing::AssertionFailure()
                   << "sample " << i << " is " << found[i] << ", not " << wanted[i];
        }
    }
    return testing::AssertionSuccess();
}

double to_linear(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double to_encoded(double linear) {
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

}  // namespace cli_test
