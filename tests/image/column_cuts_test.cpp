// How the columns of a GPU's sweep are cut into work groups.

#include "image/plan/column_cuts.hpp"

#include <gtest/gtest.h>

#include <random>

namespace polyglaze::image::test {
namespace {

BlockShape block_for(std::int64_t compute_units, std::int64_t resident_groups,
                     std::int64_t max_column_steps) {
    BlockShape block;
    block.size = {128, 8};
    block.resident_groups = resident_groups;
    block.min_groups = compute_units * resident_groups;
    block.max_column_rows = max_column_steps * block.size.height;
    return block;
}

TEST(ColumnCuts, CoverAColumnWithNoEmptyAndNoOverlongPart) {
    std::mt19937 random(1);
    const auto up_to = [&](std::int64_t most) {
        return std::uniform_int_distribution<std::int64_t>(1, most)(random);
    };
    for (int round = 0; round < 5000; ++round) {
        const std::int64_t max_steps = up_to(64);
        const BlockShape block = block_for(up_to(140), up_to(6), max_steps);
        const Size blocks{up_to(100), up_to(round % 2 == 0 ? 10 : 1000)};
        const ColumnCuts cuts = cut_columns(block, blocks, up_to(4) - 1);
        const std::int64_t covered = cuts.parts * cuts.steps + cuts.longer_parts;
        ASSERT_LT(cuts.longer_parts, cuts.parts) << round;
        ASSERT_GE(covered, blocks.height) << round;
        ASSERT_LT(covered - cuts.steps, blocks.height) << round;
        ASSERT_LE(cuts.steps + (cuts.longer_parts > 0 ? 1 : 0), max_steps) << round;
    }
}

TEST(ColumnCuts, FillEverySlotOnceIfTheColumnsDivideThem) {
    const ColumnCuts cuts = cut_columns(block_for(100, 3, 64), {50, 360}, 2);
    EXPECT_EQ(cuts.parts, 6);
    EXPECT_EQ(cuts.steps, 60);
}

}  // namespace
}  // namespace polyglaze::image::test
