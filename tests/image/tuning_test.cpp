// The tuner's search, on a simulated device with a simulated clock.

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "image/plan/tuning/neighbors.hpp"
#include "image/plan/tuning/search.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

/// Searches for a blur on a GPU. The tests say how long each block takes, and which give other
/// bytes.
class Search : public testing::Test, public Trials {
public:
    static constexpr double build_seconds = 0.5;
    static constexpr double default_seconds = 0.001;

    SearchResult search(const std::optional<Schedule>& earlier_winner = std::nullopt) {
        return search_schedules({planned.shape, planned.device, by_default, earlier_winner}, *this);
    }

    const BlockShape& block_of(const Schedule& schedule) const {
        return schedule.nodes[planned.graph.results[0]].block;
    }

    /// The default schedule with one option changed.
    Schedule other() const {
        Schedule schedule = by_default;
        BlockShape& block = schedule.nodes[planned.graph.results[0]].block;
        block.tries_opaque = !block.tries_opaque;
        return schedule;
    }

    double seconds_left() override { return left; }
    std::size_t batch_size() const override { return 8; }

    void build(std::span<const Schedule> schedules, double max_seconds) override {
        for (const Schedule& schedule : schedules) {
            EXPECT_NO_THROW(validate(schedule, planned.shape, planned.device));
        }
        left -= std::min(build_seconds, max_seconds);
    }

    std::optional<double> time(const Schedule& schedule, double max_seconds) override {
        const double jitter = noise * static_cast<double>(random() % 1000) / 1000;
        const double seconds = default_seconds * (slowness(block_of(schedule)) + jitter);
        left -= std::clamp(max_seconds, 0.0, seconds);
        return seconds <= max_seconds ? std::optional(seconds) : std::nullopt;
    }

    std::optional<bool> has_default_bytes(const Schedule& schedule, double /*limit*/) override {
        return !is_wrong(block_of(schedule));
    }

    void keep(const std::optional<Schedule>& winner) override { kept.push_back(winner); }

    const Planned planned{with(source(), "blur", "sigma", 2)};
    const Schedule by_default = planned.plan.schedule;
    std::function<double(const BlockShape&)> slowness = [](const BlockShape&) { return 1.0; };
    std::function<bool(const BlockShape&)> is_wrong = [](const BlockShape&) { return false; };
    double noise = 0.01;
    double left = 20;
    std::mt19937 random{1};
    std::vector<std::optional<Schedule>> kept;
};

TEST_F(Search, ClimbsThroughSeveralGainsAndKeepsEachAtOnce) {
    const BlockShape& first = block_of(by_default);
    slowness = [&](const BlockShape& block) {
        if (block.max_unrolled_halo != first.max_unrolled_halo) {
            return 2.0;  // It is no sweep, or a slow one.
        }
        return (block.tries_opaque != first.tries_opaque ? 0.8 : 1) *
               (block.max_window_rows != first.max_window_rows ? 0.5 : 1);
    };
    const SearchResult result = search();

    ASSERT_TRUE(result.winner);
    EXPECT_NEAR(result.best_seconds / result.default_seconds, 0.4, 0.02);
    EXPECT_EQ(kept.back(), result.winner);
    EXPECT_THAT(describe_changes(by_default, *result.winner, planned.graph, planned.shape),
                testing::HasSubstr("window rows "));
    EXPECT_GE(left, 0);
}

TEST_F(Search, KeepsNothingThatWinsOnlyByNoise) {
    noise = 0.5;
    const SearchResult result = search();

    EXPECT_GT(result.tried, 20);
    EXPECT_THAT(kept, testing::IsEmpty());
    EXPECT_EQ(result.best_seconds, result.default_seconds);
}

TEST_F(Search, DropsAFasterScheduleWithOtherBytes) {
    is_wrong = [&](const BlockShape& block) {
        return block.tries_opaque != block_of(by_default).tries_opaque;
    };
    slowness = [&](const BlockShape& block) { return is_wrong(block) ? 0.5 : 1; };
    const SearchResult result = search();

    EXPECT_GT(result.rejected, 0);
    EXPECT_THAT(kept, testing::IsEmpty());
}

TEST_F(Search, GivesUpOnSchedulesThatTakeFarTooLong) {
    slowness = [&](const BlockShape& block) { return block == block_of(by_default) ? 1 : 1e9; };
    const SearchResult result = search();

    EXPECT_FALSE(result.winner);
    EXPECT_GE(left, 0);
}

TEST_F(Search, MakesAnEarlierWinnerWinAgain) {
    const Schedule earlier = other();
    left = 1;
    EXPECT_FALSE(search(earlier).winner);
    EXPECT_THAT(kept, testing::ElementsAre(std::nullopt));

    left = 1;
    slowness = [&](const BlockShape& block) { return block == block_of(earlier) ? 0.5 : 1; };
    EXPECT_EQ(search(earlier).winner, earlier);
}

}  // namespace
}  // namespace polyglaze::image::test
