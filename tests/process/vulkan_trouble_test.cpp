// Renders on a Vulkan driver that refuses calls, loses its device, or crashes.

#include <gmock/gmock.h>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class VulkanTrouble : public ClientTest {
protected:
    /// The only devices are the mock, as `vulkan:0`, and lavapipe itself.
    Outcome run_on_mock(Words arguments, Environment settings) const {
        settings.emplace("VK_DRIVER_FILES", MOCK_VULKAN_MANIFEST ":" LAVAPIPE_MANIFEST);
        settings.emplace("POLYGLAZE_OPENCL_VENDORS", no_manifests.path());
        settings.emplace("GALLIVM_PERF", "nopt");
        settings.emplace("LP_NUM_THREADS", "0");
        return run(std::move(arguments), std::move(settings));
    }

    /// The client checks each job's pixels or its error, and that the next job works.
    Outcome sweep(const char* scenario, Environment settings) const {
        settings.emplace("MOCK_VULKAN_FAULTS", "1");
        Outcome outcome = run_on_mock({scenario}, std::move(settings));
        EXPECT_THAT(outcome.values("leaked"), IsEmpty());
        EXPECT_GT(outcome.values("opened").size(), 5);
        EXPECT_EQ(outcome.values("closed").size(), outcome.values("opened").size());
        return outcome;
    }
};

TEST_F(VulkanTrouble, WhicheverCallFailsTheJobEndsElsewhereOrWithAnErrorAndNothingLeaks) {
    const Outcome outcome = sweep("each-call", {});
    EXPECT_GT(number_in(outcome, "failovers"), 100);
    EXPECT_GT(number_in(outcome, "errors"), 100);
}

// The minimal device has no push descriptors, so the calls for descriptor sets fail too.
TEST_F(VulkanTrouble, WhicheverCallOfAReplayFailsItsResultIsRightAndNothingLeaks) {
    const Outcome outcome = sweep("pipeline-faults", {{"MOCK_VULKAN_MINIMAL", "1"}});
    EXPECT_GE(number_in(outcome, "survived"), 10);
}

TEST_F(VulkanTrouble, ADriverThatCrashesIsNamedAndSkippedAndTheOtherWorks) {
    probes = true;
    for (const auto& [step, words] : {std::pair{"load", "it crashed while it was loaded"},
                                      {"list", "it crashed while it listed its devices"},
                                      {"build", "it crashed in a self-test on "}}) {
        SCOPED_TRACE(step);
        std::filesystem::remove_all(cache.path());
        const Environment crashing{{"MOCK_ABORT_IN", step}};
        const Outcome listing = run_on_mock({"devices"}, crashing);
        EXPECT_THAT(listing.values("unusable"),
                    Contains(AllOf(HasSubstr(MOCK_VULKAN_MANIFEST), HasSubstr(words))));
        EXPECT_THAT(listing.values("probed"), ElementsAre("true"));
        EXPECT_THAT(run_on_mock({"render"}, crashing).values("device"),
                    ElementsAre(HasSubstr("llvmpipe")));
    }
}

}  // namespace
}  // namespace polyglaze::test
