// The native device in whole processes: how it is chosen, its cache, its threads, and forks.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class NativeDevice : public ClientTest {
protected:
    NativeDevice() { has_native = true; }

    /// Starts no other driver, so that the process has no threads but ours.
    Outcome run_alone(Words arguments, Environment settings = {}) const {
        settings.emplace("POLYGLAZE_DEVICE", "native");
        return run(std::move(arguments), std::move(settings));
    }

    static auto is_native() { return ElementsAre(HasSubstr(" with ")); }
};

TEST_F(NativeDevice, ItComesBeforeOtherCpusAndAfterAGpu) {
    sees_gl = true;
    EXPECT_THAT(run({"render"}).values("device"), is_native());
    EXPECT_THAT(run({"render"}, {{"POLYGLAZE_DEVICE", "cpu"}}).values("device"), is_native());
    EXPECT_THAT(run({"render"}, {{"POLYGLAZE_DEVICE", "all"}}).values("device"), is_native());
    EXPECT_THAT(run({"render"}, {{"MOCK_GPU", "1"}}).values("source"), Not(IsEmpty()));
}

TEST_F(NativeDevice, ItTakesOverFromAGpuThatFails) {
    sees_gl = true;
    const Environment failing{
        {"MOCK_GPU", "1"}, {"MOCK_LARGEST_BUFFER", "0"}, {"POCL_DEVICES", "pthread pthread"}};
    const Outcome outcome = run({"render"}, failing);
    EXPECT_THAT(outcome.values("allocation"), Not(IsEmpty()));
    EXPECT_THAT(outcome.values("device"), is_native());
}

TEST_F(NativeDevice, WithoutAGpuNoOtherDriverIsProbedOrLoaded) {
    if (std::filesystem::exists("/dev/dri") || std::filesystem::exists("/dev/nvidiactl")) {
        GTEST_SKIP() << "this machine may have a GPU";
    }
    sees_gl = probes = true;
    const Environment logged{{"POLYGLAZE_OPENCL_VENDORS", "libpocl.so.2"}, {"LD_DEBUG", "files"}};
    EXPECT_THAT(run({"render"}, logged).output,
                AllOf(HasSubstr("libpolyglaze-native"), Not(HasSubstr("libpocl")),
                      Not(HasSubstr("libEGL")), Not(HasSubstr("polyglaze-probe"))));
}

TEST_F(NativeDevice, ItsCodeIsCachedForEachInstructionSet) {
    const Outcome cold = run_alone({"render"});
    EXPECT_THAT(cold.values("compiled"), ElementsAre(Not("0")));

    const Outcome warm = run_alone({"render", "width=641", "stops=1"}, {{"LD_DEBUG", "files"}});
    EXPECT_THAT(warm.values("compiled"), ElementsAre("0"));
    EXPECT_THAT(warm.output, Not(HasSubstr("libpolyglaze-native")));

    const Outcome narrow = run_alone({"render"}, {{"POLYGLAZE_CPU", "sse2"}});
    EXPECT_EQ(narrow.values("compiled") == Words{"0"},
              narrow.values("device") == cold.values("device"));
}

TEST_F(NativeDevice, AWrongSettingIsRefusedByName) {
    EXPECT_THAT(error_of({"render"}, {{"POLYGLAZE_CPU", "avx"}}),
                HasSubstr("POLYGLAZE_CPU is 'avx'"));
    EXPECT_THAT(error_of({"render"}, {{"POLYGLAZE_THREADS", "-1"}}),
                HasSubstr("POLYGLAZE_THREADS is '-1'"));
}

TEST_F(NativeDevice, ItWorksBesidePoclAndLlvmpipeInAnyOrder) {
    sees_gl = true;
    Words apis{"gl-compute", "native", "opencl"};
    do {
        std::filesystem::remove_all(cache.path());
        const Outcome outcome =
            run({"in-order"}, {{"ORDER", apis[0] + " " + apis[1] + " " + apis[2]},
                               {"MESA_SHADER_CACHE_DISABLE", "true"}});
        EXPECT_THAT(outcome.values("used"),
                    ElementsAre(apis[0], apis[1], apis[2], apis[0], apis[1], apis[2]));
    } while (std::ranges::next_permutation(apis).found);
}

