// The library inside an application that has its own state, on a machine with unusual drivers.

#include <gmock/gmock.h>

#include <fstream>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

using Drivers = ClientTest;

/// Leaves out EGL and the native device, which these tests do without.
Words unusable_opencl(const Outcome& listing) {
    Words reasons = listing.values("unusable");
    std::erase_if(reasons, [](const std::string& reason) {
        return reason.starts_with("EGL") || reason.starts_with("CPU");
    });
    return reasons;
}

TEST_F(Drivers, AnyNumberOfEmptyPlatformsIsHarmless) {
    const Environment crowded{{"MOCK_EMPTY_PLATFORMS", "300"}};

    const Outcome listing = run({"devices"}, crowded);
    EXPECT_THAT(unusable_opencl(listing), SizeIs(300));
    EXPECT_EQ(run({"render"}, crowded).values("device"), listing.values("device"));
}

TEST_F(Drivers, WithOnlyEmptyPlatformsTheReasonIsGiven) {
    const Environment empty{{"MOCK_EMPTY_PLATFORMS", "2"}, {"MOCK_HIDE_REAL_PLATFORM", "1"}};
    const std::string reason = "Empty platform: the platform has no device";

    const Outcome listing = run({"devices"}, empty);
    EXPECT_THAT(listing.values("device"), IsEmpty());
    EXPECT_THAT(unusable_opencl(listing), AllOf(SizeIs(2), Each(reason)));
    EXPECT_THAT(error_of({"render"}, empty), AllOf(HasSubstr(reason), HasSubstr("install")));
}

TEST_F(Drivers, WithOnlyEmptyPlatformsTheNextApiIsUsed) {
    sees_gl = true;
    const Environment empty{{"MOCK_EMPTY_PLATFORMS", "2"}, {"MOCK_HIDE_REAL_PLATFORM", "1"}};

    EXPECT_THAT(run({"render"}, empty).values("device"), ElementsAre(HasSubstr("OpenGL")));
}

TEST_F(Drivers, WithNoDriverTheProgramStartsAndIsToldWhatToInstall) {
    const ScratchFolder vendors;
    std::ofstream(vendors.path() / "libEGL.so.1") << "not a library";
    const Environment bare{{"POLYGLAZE_OPENCL_VENDORS", vendors.path()},
                           {"LD_LIBRARY_PATH", vendors.path()}};

    EXPECT_THAT(run({"devices"}, bare).values("device"), IsEmpty());
    EXPECT_THAT(error_of({"render"}, bare),
                AllOf(HasSubstr("libEGL"), HasSubstr("install libpolyglaze-native.so")));
}

TEST_F(Drivers, BrokenVendorsAreListedAndCostOnlyThemselves) {
    const ScratchFolder vendors;
    std::ofstream(vendors.path() / "1.icd") << "\n";
    std::ofstream(vendors.path() / "2.icd") << (vendors.path() / "absent.so").string();
    std::ofstream(vendors.path() / "3.icd") << "libm.so.6\n";
    std::ofstream(vendors.path() / "4.icd") << MOCK_DRIVER << "\r\n";

    const Outcome listing = run({"devices"}, {{"POLYGLAZE_OPENCL_VENDORS", vendors.path()}});
    EXPECT_THAT(listing.values("device"), SizeIs(1));
    EXPECT_THAT(unusable_opencl(listing),
                ElementsAre(HasSubstr("names no library"), HasSubstr("absent.so"),
                            HasSubstr("not an OpenCL driver")));
}

TEST_F(Drivers, FileNamesAddToTheFolderAndCountOnce) {
    const ScratchFolder vendors;
    const Outcome listing = run({"devices"}, {{"POLYGLAZE_OPENCL_VENDORS", vendors.path()},
                                              {"OCL_ICD_FILENAMES", MOCK_DRIVER ":" MOCK_DRIVER}});

    EXPECT_THAT(listing.values("device"), SizeIs(1));
}

TEST_F(Drivers, ADeviceNamedInTheEnvironmentIsNeverReplaced) {
    EXPECT_THAT(error_of({"render"}, {{"POLYGLAZE_DEVICE", "opencl:7"}}),
                HasSubstr("no device matches 'opencl:7'"));
}

using Application = ClientTest;

TEST_F(Application, ADecimalCommaChangesNeitherSourceNorKeysNorPixels) {
    const Outcome plain = run({"render"});
    ASSERT_GT(builds_in(plain), 0);
    const auto keys = cache.files();

    for (const char* scenario : {"c-locale", "cpp-locale"}) {
        SCOPED_TRACE(scenario);
        std::filesystem::remove_all(cache.path());
        const Outcome german = run({scenario}, {{"LOCPATH", LOCALE_FOLDER}, {"LC_ALL", "de_DE"}});
        EXPECT_EQ(german.values("source"), plain.values("source"));
        EXPECT_EQ(german.values("pixels"), plain.values("pixels"));
        EXPECT_EQ(cache.files(), keys);
    }
}

