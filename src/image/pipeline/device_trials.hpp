#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <list>
#include <memory>

#include "base/digest.hpp"
#include "image/pipeline/pipeline.hpp"
#include "image/plan/tuning/search.hpp"

namespace polyglaze::image {

/// The tuner's trials on a real device. Each schedule runs as a prepared pipeline, from sources on
/// the device to a result that stays there, so that its time is little but its kernels'.
class DeviceTrials final : public Trials {
public:
    using Clock = std::chrono::steady_clock;

    struct Options {
        /// They name just the one device. Their `stop`, `poll` and `progress` are the caller's.
        RenderSettings settings;
        Clock::time_point start;
        double seconds = 0;
        std::function<void(const std::optional<Schedule>&)> keep;
    };

    /// Uploads the sources, and renders with the default schedule. `root` has the values that are
    /// to be stored in `format`. A source without pixels gets noise.
    DeviceTrials(const NodePtr& root, const PixelFormat& format, const Schedule& by_default,
                 Options options);

    double seconds_left() override;
    std::size_t batch_size() const override;
    void build(std::span<const Schedule> schedules, double max_seconds) override;
    std::optional<double> time(const Schedule& schedule, double max_seconds) override;
    std::optional<bool> has_default_bytes(const Schedule& schedule, double max_seconds) override;
    void keep(const std::optional<Schedule>& winner) override { options_.keep(winner); }

private:
    struct Prepared {
        Schedule schedule;
        std::unique_ptr<Pipeline> pipeline;
    };

    RenderSettings settings_for(const std::optional<Schedule>& schedule);
    NodePtr uploaded(const Node& source);
    Pipeline& pipeline_for(const Schedule& schedule);
    base::Digest digest_of_result(const Schedule& schedule);
    void poll();
    bool attempt(double max_seconds, const std::function<void()>& work);

    Options options_;
    ImageValue image_;
    base::Digest default_digest_{};
    std::list<Prepared> prepared_;  // The most recently used comes first.

    double give_up_at_;                // In seconds from the start.
    std::exception_ptr interruption_;  // What one of the caller's callbacks has raised.
};

}  // namespace polyglaze::image
