// The commands that filter nothing, the help, and the commands that the documentation shows.

#include <nlohmann/json.hpp>

#include <sstream>

#include "support.hpp"

namespace cli_test {
namespace {

using Commands = CommandLine;
using nlohmann::json;

constexpr const char* tint_source = R"(// Tints where a mask is white.
#pragma range(strength, 0, 2)
uniform vec3 tint = vec3(1.0, 0.8, 0.0);  // The color to multiply by.
uniform float strength = 1.0;
uniform bool enabled = true;
vec4 mainColor(vec4 c, vec4 mask) {
    return enabled ? vec4(c.rgb * mix(vec3(1.0), tint, strength * mask.r), c.a) : c;
}
)";

/// The lines of the ```sh blocks of a Markdown text.
std::string shell_blocks(const std::string& markdown) {
    std::istringstream lines(markdown);
    std::string script;
    bool inside = false;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("```")) {
            inside = line == "```sh";
        } else if (inside) {
            script += line + '\n';
        }
    }
    return script;
}

/// The environment of a machine whose only driver cannot be loaded, without the native device.
Words broken_driver() {
    fs::create_directory("vendors");
    write_file("vendors/broken.icd", "libabsent-driver.so\n");
    return {"-u",
            "OCL_ICD_FILENAMES",
            "POLYGLAZE_OPENCL_VENDORS=vendors",
            "__EGL_VENDOR_LIBRARY_FILENAMES=absent",
            "VK_DRIVER_FILES=vendors",
            std::string("LD_LIBRARY_PATH=") + WITHOUT_NATIVE};
}

TEST_F(Commands, CompilesForGl) {
    EXPECT_THAT(polyglaze({"compile", "blur", "--target", "gles2-fragment"}).out,
                HasSubstr("#version 100"));
}

TEST_F(Commands, Version) {
    const Outcome outcome = polyglaze({"--version"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, "polyglaze " POLYGLAZE_VERSION "\n");
}

TEST_F(Commands, HelpListsEachCommandAndShowsItsExamples) {
    const Outcome overview = polyglaze({"--help"});
    EXPECT_EQ(overview.status, 0);
    for (const std::string command : {"run", "batch", "stream", "stats", "tune", "devices",
                                      "filters", "compile", "cache", "exec"}) {
        EXPECT_THAT(overview.out, HasSubstr("\n  " + command + " "));
        const Outcome help = polyglaze({command, "--help"});
        EXPECT_EQ(help.status, 0);
        EXPECT_THAT(help.out, HasSubstr("Examples:\n  polyglaze " + command));
    }
}

TEST_F(Commands, UsageErrorsExitWithTwo) {
    const std::vector<Words> calls{
        {},
        {"rnu"},
        {"devices", "--xml"},
        {"filters", "blurr"},
        {"compile"},
        {"compile", "blur", "--target", "metal"},
        {"cache", "purge"},
        {"cache", "info", "clear"},
    };
    for (const Words& call : calls) {
        const Outcome outcome = polyglaze(call);
        EXPECT_EQ(outcome.status, 2) << testing::PrintToString(call);
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, testing::MatchesRegex("polyglaze: [^\n]+\n"));
    }
}

TEST_F(Commands, AFullStandardOutputIsAFailure) {
    const Outcome outcome = execute({"sh", "-c", R"("$0" cache > /dev/full)", POLYGLAZE_PROGRAM});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("standard output"));
}

TEST_F(Commands, DevicesAsTextAndAsJson) {
    const json device = json::parse(polyglaze({"devices", "--json"}).out).at(0);
    EXPECT_EQ(device.at("usable"), true);
    EXPECT_EQ(device.at("api"), "native");
    EXPECT_THAT(device.at("id").get<std::string>(), testing::StartsWith("native:"));
    EXPECT_THAT(device.at("kind").get<std::string>(), testing::AnyOf("gpu", "accelerator", "cpu"));
    EXPECT_GT(device.at("limits").at("max_allocation"), 1 << 20);

    const Outcome text = polyglaze({"devices"});
    EXPECT_EQ(text.status, 0);
    for (const char* key : {"id", "name", "vendor", "driver"}) {
        EXPECT_THAT(text.out, HasSubstr(device.at(key).get<std::string>()));
    }
}

