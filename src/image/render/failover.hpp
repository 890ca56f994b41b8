#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/render/render_devices.hpp"

namespace polyglaze::image {

/// Gives a render its devices: first the chosen ones, and after each fault those that are left.
class Failover {
public:
    Failover(const RenderRequest& request, runtime::Candidates candidates,
             const RenderSettings& settings);

    /// Whether another device could take over if one failed.
    bool has_fallback() const;

    /// Raises the first fault if no device is left that can do the work.
    std::unique_ptr<RenderDevices> next_devices();

    /// Excludes the device that failed from the rest of the render.
    void record(const runtime::Fault& fault);

    /// Whether a device that has timed out may try again, which it may only a few times.
    bool grant_retry(const runtime::Fault& time_out);

    /// Tells the application, once each, of the faults that `devices` are recovering from.
    void notify(const RenderDevices& devices);

    /// A line for each fault that interrupted the render.
    const std::string& explanation() const { return explanation_; }

private:
    std::optional<runtime::Candidates> remaining_candidates() const;
    void bring_sources_to_host() const;
    [[noreturn]] void give_up(const char* later_error) const;

    const RenderRequest& request_;
    runtime::Candidates candidates_;
    const RenderSettings& settings_;
    std::vector<runtime::Fault> faults_;
    std::size_t notified_ = 0;
    int retries_ = 0;
    std::string explanation_;
};

}  // namespace polyglaze::image
