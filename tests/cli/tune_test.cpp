// The command `tune`. Which schedule wins depends on the clock, so no test depends on that.

#include "support.hpp"

namespace cli_test {
namespace {

using Tune = CommandLine;

TEST_F(Tune, ReportsTheTimesAndChangesNoByte) {
    noise(150, 90, 3).write_to_file("in.png");
    const Words own_cache{"POLYGLAZE_CACHE_DIR=cache"};
    const Words steps{"blur", "sigma=1"};
    ASSERT_EQ(polyglaze(joined({"run", "in.png", "before.png"}, steps), own_cache).status, 0);

    const Outcome outcome =
        polyglaze(joined({"tune", "--input", "in.png", "--seconds", "1"}, steps), own_cache);
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("result: 150x90, 3 channels of 8 bits\n"));
    EXPECT_THAT(outcome.out, testing::ContainsRegex("default: [0-9.]+ ms\nbest: "));

    const Outcome after =
        polyglaze(joined({"run", "in.png", "after.png", "--explain"}, steps), own_cache);
    const bool has_winner = outcome.out.find("times as fast") != std::string::npos;
    EXPECT_EQ(after.err.find("found by tuning") != std::string::npos, has_winner) << after;
    EXPECT_EQ(read_file("after.png"), read_file("before.png"));
}

TEST_F(Tune, TakesASizeAndAFormatInPlaceOfAFile) {
    const Outcome outcome = polyglaze(
        {"tune", "--size=64x32", "--format=gray16le", "--seconds=1e-9", "resize", "scale=2"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("result: 128x64, 1 channel of 16 bits\n"));
    EXPECT_THAT(outcome.out, HasSubstr("best: the default"));
}

TEST_F(Tune, RefusesWhatCouldNotWork) {
    const std::vector<std::pair<Words, std::string>> calls{
        {{"tune"}, "STEP"},
        {{"tune", "--seconds=0", "invert"}, "above 0"},
        {{"tune", "--format=nv12", "invert"}, "one plane"},
        {{"tune", "--size=8x8", "--input=in.png", "invert"}, "excludes"},
        {{"tune", "--depth=16", "invert"}, "--input"},
    };
    for (const auto& [call, cause] : calls) {
        const Outcome outcome = polyglaze(call);
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
    const Outcome outcome = polyglaze({"tune", "invert"}, {"POLYGLAZE_CACHE_LIMIT_MIB=0"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("the cache is off"));
}

}  // namespace
}  // namespace cli_test