TEST_F(Commands, DevicesExplainsWhyThereIsNone) {
    const Outcome listed = polyglaze({"devices", "--json"}, broken_driver());
    EXPECT_EQ(listed.status, 0);
    EXPECT_THAT(listed.err, HasSubstr("install"));
    EXPECT_THAT(json::parse(listed.out).at(0).at("reason").get<std::string>(),
                HasSubstr("libpolyglaze-native.so"));
    const json driver = json::parse(listed.out).at(1);
    EXPECT_EQ(driver.at("usable"), false);
    EXPECT_THAT(driver.at("reason").get<std::string>(), HasSubstr("libabsent-driver.so"));

    const Outcome text = polyglaze({"devices"}, broken_driver());
    EXPECT_EQ(text.status, 0);
    EXPECT_THAT(text.out, HasSubstr("libabsent-driver.so"));
    EXPECT_THAT(text.out, HasSubstr("install"));
}

TEST_F(Commands, FiltersListsEveryBuiltIn) {
    const std::string listing = '\n' + polyglaze({"filters"}).out;
    for (const auto& file : fs::directory_iterator(POLYGLAZE_SOURCE_DIR "/kernels")) {
        EXPECT_THAT(listing, HasSubstr('\n' + file.path().stem().string() + '\n'));
    }
    const std::string one = polyglaze({"filters", "unsharp"}).out;
    EXPECT_THAT(one, HasSubstr("amount=0.8 (float)"));
    EXPECT_THAT(one, Not(HasSubstr("exposure")));
}

TEST_F(Commands, FiltersDescribesAFile) {
    write_file("tint.glsl", tint_source);
    const std::string description = polyglaze({"filters", "tint.glsl"}).out;
    for (const char* part :
         {"Tints where a mask is white.", "mask=FILE", "tint=1,0.8,0 (vec3)",
          "The color to multiply by.", "strength=1 (float, 0 to 2)", "enabled=true (bool)"}) {
        EXPECT_THAT(description, HasSubstr(part));
    }
}

TEST_F(Commands, FiltersShowsChoicesAndOptionalParameters) {
    write_file("pick.glsl", pick_source);
    const std::string description = polyglaze({"filters", "pick.glsl"}).out;
    EXPECT_THAT(description, HasSubstr("channel=green (one of red, green, blue)"));
    EXPECT_THAT(description, HasSubstr("[red=...] (optional; float, 0.1 to 1)"));
}

TEST_F(Commands, FiltersAsJson) {
    write_file("pick.glsl", pick_source);
    EXPECT_EQ(json::parse(polyglaze({"filters", "--json", "pick.glsl"}).out), json::parse(R"([{
        "name": "pick.glsl", "description": "Shows one channel.", "inputs": ["c"], "parameters": [
            {"name": "channel", "description": "Which.", "type": "int", "default": "green",
             "minimum": 0, "maximum": 2, "choices": ["red", "green", "blue"], "optional": false},
            {"name": "red", "description": "", "type": "float", "default": null,
             "minimum": 0.1, "maximum": 1, "choices": [], "optional": true}]}])"));

    const json all = json::parse(polyglaze({"filters", "--json"}).out);
    const auto unsharp =
        std::ranges::find(all, "unsharp", [](const json& filter) { return filter.at("name"); });
    ASSERT_NE(unsharp, all.end());
    EXPECT_EQ(unsharp->at("parameters").at(1).at("default"), "0.8");
    EXPECT_EQ(unsharp->at("parameters").at(1).at("maximum"), nullptr);
}