TEST_F(NativeDevice, ItCopiesNoPixelsOfACropEvenWhenItSharesTheRender) {
    sees_gl = true;
    const Outcome outcome = run({"copies"});
    EXPECT_THAT(outcome.values("alone"), ElementsAre("0 reads, 0 uploads"));
    EXPECT_THAT(outcome.values("prepared"), ElementsAre("0 reads, 0 uploads"));
    // The devices take tiles in turn, and only those of GL are copied.
    const int tiles = std::stoi(outcome.values("tiles").at(0));
    EXPECT_GE(tiles, 4);
    EXPECT_THAT(outcome.values("shared"),
                ElementsAre(fmt::format("{0} reads, {0} uploads", (tiles + 1) / 2)));
}

TEST_F(NativeDevice, OnlyLargeImagesStartThreadsAndNoMoreThanAreSet) {
    for (const char* threads : {"1", "3"}) {
        const Outcome outcome = run_alone({"threads"}, {{"POLYGLAZE_THREADS", threads}});
        EXPECT_THAT(outcome.values("small"), ElementsAre("1"));
        EXPECT_THAT(outcome.values("large"), ElementsAre(threads));
        EXPECT_THAT(outcome.values("raised"), ElementsAre("4"));
    }
}

TEST_F(NativeDevice, ItKeepsToTheAffinity) {
    EXPECT_THAT(run_alone({"one-core"}).values("large"), ElementsAre("1"));
}

TEST_F(NativeDevice, ItWorksAloneIfNoThreadCanBeStarted) {
    EXPECT_THAT(run_alone({"no-threads"}, {{"POLYGLAZE_THREADS", "3"}}).values("large"),
                ElementsAre("1"));
}

TEST_F(NativeDevice, ALackOfMemoryIsAnErrorAfterWhichItWorks) {
    for (const char* cache_limit : {"0", "256"}) {
        EXPECT_THAT(run_alone({"little-memory"}, {{"POLYGLAZE_CACHE_LIMIT_MIB", cache_limit}})
                        .values("outcome"),
                    AllOf(SizeIs(10), Contains("refused"), Contains("right")));
    }
}

/// With one arena, malloc reserves no address space for the compiler's threads.
TEST_F(NativeDevice, TheWidestMedianTakesOnlyTheThreadsWhoseScratchMemoryFits) {
    EXPECT_THAT(run_alone({"wide-median"}, {{"MALLOC_ARENA_MAX", "1"}}).values("threads"),
                ElementsAre("1"));
}

TEST_F(NativeDevice, AFullDiskCostsOnlyWhatNeedsAFile) {
    const Outcome outcome = run({"full-disk"}, {{"POLYGLAZE_OPENCL_VENDORS", cache.path()}});
    EXPECT_THAT(outcome.values("refused"),
                ElementsAre(HasSubstr("cannot write a temporary file"), HasSubstr("trace.json")));
    EXPECT_THAT(cache.files(), IsEmpty());
}

TEST_F(NativeDevice, AChildThatIsForkedDuringRendersUsesWhatItInheritsAndStartsItsOwnThreads) {
    EXPECT_THAT(run_alone({"busy-fork"}, {{"POLYGLAZE_THREADS", "2"}}).values("large"),
                ElementsAre("2"));
}

TEST_F(NativeDevice, TheApplicationKeepsItsSignalHandlersAndItsLocale) {
    const Environment german{{"LOCPATH", LOCALE_FOLDER}, {"LC_ALL", "de_DE"}};
    const Outcome outcome = run_alone({"cpp-locale"}, german);
    std::filesystem::remove_all(cache.path());
    EXPECT_EQ(run_alone({"signals"}).values("pixels"), outcome.values("pixels"));
}

TEST_F(NativeDevice, TheExitWaitsForARenderOnAnotherThread) {
    EXPECT_THAT(run_alone({"exit-early"}).values("progress"), Contains("1"));
}

}  // namespace
}  // namespace polyglaze::test
