// The mock in the roles of other vendors' OpenCL drivers.

#include <gmock/gmock.h>

#include "client_test.hpp"
#include "drivers/opencl/api.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Vendor = ClientTest;

const std::string inexact_floats = std::to_string(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);

TEST_F(Vendor, AmdsPreferredGroupSizeIsNotItsLimit) {
    const Environment amd{{"MOCK_AMD_GROUP_SIZES", "1"}};
    EXPECT_THAT(run({"wide-group", "width=1024"}, amd).values("limit"), ElementsAre("1024"));
}

TEST_F(Vendor, AKernelsOwnLimitOnGroupsIsNamedAndARenderGoesElsewhere) {
    const Environment mali{{"MOCK_GPU", "1"}, {"MOCK_KERNEL_GROUP_SIZE", "64"}};
    EXPECT_THAT(error_of({"wide-group", "width=128"}, mali),
                HasSubstr("groups of 128, where the driver allows this kernel 64"));
    has_native = true;
    run({"render"}, mali);
}

TEST_F(Vendor, ADeviceThatCannotGiveRightPixelsIsListedWithTheReason) {
    const std::vector<std::pair<Environment, std::string>> cases{
        {{{"MOCK_VERSION", "1.1"}}, "it has OpenCL 1.1 Mock 23.1, and 1.2 is needed"},
        {{{"MOCK_BIG_ENDIAN", "1"}}, "big-endian"},
        {{{"MOCK_FLOAT_CONFIG", std::to_string(CL_FP_ROUND_TO_NEAREST)}}, "no infinity"},
        {{{"MOCK_FLOAT_CONFIG", std::to_string(CL_FP_INF_NAN | CL_FP_ROUND_TO_ZERO)}}, "nearest"}};
    for (const auto& [settings, reason] : cases) {
        const Outcome outcome = run({"devices"}, settings);
        EXPECT_THAT(outcome.values("device"), IsEmpty());
        EXPECT_THAT(outcome.values("unusable"), Contains(HasSubstr(reason)));
    }
}

TEST_F(Vendor, AGpuWithAnOldVersionIsNeverTried) {
    has_native = true;
    const Outcome outcome = run({"render"}, {{"MOCK_GPU", "1"}, {"MOCK_VERSION", "1.1"}});
    EXPECT_THAT(outcome.values("source"), IsEmpty());
}

TEST_F(Vendor, RemaindersOfMultiplesAreZeroAndOnlyInexactDivisionIsGuarded) {
    const Environment rusticl{{"MOCK_FLOAT_CONFIG", inexact_floats}, {"MOCK_PRINT_CODE", "1"}};
    EXPECT_THAT(run({"remainders"}, rusticl).output,
                AllOf(HasSubstr("0.9999999f / "), HasSubstr("+ 0.5")));
    EXPECT_THAT(run({"remainders"}, {{"MOCK_PRINT_CODE", "1"}}).output,
                AllOf(HasSubstr(" / "), Not(HasSubstr("+ 0.5")), HasSubstr("correctly-rounded")));
}

TEST_F(Vendor, AMemoryBarrierCoversTheWholeDevice) {
    for (const std::string version : {"2.0", "3.0"}) {
        const Outcome outcome = run(
            {"fences"}, {{"MOCK_GPU", "1"}, {"MOCK_VERSION", version}, {"MOCK_PRINT_CODE", "1"}});
        EXPECT_EQ(outcome.values("total"), Words{"4950"});
        EXPECT_THAT(outcome.output,
                    AllOf(HasSubstr("PGZ_SCOPED_FENCE"), HasSubstr("-cl-std=CL" + version)));
    }
}

TEST_F(Vendor, NvidiaKeepsItsOwnFence) {
    const Outcome outcome =
        run({"fences"},
            {{"MOCK_GPU", "1"}, {"MOCK_PLATFORM_NAME", "NVIDIA CUDA"}, {"MOCK_PRINT_CODE", "1"}});
    EXPECT_THAT(outcome.output, AllOf(HasSubstr("PGZ_FENCE"), Not(HasSubstr("-cl-std"))));
}

TEST_F(Vendor, AGpuWithoutSuchAFenceDeclinesTheKernel) {
    const Environment old{{"MOCK_GPU", "1"}, {"MOCK_VERSION", "1.2"}};
    EXPECT_THAT(error_of({"fences"}, old), HasSubstr("cover only one work group"));
    has_native = true;
    EXPECT_EQ(run({"fences"}, old).values("total"), Words{"4950"});
}

TEST_F(Vendor, ArgumentsFitTheRoomThatTheDeviceHas) {
    const Environment full_profile{{"MOCK_ARGUMENT_BYTES", "1024"}};
    const Environment embedded{{"MOCK_ARGUMENT_BYTES", "256"}};
    EXPECT_EQ(run({"arguments", "width=48", "height=58"}, full_profile).values("total"),
              Words{"58"});
    run({"parameters"}, embedded);
    EXPECT_THAT(error_of({"arguments", "width=2", "height=58"}, embedded),
                HasSubstr("room for arguments"));
    EXPECT_THAT(error_of({"arguments", "width=32", "height=1"}, embedded),
                HasSubstr("limit is 31"));
}

