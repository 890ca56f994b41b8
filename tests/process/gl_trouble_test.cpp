// Renders on a GL driver that runs out of memory, fails or is reset, or that lacks what Mesa has.

#include <gmock/gmock.h>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

class GlTrouble : public ClientTest, public testing::WithParamInterface<std::string> {
protected:
    /// The mock is the only driver, and by default its first device the only one in use.
    Outcome run_on_mock(Words arguments, Environment settings = {}) const {
        settings.emplace("__EGL_VENDOR_LIBRARY_FILENAMES", MOCK_EGL_LIST);
        settings.emplace("POLYGLAZE_OPENCL_VENDORS", cache.path() / "absent");
        settings.emplace("POLYGLAZE_DEVICE", GetParam() + ":0");
        settings.emplace("GALLIVM_PERF", "nopt");
        settings.emplace("LP_NUM_THREADS", "0");
        return run(std::move(arguments), std::move(settings));
    }
};
INSTANTIATE_TEST_SUITE_P(Each, GlTrouble, testing::Values("gl-compute", "gl-fragment"));

// The client checks each job's pixels or its error, and that the next job works.
TEST_P(GlTrouble, WhicheverCallFailsTheJobEndsElsewhereOrWithAnError) {
    const Outcome outcome = run_on_mock({"each-call"}, {{"MOCK_GL_FAULTS", GetParam()}});
    EXPECT_GT(number_in(outcome, "failovers"), 100);
    EXPECT_GT(number_in(outcome, "errors"), 100);
    EXPECT_THAT(outcome.values("context"), testing::IsEmpty());
}

TEST_P(GlTrouble, WhicheverCallOfAReplayFailsItIsRightOrAnErrorAndTheNextIsRight) {
    const Outcome outcome = run_on_mock({"pipeline-faults"}, {{"MOCK_GL_FAULTS", GetParam()}});
    EXPECT_GE(number_in(outcome, "survived"), 10);
}

TEST_P(GlTrouble, TilesShrinkWhenAllocationsFail) {
    const Words scene{"render", "width=500", "height=400"};
    const Outcome whole = run_on_mock(scene);
    const Outcome squeezed = run_on_mock(scene, {{"MOCK_GL_LARGEST_ALLOCATION", "30000"}});
    EXPECT_GT(number_in(squeezed, "tiles"), 4 * number_in(whole, "tiles"));
    EXPECT_EQ(squeezed.values("pixels"), whole.values("pixels"));
}

TEST_P(GlTrouble, AFormatThatTheDriverRefusesIsReplaced) {
    EXPECT_EQ(run_on_mock({"render"}, {{"MOCK_GL_REFUSES_RED", "1"}}).values("pixels"),
              run_on_mock({"render"}).values("pixels"));
}

TEST_P(GlTrouble, AContextIsMadeInWhicheverWayTheDriverAllows) {
    for (const char* lack :
         {"MOCK_EGL_NEEDS_SURFACE", "MOCK_EGL_ONLY_WINDOWS", "MOCK_EGL_NO_RESETS"}) {
        EXPECT_THAT(run_on_mock({"render"}, {{lack, "1"}}).values("pixels"), testing::SizeIs(1))
            << lack;
    }
}

}  // namespace
}  // namespace polyglaze::test
