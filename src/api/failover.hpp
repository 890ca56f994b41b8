#pragma once

#include <optional>
#include <string>
#include <vector>

#include "image/render/render_devices.hpp"
#include "polyglaze/render.hpp"

namespace polyglaze::api {

/// The crews of one render: first the chosen devices, then after each fault those that are left.
class Failover {
public:
    Failover(const image::RenderRequest& brief, runtime::Candidates candidates,
             const RenderOptions& options);

    /// Whether a device's failure could be made good.
    bool has_reserves() const;

    /// Raises the first fault if no device is left that can do the work.
    std::unique_ptr<image::RenderDevices> next_crew();

    void note(const runtime::Fault& fault);

    /// Tells the application of the faults that `crew` makes good, each once.
    void announce(const image::RenderDevices& crew);

    /// A line for each fault that cut a crew's work short.
    const std::string& explanation() const { return explanation_; }

private:
    std::optional<runtime::Candidates> survivors() const;
    void rescue_sources() const;
    [[noreturn]] void give_up(const char* afterwards) const;

    const image::RenderRequest& brief_;
    runtime::Candidates candidates_;
    const RenderOptions& options_;
    std::vector<runtime::Fault> faults_;
    std::size_t announced_ = 0;
    std::string explanation_;
};

}  // namespace polyglaze::api