TEST_F(Vendor, IntelsCpuRuntimeBuildsWithoutItsOptimizer) {
    const Outcome outcome =
        run({"remainders"}, {{"MOCK_PLATFORM_NAME", "Intel(R) OpenCL"}, {"MOCK_PRINT_CODE", "1"}});
    EXPECT_THAT(outcome.values("options"), ElementsAre(HasSubstr("-cl-opt-disable")));
}

const Words large_scene{"render", "width=500", "height=400"};

TEST_F(Vendor, TilesShrinkBelowAWatchdogThatLeavesTheDeviceAlive) {
    const Outcome whole = run(large_scene, {{"MOCK_GPU", "1"}});
    EXPECT_EQ(whole.values("tiles"), Words{"1"});
    for (const char* is_late : {"", "1"}) {
        const Outcome cut =
            run(large_scene,
                {{"MOCK_GPU", "1"}, {"MOCK_WATCHDOG", "300"}, {"MOCK_WATCHDOG_LATE", is_late}});
        EXPECT_GT(std::stoi(cut.values("tiles").at(0)), 1);
        EXPECT_EQ(cut.values("pixels"), whole.values("pixels"));
    }
}

TEST_F(Vendor, APassThatTimesOutFailsItsTileAlthoughTheLaterOnesSucceed) {
    const Outcome outcome =
        run({"thumbnail", "width=512", "height=512"},
            {{"MOCK_GPU", "1"}, {"MOCK_WATCHDOG", "8000"}, {"MOCK_WATCHDOG_LATE", "1"}});
    EXPECT_GT(std::stoi(outcome.values("tiles").at(0)), 1);
}

TEST_F(Vendor, IfNoTileIsSmallEnoughTheErrorNamesBothCauses) {
    for (const char* is_late : {"", "1"}) {
        EXPECT_THAT(
            error_of({"render"}, {{"MOCK_WATCHDOG", "0"}, {"MOCK_WATCHDOG_LATE", is_late}}),
            HasSubstr("CL_OUT_OF_RESOURCES: the device lacks memory, or a kernel took too long"));
    }
}

TEST_F(Vendor, TilesShrinkAfterAWatchdogHasResetTheDevice) {
    const Outcome whole = run(large_scene, {{"MOCK_GPU", "1"}});
    const Outcome cut = run(large_scene, {{"MOCK_GPU", "1"},
                                          {"MOCK_WATCHDOG", "700"},
                                          {"MOCK_WATCHDOG_MILLISECONDS", "500"},
                                          {"MOCK_WATCHDOG_KILLS", "context"}});
    EXPECT_GT(std::stoi(cut.values("tiles").at(0)), 1);
    EXPECT_EQ(cut.values("pixels"), whole.values("pixels"));
}

// A device that fails at once has not timed out, so the large render may fail.
TEST_F(Vendor, ADeviceWhoseContextOrQueueWasKilledIsOpenedAfresh) {
    for (const char* victim : {"context", "queue"}) {
        const Outcome outcome =
            run({"again", "width=500", "height=400"}, {{"MOCK_GPU", "1"},
                                                       {"MOCK_WATCHDOG", "300"},
                                                       {"MOCK_WATCHDOG_LATE", "1"},
                                                       {"MOCK_WATCHDOG_KILLS", victim}});
        EXPECT_THAT(outcome.values("refused"), Each(HasSubstr("the device no longer works")));
        EXPECT_EQ(outcome.values("tiles"), Words{"1"});
    }
}

TEST_F(Vendor, PoclsCompilerIsKeptFromAFullDisk) {
    has_native = true;
    const Outcome outcome =
        run({"small-disk"}, {{"MOCK_GPU", "1"}, {"XDG_CACHE_HOME", cache.path()}});
    if (!outcome.values("unmounted").empty()) {
        GTEST_SKIP() << "the system allows no private mounts";
    }
    EXPECT_EQ(outcome.values("finisher"), Words{"native"});
    EXPECT_THAT(outcome.values("refused"),
                ElementsAre(AllOf(HasSubstr(cache.path() / "pocl"), HasSubstr("POCL_CACHE_DIR"))));
}

TEST_F(Vendor, PoclsCompilerIsKeptFromALimitOnFilesAlsoAtALaunch) {
    has_native = true;
    const Outcome outcome = run({"small-files"}, {{"MOCK_GPU", "1"},
                                                  {"POCL_CACHE_DIR", cache.path() / "pocl"},
                                                  {"POCL_WORK_GROUP_SPECIALIZATION", "1"}});
    EXPECT_EQ(outcome.values("finisher"), Words{"native"});
    EXPECT_THAT(outcome.values("refused"),
                AllOf(testing::SizeIs(2), Each(HasSubstr("limit on the size of files"))));
}

}  // namespace
}  // namespace polyglaze::test
