// Generated kernels under Oclgrind, which logs races and accesses outside their memory.

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>

#include "client_test.hpp"

namespace polyglaze::test {
namespace {

class Simulator : public ClientTest {
protected:
    std::string complaints_about(const char* scenario, bool as_gpu, bool finds_races = true) {
        const std::string log = folder.path() / "log";
        outcome = run({scenario}, {{"POLYGLAZE_OPENCL_VENDORS", SIMULATED_DRIVER},
                                   {"SIMULATE_GPU", as_gpu ? "1" : ""},
                                   {"OCLGRIND_DATA_RACES", finds_races ? "1" : "0"},
                                   {"OCLGRIND_MAX_ERRORS", "9"},
                                   {"OCLGRIND_LOG", log}});
        std::ifstream file(log);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    ScratchFolder folder;
    Outcome outcome;
};

TEST_F(Simulator, DetectsADeliberateFault) {
    EXPECT_THAT(complaints_about("race", true),
                AllOf(testing::HasSubstr("data race"), testing::HasSubstr("Invalid write")));
}

TEST_F(Simulator, FindsNoRaceAndNoStrayAccessEvenWithWildIndices) {
    for (const bool as_gpu : {true, false}) {
        EXPECT_EQ(complaints_about("passes", as_gpu), "");
        EXPECT_EQ(outcome.values("device"), Words{"Oclgrind Simulator"});
    }
}

// Invocations race to mark a page as read, on purpose: all of them store the same word.
TEST_F(Simulator, FindsNoStrayAccessInPages) {
    EXPECT_EQ(complaints_about("pages", true, false), "");
    EXPECT_THAT(outcome.output, testing::HasSubstr("in pages"));
}

}  // namespace
}  // namespace polyglaze::test