// The driver takes other paths when its own cache is cold, and others again for a binary.
class ColdThenWarm : public ClientTest {
protected:
    Outcome run_with_cold_driver(Words arguments) const {
        const ScratchFolder driver_cache;
        return run(std::move(arguments), {{"POCL_CACHE_DIR", driver_cache.path()},
                                          {"POCL_WORK_GROUP_SPECIALIZATION", "1"}});
    }
};

TEST_F(ColdThenWarm, TheApplicationsSignalHandlersSurvive) {
    EXPECT_THAT(run_with_cold_driver({"signals"}).values("source"), Not(IsEmpty()));
    EXPECT_THAT(run_with_cold_driver({"signals"}).values("source"), IsEmpty());
}

TEST_F(ColdThenWarm, TheApplicationCanExitWithWorkQueued) {
    for (const char* width : {"width=1500", "width=1501"}) {
        const Outcome outcome = run_with_cold_driver({"exit", width, "height=1000"});
        EXPECT_THAT(outcome.values("queued"), SizeIs(1));
    }
}

TEST_F(ColdThenWarm, TheExitWaitsForARenderOnAnotherThread) {
    EXPECT_THAT(run_with_cold_driver({"exit-early"}).values("progress"), testing::Contains("1"));
}

class OnGl : public ClientTest, public testing::WithParamInterface<const char*> {
protected:
    Outcome run_on_gl(Words arguments) {
        sees_gl = true;
        return run(std::move(arguments), {{"POLYGLAZE_DEVICE", GetParam()}});
    }
};
INSTANTIATE_TEST_SUITE_P(Each, OnGl, testing::Values("gl-compute", "gl-fragment"));

TEST_P(OnGl, ASecondStartCompilesNothingAndSignalHandlersSurvive) {
    EXPECT_THAT(run_on_gl({"signals"}).values("compiled"), ElementsAre(Not("0")));
    EXPECT_THAT(run_on_gl({"signals", "width=77"}).values("compiled"), ElementsAre("0"));
}

TEST_P(OnGl, ADriverWithoutBinariesStillSparesOurCompiler) {
    const Environment no_binaries{{"POLYGLAZE_DEVICE", GetParam()},
                                  {"MESA_SHADER_CACHE_DISABLE", "true"}};
    sees_gl = true;
    const Outcome cold = run({"render"}, no_binaries);
    const Outcome warm = run({"render"}, no_binaries);
    EXPECT_THAT(warm.values("compiled"), ElementsAre("0"));
    EXPECT_EQ(warm.values("pixels"), cold.values("pixels"));
}

TEST_P(OnGl, TheApplicationCanExitWithWorkQueued) {
    EXPECT_THAT(run_on_gl({"exit", "width=500", "height=400"}).values("queued"), SizeIs(1));
}

std::string read_library(const std::string& table) {
    const Outcome outcome = Child({READELF_PROGRAM, "-W", table, POLYGLAZE_LIBRARY}, {}).finish();
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.output;
}

TEST(SharedLibrary, LinksNoGraphicsOrImageLibrary) {
    const std::string dependencies = read_library("--dynamic");

    EXPECT_THAT(dependencies, HasSubstr("[libc.so"));
    EXPECT_THAT(dependencies,
                Not(ContainsRegex(R"(\[lib(OpenCL|pocl|GL|EGL|OpenGL|vips|png|jpeg|tiff|webp))")));
}

TEST(SharedLibrary, ExportsNothingOfItsCompilerAndNoInternalsAsItsApi) {
    const std::string symbols = read_library("--dyn-syms");

    EXPECT_NE(symbols.find("_ZN9polyglaze5Image"), std::string::npos);
    for (const char* hidden : {"glslang", "spv", "4llvm", "_ZN9polyglaze8compiler"}) {
        const std::size_t position = symbols.find(hidden);
        EXPECT_EQ(position, std::string::npos) << symbols.substr(position, 100);
    }
    EXPECT_THAT(symbols,
                Not(ContainsRegex("_Z[A-Z]+9polyglaze(4base|3hal|2gl|6native|6opencl|7runtime|"
                                  "7compute|5image)[^@]*@@POLYGLAZE_CXX")));
}

TEST(SharedLibrary, TheLoaderRefusesACppProgramOfAnotherRelease) {
    const Outcome outcome =
        Child({CLIENT_PROGRAM, "devices"}, {{"LD_LIBRARY_PATH", NEXT_RELEASE}}).finish();

    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.output, ContainsRegex("version .POLYGLAZE_CXX_[0-9.]+. not found"));
}

TEST(SharedLibrary, ThePlatformsEntryHasAVersionThatNoReleaseChanges) {
    EXPECT_THAT(read_library("--dyn-syms"),
                HasSubstr("opencl_dispatch_tableEv@@POLYGLAZE_OPENCL_0"));
}

}  // namespace
}  // namespace polyglaze::test
