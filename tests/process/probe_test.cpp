// Drivers that crash, hang or give wrong pixels are detected in a helper process.

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

namespace fs = std::filesystem;

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// Its driver is a copy of the mock, which it may change.
class Probe : public ClientTest {
protected:
    Probe() {
        probes = true;
        fs::copy_file(MOCK_DRIVER, driver);
    }

    Environment with_driver(Environment settings) const {
        settings.insert({{"POLYGLAZE_OPENCL_VENDORS", driver}, {"MOCK_LOG", log}});
        return settings;
    }

    Outcome list(Environment settings = {}) const {
        return run({"devices"}, with_driver(std::move(settings)));
    }

    /// The programs that have loaded the driver since the last call.
    Words loaders() const {
        std::ifstream lines(log);
        fs::remove(log);
        return {std::istream_iterator<std::string>(lines), {}};
    }

    auto skipped_because(const std::string& reason) const {
        return Contains(AllOf(HasSubstr(driver), HasSubstr(reason), HasSubstr("--probe-again")));
    }

    ScratchFolder folder;
    std::string driver = folder.path() / "a driver.so";
    std::string log = folder.path() / "log";
};

TEST_F(Probe, AGoodDriverIsTriedOnceUntilItsFileChanges) {
    EXPECT_THAT(list().values("probed"), ElementsAre("true"));
    EXPECT_THAT(loaders(), ElementsAre("polyglaze-probe", "process_client"));
    EXPECT_THAT(list().values("probed"), ElementsAre("true"));
    EXPECT_THAT(loaders(), ElementsAre("process_client"));

    std::ofstream(driver, std::ios::app) << "an update";
    EXPECT_THAT(list({{"MOCK_ABORT_IN", "load"}}).values("unusable"), skipped_because("crashed"));
}

TEST_F(Probe, ADriverThatCrashesOrHangsIsNamedSkippedAndRemembered) {
    const std::map<std::string, std::string> steps{{"load", "while it was loaded"},
                                                   {"list", "while it listed its devices"},
                                                   {"build", "in a self-test on "}};
    for (const auto& [step, words] : steps) {
        for (const auto& [trouble, verb] :
             {std::pair{"MOCK_ABORT_IN", "it crashed "}, {"MOCK_HANG_IN", "it hung for 1 s "}}) {
            SCOPED_TRACE(verb + words);
            fs::remove_all(cache.path());
            const Outcome first = list({{trouble, step}, {"POLYGLAZE_PROBE_SECONDS", "1"}});
            EXPECT_THAT(first.values("unusable"), skipped_because(verb + words));
            EXPECT_EQ(list().values("unusable"), first.values("unusable"));
            EXPECT_THAT(loaders(), ElementsAre("polyglaze-probe"));
        }
    }
}

TEST_F(Probe, ASkippedDriverComesBackOnRequestOrWithAnUpdate) {
    const Environment crashing{{"MOCK_ABORT_IN", "load"}, {"POLYGLAZE_PROBE", "again"}};
    EXPECT_THAT(list(crashing).values("unusable"), skipped_because("SIGABRT"));
    EXPECT_THAT(list({{"POLYGLAZE_PROBE", "again"}}).values("device"), SizeIs(1));
    EXPECT_THAT(list().values("device"), SizeIs(1));

    EXPECT_THAT(list(crashing).values("device"), IsEmpty());
    std::ofstream(driver, std::ios::app) << "an update";
    EXPECT_THAT(list().values("device"), SizeIs(1));
}

TEST_F(Probe, AMissingDriverIsTriedOnceUntilItIsInstalled) {
    fs::remove(driver);
    const Outcome first = list();
    const Outcome second = list();
    EXPECT_THAT(first.values("had-children"), ElementsAre("true"));
    EXPECT_THAT(second.values("had-children"), ElementsAre("false"));
    EXPECT_THAT(second.values("unusable"), Contains(HasSubstr(driver)));

    fs::copy_file(MOCK_DRIVER, driver);
    EXPECT_THAT(list({{"MOCK_ABORT_IN", "load"}}).values("unusable"), skipped_because("crashed"));
}

TEST_F(Probe, TheWorkGoesToAnotherVendor) {
    const Environment settings{{"MOCK_ABORT_IN", "build"}, {"OCL_ICD_FILENAMES", "libpocl.so.2"}};
    EXPECT_THAT(run({"render"}, with_driver(settings)).values("pixels"), SizeIs(1));
    EXPECT_THAT(loaders(), ElementsAre("polyglaze-probe"));
}