TEST_F(Commands, CompileNeedsNoDeviceAndNoImage) {
    write_file("tint.glsl", tint_source);
    const Outcome gpu = polyglaze({"compile", "tint.glsl", "strength=2"}, broken_driver());
    EXPECT_EQ(gpu.status, 0) << gpu;
    EXPECT_THAT(gpu.out, HasSubstr("kernel"));

    const Outcome cpu = polyglaze({"compile", "--target=native", "tint.glsl", "mask=no.png"});
    EXPECT_THAT(cpu.out, testing::StartsWith("; Pass 1: "));
    EXPECT_THAT(cpu.out, HasSubstr("define hidden void @polyglaze_main"));
    EXPECT_THAT(polyglaze({"compile", "--target=opencl-cpu", "invert"}).out, HasSubstr("kernel"));
    EXPECT_NE(cpu.out, gpu.out);
    EXPECT_THAT(polyglaze({"compile", "from_nv12", "lut"}).out, HasSubstr("kernel"));
    EXPECT_THAT(polyglaze({"compile", "blur", "--target", "spirv"}).out, HasSubstr("OpFunction"));
}

TEST_F(Commands, CompilePrintsTheIr) {
    const Outcome optimized = polyglaze({"compile", "exposure", "stops=1", "--target", "ir"});
    EXPECT_THAT(optimized.out, testing::StartsWith("; Pass 1: "));
    EXPECT_THAT(optimized.out,
                testing::ContainsRegex("\nkernel 128x1x1, precise\n.*: f32 = mul %"));
    EXPECT_EQ(optimized.err, "");

    const Outcome steps =
        polyglaze({"compile", "invert", "--target", "native"}, {"POLYGLAZE_PRINT_IR=1"});
    EXPECT_THAT(steps.err,
                testing::ContainsRegex("; After building\nkernel 1x1x1\n.*parallel_loop.*; After "
                                       "vectorization\n.*x64 = vector_load"));
}

TEST_F(Commands, CacheIsShownAndCleared) {
    const std::string folder = fs::absolute("programs");
    const Words cache{"POLYGLAZE_CACHE_DIR=" + folder, "POLYGLAZE_CACHE_LIMIT_MIB=3"};
    const std::string empty = "folder: " + folder + "\nentries: 0\nsize: 0 bytes\nlimit: 3 MiB\n";
    EXPECT_EQ(polyglaze({"cache"}, cache).out, empty);

    noise(8, 8, 3).write_to_file("in.png");
    ASSERT_EQ(polyglaze({"run", "in.png", "out.png", "exposure"}, cache).status, 0);
    EXPECT_THAT(polyglaze({"cache", "info"}, cache).out, testing::ContainsRegex("entries: [1-9]"));

    EXPECT_EQ(polyglaze({"cache", "clear"}, cache).status, 0);
    EXPECT_EQ(polyglaze({"cache", "info"}, cache).out, empty);
}

TEST_F(Commands, TheDocumentedCommandsWork) {
    noise(64, 48, 3).write_to_file("photo.jpg");
    noise(64, 48, 1).write_to_file("mask.png");
    write_file("tint.glsl", tint_source);
    const std::string script =
        shell_blocks(read_file(POLYGLAZE_SOURCE_DIR "/docs/command-line.md"));
    ASSERT_THAT(script, HasSubstr("polyglaze run"));

    // The page shows how to clear the cache, and how to tune, so give those commands a cache of
    // their own. `exec` needs an OpenCL device.
    const std::string function = R"sh(polyglaze() (
    if [ "$1" = cache ] || [ "$1" = tune ]; then export POLYGLAZE_CACHE_DIR="$PWD/cache"; fi
    if [ "$1" = exec ]; then unset POLYGLAZE_DEVICE; fi
    "$0" "$@"
)
)sh";
    const Outcome outcome = execute({"sh", "-exc", function + script, POLYGLAZE_PROGRAM});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Commands, TheDemoSaysWhereItRanAndHowLongItTook) {
    use_default_device();
    noise(64, 48, 3).write_to_file("my photo.jpg");
    fs::create_directories("build/bin");
    fs::create_symlink(POLYGLAZE_PROGRAM, "build/bin/polyglaze");
    const std::string script = POLYGLAZE_SOURCE_DIR "/scripts/demo.sh";

    const Outcome outcome = execute({"env", "BUILD_DIR=build", "PHOTO=my photo.jpg", script});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("native:"));
    EXPECT_THAT(outcome.out, testing::ContainsRegex("Wrote build/demo.jpg in [0-9]+ ms"));
    EXPECT_EQ(read_image("build/demo.jpg").width(), 64);
}

}  // namespace
}  // namespace cli_test
