#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>
#include <vips/vips8>

#include <filesystem>
#include <functional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "common/scratch_folder.hpp"

namespace cli_test {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;
using vips::VImage;

using Words = std::vector<std::string>;
using Samples = std::vector<double>;

inline constexpr const char* multiply_source =
    "vec4 mainColor(vec4 c, vec4 mask) { return c * mask; }";

inline constexpr const char* pick_source = R"(// Shows one channel.
#pragma choices(channel, red, green, blue)
#pragma optional(red)
#pragma range(red, 0.1, 1)
uniform int channel = 1;  // Which.
uniform float red;
vec4 mainColor(vec4 c) { return vec4(red_count > 0 ? red : c[channel], vec2(c[channel]), c.a); }
)";

/// How a process ended.
struct Outcome {
    int status = 0;  ///< 128 + N after signal N.
    std::string out;
    std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs each test in an empty working folder of its own. Commands use the native device.
class CommandLine : public testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

    /// For the rest of the test, commands choose their device as they do for a user.
    static void use_default_device();

    /// Starts any program. Its standard error goes to `err_path`, if that is given.
    pid_t start(Words command, const fs::path& err_path = {}) const;
    Outcome finish(pid_t process) const;
    Outcome execute(const Words& command) const { return finish(start(command)); }

    /// `environment` holds NAME=VALUE words.
    Outcome polyglaze(const Words& arguments, const Words& environment = {}) const;

    /// Runs `polyglaze run IN OUT MORE...`, expects silent success, and reads OUT.
    VImage run(const std::string& in, const std::string& out, const Words& more = {}) const;

    /// Expects `polyglaze run IN OUT MORE...` to be a usage error with that message, and to write
    /// no OUT.
    void expect_run_usage_error(const std::string& message, const std::string& in,
                                const std::string& out, const Words& more = {}) const;

private:
    fs::path first_folder_;
    polyglaze::test::ScratchFolder scratch_;
};

Words joined(Words first, const Words& second);

/// Whether the condition comes true within half a minute.
bool eventually(const std::function<bool()>& condition);

/// The path of a file in tests/cli/cases.
std::string case_file(const std::string& name);

std::string read_file(const fs::path& path);
void write_file(const fs::path& path, const std::string& content);

/// Every name in the working folder, hidden ones too.
std::set<std::string> folder_listing();

/// Reads the pixels as they are stored: not rotated, not converted.
VImage read_image(const fs::path& path);

/// Grey or RGB by the number of channels, from interleaved samples.
VImage make_image(int width, int channels, VipsBandFormat format, const Samples& samples);

/// Noise that is the same for every call. Integers cover their whole range, and floats -0.5 to 2.
VImage noise(int width, int height, int channels, VipsBandFormat format = VIPS_FORMAT_UCHAR);

Samples samples_of(const VImage& image);

/// Whether the size, the channels and the sample type agree, and the values within `tolerance`.
testing::AssertionResult same_image(const VImage& actual, const VImage& expected,
                                    double tolerance = 0);

// The sRGB curve, on 0..1.
double to_linear(double encoded);
double to_encoded(double linear);

}  // namespace cli_test
