// Forks, plug-ins, leaks, a full disk and the limits.

#include <gmock/gmock.h>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

class Lifetime : public ClientTest {
protected:
    void host_plugin(const char* scenario, const char* api) const {
        const Environment settings{{"POLYGLAZE_DEVICE", api},
                                   {"POLYGLAZE_PROBE", "off"},
                                   {"POLYGLAZE_OPENCL_VENDORS", MOCK_DRIVER},
                                   {"POLYGLAZE_CACHE_DIR", cache.path()}};
        const Outcome outcome = Child({PLUGIN_HOST, PLUGIN, scenario}, settings).finish();
        EXPECT_EQ(outcome.status, 0) << outcome;
    }
};

TEST_F(Lifetime, AChildGetsAVendorsDriverOnlyIfForkedBeforeItsFirstUse) {
    has_native = sees_gl = probes = true;
    for (const char* api : {"opencl", "gl-compute"}) {
        const Outcome outcome = run({"fork"}, {{"POLYGLAZE_DEVICE", api}});
        EXPECT_THAT(outcome.values("child"), AllOf(SizeIs(1), outcome.values("parent")));
        EXPECT_THAT(outcome.values("refused"), AllOf(SizeIs(8), Each(HasSubstr("was forked"))));
        EXPECT_THAT(outcome.values("left"), ElementsAre("native:0"));
    }
}

TEST_F(Lifetime, APlugInCanBeUnloadedFiftyTimes) {
    host_plugin("reload", "native");
    host_plugin("reload", "opencl");
    host_plugin("reload", "gl-compute");
}

TEST_F(Lifetime, TheThreadThatLoadedAPlugInEndsWithoutWaitingForItsRenders) {
    host_plugin("thread", "opencl");
}

void expect_flat_memory(const Outcome& outcome) {
    EXPECT_THAT(outcome.values("growth"), SizeIs(3));
    for (const std::string& growth : outcome.values("growth")) {
        EXPECT_LT(std::stod(growth), 2) << growth;
    }
    EXPECT_THAT(outcome.values("launches"), ElementsAre("100000"));
    EXPECT_THAT(outcome.values("failures"), ElementsAre("20000"));
    const Outcome failing{0, outcome.output.substr(outcome.output.find("failing now"))};
    EXPECT_THAT(failing.values("source"), SizeIs(1));
}

TEST_F(Lifetime, ThreadsLaunchesAndFailedBuildsLeaveMemoryFlat) {
    expect_flat_memory(run({"leaks"}));
    has_native = true;
    expect_flat_memory(run({"leaks"}));
}

// On GL, since PoCL cannot work without files of its own.
TEST_F(Lifetime, AFullDiskCostsOnlyWhatNeedsAFile) {
    sees_gl = true;
    const Outcome outcome = run(
        {"full-disk"}, {{"POLYGLAZE_DEVICE", "gl-compute"}, {"MESA_SHADER_CACHE_DISABLE", "true"}});
    EXPECT_THAT(outcome.values("refused"),
                ElementsAre(HasSubstr("cannot write a temporary file"), HasSubstr("trace.json")));
    EXPECT_THAT(cache.files(), SizeIs(1));  // From before the disk was full.
}

TEST_F(Lifetime, WhatIsBeyondALimitIsRefusedWithLittleMemoryTimeAndStack) {
    EXPECT_THAT(run({"limits"}).values("refused"), AllOf(SizeIs(24), Each(HasSubstr("limit"))));
}

}  // namespace
}  // namespace polyglaze::test
