// Renders on a driver that runs out of memory, or stalls.

#include "client_test.hpp"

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

}  // namespace
}  // namespace polyglaze::test
