#include "image/plan/tiling/fit_plan.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/plan/tiling/split_points.hpp"
#include "image/plan/tiling/tile_model.hpp"
#include "os/scratch_file.hpp"

namespace polyglaze::image {
namespace {

std::uint64_t peak_of(const std::vector<Tiling>& tilings, std::uint64_t Tiling::*bytes) {
    std::uint64_t peak = 0;
    for (const Tiling& tiling : tilings) {
        peak = std::max(peak, tiling.*bytes);
    }
    return peak;
}

bool can_make_scratch_file() {
    try {
        const os::ScratchFile file;
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Tries ways to store a render's images under one set of limits, and keeps the best.
class PlanFitter {
public:
    PlanFitter(const FitRequest& request, const TileLimits& limits)
        : request_(request), limits_(limits) {
        choose_unsplit();
        try_plan(unsplit_, unsplit_storage_);
        if (best_ && std::ranges::none_of(best_->tilings, std::bind_front(is_costly, limits))) {
            return;
        }
        least_work_ = work_of(*unsplit_, [](std::size_t /*phase*/) { return 1; });
        if (best_) {
            weigh_best();
        }
        if (request.may_split && (!best_ || work_ > heuristics::min_work_to_split)) {
            try_splits();
        }
    }

    /// Whether a plan fits, and does not repeat work out of all proportion.
    bool has_succeeded() const {
        return best_ && (work_ <= heuristics::min_work_to_refuse ||
                         work_ <= heuristics::max_tolerated_redundancy * least_work_);
    }

    std::optional<FittedPlan>& best() { return best_; }

    /// Why it has not succeeded.
    std::string obstacle() const {
        if (!best_) {
            return error_;
        }
        return fmt::format(
            "within a memory limit of {}, tiles are so small for the filters' reach that the work "
            "would be repeated {:.0f} times",
            base::describe_bytes(limits_.memory), work_ / least_work_);
    }

private:
    static bool is_costly(const TileLimits& limits, const Tiling& tiling) {
        return tiling.redundancy * tiling.waiting > heuristics::max_redundancy ||
               holds_much_of_stream(tiling.bytes, limits);
    }

    /// Images that are read anywhere are spilled if they do not fit the device whole.
    void choose_unsplit() {
        const hal::Description& device = request_.device;
        std::uint64_t memory = limits_.memory;
        if (limits_.streams && uses_host_memory(device)) {
            memory = std::min(memory, heuristics::max_held_stream_bytes);
        }
        unsplit_storage_.spills_streams = request_.has_spilled_streams;
        unsplit_ = request_.plan_with(unsplit_storage_);
        if (device.has_buffers && !whole_images_fit(*unsplit_, request_.graph, device, memory)) {
            unsplit_storage_.spills = true;
            unsplit_ = request_.plan_with(unsplit_storage_);
        }
    }

    /// The sum over the phases of their necessary work, each times `factor(index)`.
    double work_of(const Plan& plan, const auto& factor) {
        double work = 0;
        for (std::size_t index = 0; index < plan.phases.size(); ++index) {
            const TileModel model(plan, request_.graph, plan.phases[index], request_.device,
                                  limits_, areas_);
            work += model.work_of(model.extent()) * factor(index);
        }
        return work;
    }

    double work_of(const FittedPlan& fitted) {
        return work_of(*fitted.plan,
                       [&](std::size_t phase) { return fitted.tilings[phase].redundancy; });
    }

    double score_of(const FittedPlan& fitted) {
        const double work = work_of(fitted);
        const double with_waiting = work_of(*fitted.plan, [&](std::size_t phase) {
            return fitted.tilings[phase].redundancy * fitted.tilings[phase].waiting;
        });
        return with_waiting / work *
               cost_of(work / least_work_, peak_of(fitted.tilings, &Tiling::bytes), limits_);
    }

    void weigh_best() {
        work_ = work_of(*best_);
        score_ = score_of(*best_);
    }

    /// Returns whether it is the best so far.
    bool try_plan(std::shared_ptr<const Plan> plan, const PlanStorage& storage) {
        FittedPlan fitted{std::move(plan), storage, {}};
        try {
            fitted.tilings = make_tilings(*fitted.plan, request_.graph, request_.device, limits_);
        } catch (const Error& error) {
            error_ = error.what();
            return false;
        }
        if (best_ && score_of(fitted) >= score_) {
            return false;
        }
        best_ = std::move(fitted);
        return true;
    }

    bool should_secure_streams(const std::vector<NodeId>& completed) const {
        const auto is_as_large = [&](NodeId node) {
            return Packing{rgba32f}.bytes(request_.graph.nodes[node].size) >=
                   request_.bytes_to_secure;
        };
        return request_.bytes_to_secure > 0 && std::ranges::any_of(completed, is_as_large) &&
               can_make_scratch_file();
    }

    void try_storage(PlanStorage storage) {
        storage.spills_streams |=
            request_.has_spilled_streams || should_secure_streams(storage.completed);
        if (try_plan(request_.plan_with(storage), storage)) {
            weigh_best();
        }
    }

    /// A device without buffers cannot read a spilled image anywhere.
    bool can_spill() const {
        const auto is_bounded = [](const Graph::Edge& edge) { return edge.footprint.is_bounded(); };
        return request_.device.has_buffers || std::ranges::all_of(request_.graph.edges, is_bounded);
    }

    bool should_spill() const {
        if (!has_succeeded()) {
            return true;
        }
        const bool would_gain =
            work_ > heuristics::max_redundancy_before_spilling * least_work_ ||
            peak_of(best_->tilings, &Tiling::row_bytes) > heuristics::max_held_row_bytes;
        return would_gain && can_make_scratch_file();
    }

    void try_splits() {
        std::vector<bool> costly(unsplit_->phases.size(), true);
        for (std::size_t index = 0; best_ && index < costly.size(); ++index) {
            costly[index] = is_costly(limits_, best_->tilings[index]);
        }
        const std::vector<std::vector<NodeId>> splits =
            ways_to_split(*unsplit_, request_.graph, costly);
        for (const std::vector<NodeId>& completed : splits) {
            try_storage({.completed = completed, .spills = unsplit_storage_.spills});
        }
        if (!should_spill()) {
            return;
        }
        if (limits_.streams) {
            try_storage({.spills = unsplit_storage_.spills, .spills_streams = true});
        }
        for (std::size_t index = 0; index < splits.size() && can_spill(); ++index) {
            try_storage({.completed = splits[index], .spills = true});
        }
    }

    const FitRequest& request_;
    TileLimits limits_;
    std::vector<Rect> areas_;

    PlanStorage unsplit_storage_;
    std::shared_ptr<const Plan> unsplit_;
    double least_work_ = 0;

    std::optional<FittedPlan> best_;
    double work_ = 0;  // This and the score stay 0 if the first plan is good enough.
    double score_ = 0;
    std::string error_;  // Of the latest plan that did not fit, which needed least.
};

/// The least memory with which the render would succeed, within a factor of 2, if there is any.
std::optional<std::uint64_t> memory_that_would_do(const FitRequest& request) {
    TileLimits limits = request.limits;
    const std::uint64_t least = std::min(limits.memory, limits.host_memory);
    limits.memory = limits.host_memory = TileLimits::unlimited;
    if (!PlanFitter(request, limits).has_succeeded()) {
        return std::nullopt;
    }
    for (std::uint64_t bytes = std::bit_floor(least | 1) << 1; bytes != 0; bytes <<= 1) {
        limits.memory = std::max(bytes, request.limits.memory);
        limits.host_memory = std::max(bytes, request.limits.host_memory);
        if (PlanFitter(request, limits).has_succeeded()) {
            return bytes;
        }
    }
    return std::nullopt;
}

}  // namespace

FittedPlan fit_plan(const FitRequest& request) {
    PlanFitter fitter(request, request.limits);
    if (!fitter.has_succeeded()) {
        if (const std::optional<std::uint64_t> bytes = memory_that_would_do(request)) {
            base::fail(ErrorCode::limit_exceeded, "{}; the render would fit in {}",
                       fitter.obstacle(), base::describe_bytes(*bytes));
        }
    }
    if (!fitter.best()) {
        base::fail(ErrorCode::limit_exceeded, "{}", fitter.obstacle());
    }
    return std::move(*fitter.best());
}

}  // namespace polyglaze::image
