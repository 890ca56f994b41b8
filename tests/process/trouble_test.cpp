// Renders on a driver that runs out of memory, stalls or fails.

#include <gmock/gmock.h>

#include "client_test.hpp"
#include "os/environment.hpp"

namespace polyglaze::test {
namespace {

using Trouble = ClientTest;

TEST_F(Trouble, TilesShrinkWhenAllocationsFail) {
    const Words scene{"render", "width=500", "height=400"};
    const Outcome whole = run(scene);
    const Outcome squeezed = run(scene, {{"MOCK_LARGEST_BUFFER", "30000"}});
    EXPECT_EQ(whole.values("tiles"), Words{"1"});
    EXPECT_GT(std::stoi(squeezed.values("tiles").at(0)), 6);
    EXPECT_EQ(squeezed.values("pixels"), whole.values("pixels"));
}

TEST_F(Trouble, ADeviceWithNoMemoryIsAnError) {
    const std::string error = error_of({"render"}, {{"MOCK_LARGEST_BUFFER", "0"}});
    EXPECT_NE(error.find("on opencl:0"), std::string::npos) << error;
    EXPECT_NE(error.find("ALLOCATION_FAILURE"), std::string::npos) << error;
}

TEST_F(Trouble, AStalledDeviceDoesNotHoldUpTheRender) {
    const auto client =
        start({"linger", "width=500", "height=900"}, {{"POCL_DEVICES", "pthread pthread"},
                                                      {"POLYGLAZE_DEVICE", "opencl:0,opencl:1"},
                                                      {"MOCK_STALL_LAST_DEVICE", "1"}});
    EXPECT_TRUE(client->wait_for("hanging"));
    EXPECT_TRUE(client->wait_for("done"));
}

double growth_in_second_half(const Words& figures) {
    return std::stod(figures.at(figures.size() - 1)) /
           std::stod(figures.at(figures.size() / 2 - 1));
}

const Environment two_devices_one_faulty{{"MOCK_FAULTS", "1"}, {"POCL_DEVICES", "pthread pthread"}};

TEST_F(Trouble, ASplitRenderOfAStreamFailsOver) {
    EXPECT_EQ(run({"split-fault"}, two_devices_one_faulty).values("failover"), Words{"opencl:0"});
}

// The client checks each job's pixels or its error, and that the next job works.
TEST_F(Trouble, WhicheverCallFailsTheJobEndsElsewhereOrWithAnError) {
    const Outcome outcome = run({"each-call"}, two_devices_one_faulty);
    EXPECT_GT(number_in(outcome, "failovers"), 50);
    EXPECT_GT(number_in(outcome, "errors"), 25);
}

TEST_F(Trouble, AStreamGoesOnInAnotherApiAndTheApplicationIsTold) {
    using testing::HasSubstr;
    sees_gl = true;
    const Outcome outcome = run({"one-launch"}, {{"MOCK_FAULTS", "1"}});
    const auto tells_the_cause = AllOf(HasSubstr("opencl:0"), HasSubstr("CL_INVALID_OPERATION"));
    EXPECT_THAT(outcome.values("finisher"), Words(3, "gl-compute:0"));
    EXPECT_THAT(outcome.values("failover"), AllOf(testing::SizeIs(3), Each(tells_the_cause)));
    EXPECT_THAT(outcome.output, HasSubstr("spilled to disk"));
    EXPECT_EQ(outcome.values("failed:"), outcome.values("failover"));
}

TEST_F(Trouble, WhicheverCallOfAPipelineFailsItsResultIsRight) {
    const Outcome outcome = run({"pipeline-faults"}, two_devices_one_faulty);
    EXPECT_GE(number_in(outcome, "survived"), 3);
}

TEST_F(Trouble, AStopEndsTheWaitForABuildThatHangs) {
    const Outcome outcome = run({"stop-builds"}, {{"MOCK_HANG_IN", "build"}});
    EXPECT_EQ(outcome.values("ended"),
              (Words{"cancelled", "cancelled", "cancelled", "cancelled", "interrupted"}));
}

TEST_F(Trouble, EightThreadsGetNoWrongPixelAmongRandomFaults) {
    const int seconds = std::stoi(os::environment("POLYGLAZE_SOAK_SECONDS").value_or("4"));
    const Outcome outcome =
        run({"soak", fmt::format("seconds={}", seconds)}, two_devices_one_faulty);
    fmt::print("{}", outcome.output);
    EXPECT_GT(number_in(outcome, "jobs"), 0);
    // A short soak is still building programs when it ends.
    if (seconds >= 300) {
        EXPECT_GT(number_in(outcome, "failovers"), seconds);
        // A third of the jobs name the faulty device, which must keep coming back.
        EXPECT_LT(number_in(outcome, "errors"), number_in(outcome, "jobs") / 4);
        EXPECT_LT(growth_in_second_half(outcome.values("heap")), 1.02);
        EXPECT_LT(growth_in_second_half(outcome.values("resident")), 1.1);
    }
}

}  // namespace
}  // namespace polyglaze::test
