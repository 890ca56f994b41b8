// Renders on a CUDA driver that refuses calls, loses its context, crashes or is too old.

#include <gmock/gmock.h>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class CudaTrouble : public ClientTest {
protected:
    /// The only devices are the two of the mock.
    Outcome run_on_mock(Words arguments, Environment settings) const {
        settings.emplace("LD_LIBRARY_PATH", MOCK_CUDA_FOLDER);
        settings.emplace("POLYGLAZE_OPENCL_VENDORS", no_manifests.path());
        return run(std::move(arguments), std::move(settings));
    }

    /// The client checks each job's pixels or its error, and that the next job works.
    Outcome sweep(const char* scenario) const {
        Outcome outcome = run_on_mock({scenario}, {{"MOCK_CUDA_FAULTS", "1"}});
        EXPECT_THAT(outcome.values("leaked"), IsEmpty());
        EXPECT_THAT(outcome.values("freed"), Contains("all contexts"));
        // The mock prints such a line when work touches freed memory.
        EXPECT_THAT(outcome.values("mock"), IsEmpty());
        return outcome;
    }
};

TEST_F(CudaTrouble, WhicheverCallFailsTheJobEndsElsewhereOrWithAnErrorAndNothingLeaks) {
    const Outcome outcome = sweep("each-call");
    EXPECT_GT(number_in(outcome, "failovers"), 100);
    EXPECT_GT(number_in(outcome, "errors"), 100);
}

TEST_F(CudaTrouble, WhicheverCallOfAReplayFailsItsResultIsRightAndNothingLeaks) {
    EXPECT_GE(number_in(sweep("pipeline-faults"), "survived"), 10);
}

TEST_F(CudaTrouble, AGoodDriverIsProbedAndOneThatCrashesIsNamedAndSkipped) {
    probes = true;
    EXPECT_THAT(run_on_mock({"devices"}, {}).values("probed"), ElementsAre("true", "true"));
    for (const auto& [step, words] : {std::pair{"load", "it crashed while it was loaded"},
                                      {"list", "it crashed while it listed its devices"},
                                      {"build", "it crashed in a self-test on "}}) {
        SCOPED_TRACE(step);
        std::filesystem::remove_all(cache.path());
        const Outcome listing = run_on_mock({"devices"}, {{"MOCK_ABORT_IN", step}});
        EXPECT_THAT(listing.values("unusable"),
                    Contains(AllOf(HasSubstr("CUDA"), HasSubstr(words))));
        EXPECT_THAT(listing.values("device"), IsEmpty());
    }
}

TEST_F(CudaTrouble, OnlyTheCardThatGivesWrongPixelsIsLeftOut) {
    probes = true;
    const Outcome listing = run_on_mock({"devices"}, {{"MOCK_LIE_ON_LAST_DEVICE", "1"}});
    EXPECT_THAT(listing.values("device"), ElementsAre(HasSubstr("Mock GPU 0")));
    EXPECT_THAT(listing.values("unusable"),
                Contains(AllOf(HasSubstr("Mock GPU 1"), HasSubstr("wrong"))));
}

TEST_F(CudaTrouble, AnOldDriverAnOldCardAndNoCardAreExplained) {
    const auto reasons = [&](const char* setting, const char* value) {
        const Outcome listing = run_on_mock({"devices"}, {{setting, value}});
        EXPECT_THAT(listing.values("device"), IsEmpty()) << setting;
        return listing.values("unusable");
    };
    EXPECT_THAT(reasons("MOCK_CUDA_VERSION", "10020"), Contains(HasSubstr("CUDA 10.2")));
    EXPECT_THAT(reasons("MOCK_CUDA_ARCHITECTURE", "35"), Contains(HasSubstr("older than Maxwell")));
    EXPECT_THAT(reasons("MOCK_CUDA_DEVICES", "0"), Contains(HasSubstr("CUDA_ERROR_NO_DEVICE")));
}

}  // namespace
}  // namespace polyglaze::test