TEST_F(Probe, OnlyTheDeviceThatGivesWrongPixelsIsLeftOut) {
    const Outcome alone = list({{"MOCK_LIE_ON_LAST_DEVICE", "1"}});
    EXPECT_THAT(alone.values("unusable"), skipped_because("wrong pixels"));
    EXPECT_THAT(loaders(), ElementsAre("polyglaze-probe"));

    const Outcome pair =
        list({{"MOCK_LIE_ON_LAST_DEVICE", "1"}, {"POCL_DEVICES", "basic pthread"}});
    EXPECT_THAT(pair.values("device"), ElementsAre(HasSubstr("basic")));
    EXPECT_THAT(pair.values("unusable"), Contains(AllOf(HasSubstr("pthread"), HasSubstr("wrong"))));
}

TEST_F(Probe, ADeviceThatIsOnlyShortOfMemoryStaysAndIsTestedTheNextTime) {
    EXPECT_THAT(list({{"MOCK_LARGEST_BUFFER", "0"}}).values("probed"), ElementsAre("false"));
    EXPECT_THAT(list({{"MOCK_ABORT_IN", "build"}}).values("unusable"), skipped_because("crashed"));
}

TEST_F(Probe, ADeviceThatAppearsLaterIsTestedToo) {
    EXPECT_THAT(list({{"MOCK_HIDE_REAL_PLATFORM", "1"}}).values("device"), IsEmpty());
    const Outcome later = list({{"MOCK_ABORT_IN", "build"}});
    EXPECT_THAT(later.values("unusable"), skipped_because("crashed"));
    EXPECT_THAT(later.values("device"), IsEmpty());
}

TEST_F(Probe, AResultHoldsOnlyUnderTheSameLimits) {
    const Environment crashing =
        with_driver({{"MOCK_ABORT_IN", "load"}, {"POLYGLAZE_CACHE_DIR", cache.path()}});
    const Outcome limited =
        Child({"/bin/sh", "-c", "ulimit -n 77; exec \"$0\" devices", CLIENT_PROGRAM}, crashing)
            .finish();
    EXPECT_THAT(limited.values("unusable"), skipped_because("crashed"));
    EXPECT_THAT(list().values("device"), SizeIs(1));
}

TEST_F(Probe, ACrashingEglLeavesOpenClUsable) {
    fs::copy_file(MOCK_DRIVER, folder.path() / "libEGL.so.1");
    const Outcome listing = run({"devices"}, {{"POLYGLAZE_OPENCL_VENDORS", "libpocl.so.2"},
                                              {"LD_LIBRARY_PATH", folder.path()},
                                              {"MOCK_ABORT_IN", "load"}});
    EXPECT_THAT(listing.values("device"), SizeIs(1));
    EXPECT_THAT(listing.values("unusable"),
                ElementsAre(HasSubstr("libpolyglaze-native.so"), HasSubstr("EGL: it crashed")));
}

TEST_F(Probe, ItCanBeTurnedOff) {
    EXPECT_THAT(run({"unprobed"}, with_driver({})).values("probed"), ElementsAre("false"));
    EXPECT_THAT(list({{"POLYGLAZE_PROBE", "off"}}).values("probed"), ElementsAre("false"));
    EXPECT_THAT(loaders(), ElementsAre("process_client", "process_client"));
    EXPECT_THAT(error_of({"devices"}, {{"POLYGLAZE_PROBE", "maybe"}}),
                HasSubstr("POLYGLAZE_PROBE"));
}

TEST_F(Probe, WithoutTheHelperDriversAreTrusted) {
    fs::copy_file(POLYGLAZE_LIBRARY, folder.path() / "libpolyglaze.so.0");
    EXPECT_THAT(list({{"LD_LIBRARY_PATH", folder.path()}}).values("probed"), ElementsAre("false"));
}

TEST_F(Probe, ItNeedsNeitherTheApplicationsStreamsNorItsChildsStatus) {
    EXPECT_THAT(run({"daemon"}, with_driver({{"MOCK_ABORT_IN", "list"}})).values("unusable"),
                skipped_because("crashed"));
    fs::remove_all(cache.path());
    EXPECT_THAT(run({"daemon"}, with_driver({})).values("probed"), ElementsAre("true"));
}

}  // namespace
}  // namespace polyglaze::test
