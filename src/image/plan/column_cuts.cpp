#include "image/plan/column_cuts.hpp"

#include <algorithm>
#include <limits>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

/// Times are in steps of a work group that has a compute unit to itself.
class ColumnCutter {
public:
    ColumnCutter(const BlockShape& block, const Size& blocks, std::int64_t warmup_steps)
        : columns_(blocks.width),
          steps_(blocks.height),
          resident_(std::max<std::int64_t>(block.resident_groups, 1)),
          units_(divide_up(block.min_groups, resident_)),
          least_parts_(divide_up(steps_, block.max_column_rows / block.size.height)),
          start_(heuristics::steps_to_start_sweep +
                 heuristics::work_in_warmup_step * static_cast<double>(warmup_steps)) {}

    ColumnCuts choose() {
        const std::int64_t least = std::max(divide_up(columns_ * least_parts_, units_),
                                            std::min(resident_, heuristics::min_resident_sweeps));
        for (std::int64_t groups = least; groups < least + heuristics::tried_sweep_counts;
             ++groups) {
            try_equal_parts(std::min(groups * units_ / columns_, steps_));
        }
        try_short_last_parts();
        return best_;
    }

private:
    void consider(const ColumnCuts& cuts, double time) {
        if (time < best_time_) {
            best_ = cuts;
            best_time_ = time;
        }
    }

    /// The groups are dealt out to the compute units in turn, so the first unit has the longest.
    void try_equal_parts(std::int64_t parts) {
        const ColumnCuts cuts{parts, steps_ / parts, steps_ % parts};
        const std::int64_t groups = divide_up(columns_ * parts, units_);
        // Groups run in waves, and the last takes as long even if it is not full.
        const std::int64_t slots =
            groups <= resident_ ? groups : divide_up(groups, resident_) * resident_;
        const std::int64_t steps =
            slots * cuts.steps + divide_up(columns_ * cuts.longer_parts, units_);
        const auto idle_slots = static_cast<double>(std::max<std::int64_t>(resident_ - groups, 0));
        consider(cuts, (static_cast<double>(steps) + static_cast<double>(slots) * start_) *
                           (1 + heuristics::loss_for_idle_slot * idle_slots));
    }

    /// One wave of long parts leaves some slots free. Those take the columns' ends one after
    /// another.
    void try_short_last_parts() {
        const std::int64_t long_parts = units_ * resident_ / columns_;
        const std::int64_t free_slots = units_ * resident_ - long_parts * columns_;
        if (long_parts < least_parts_ || free_slots == 0) {
            return;
        }
        const auto turns = static_cast<double>(divide_up(columns_, free_slots));
        for (std::int64_t steps = (steps_ - 1) / long_parts; steps > 0; --steps) {
            const std::int64_t rest = steps_ - long_parts * steps;
            const double time = static_cast<double>(steps) + start_;
            if (turns * (static_cast<double>(rest) + start_) > time) {
                return;
            }
            consider({long_parts + 1, steps}, static_cast<double>(resident_) * time);
        }
    }

    std::int64_t columns_;
    std::int64_t steps_;     // In a whole column.
    std::int64_t resident_;  // The groups that a compute unit has slots for.
    std::int64_t units_;
    std::int64_t least_parts_;
    double start_;  // The time that a group takes before its first block.
    ColumnCuts best_;
    double best_time_ = std::numeric_limits<double>::infinity();
};

}  // namespace

ColumnCuts cut_columns(const BlockShape& block, const Size& blocks, std::int64_t warmup_steps) {
    return ColumnCutter(block, blocks, warmup_steps).choose();
}

}  // namespace polyglaze::image
