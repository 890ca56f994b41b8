#pragma once

#include <memory>
#include <optional>

#include "image/pipeline/traced_replay.hpp"

// A prepared pipeline. It has two ways to run, which give the same bytes:
// - It *replays* a list of launches, if the render fits one. That is the usual case.
// - Otherwise, and after any failure, it applies the filters again and does an ordinary render,
//   which has the tile loop, several devices and failover.

namespace polyglaze::image {

/// What a public `Pipeline` holds.
class Pipeline {
public:
    Pipeline(ImageValue result, RenderSettings settings)
        : present_(std::move(result)), settings_(std::move(settings)) {}

    GraphTemplate& present() { return present_; }
    const RenderSettings& settings() const { return settings_; }

    void set_stop(std::stop_token stop) noexcept;

    /// An image with the size and the format that a run would give now.
    const ImageValue& describe_result();

    /// Returns the result if it stays on the device.
    std::shared_ptr<const ImageValue> run(const Target& target);

private:
    void trace();
    Replay::Binding bind_replay(const Target& target);
    std::shared_ptr<const ImageValue> render(const Target& target) const;

    GraphTemplate present_;
    RenderSettings settings_;
    std::optional<TracedGraph> traced_;

    // The kind of target that `replay_` was made for. That is null if the tile loop is needed.
    std::optional<Target::Kind> kind_;
    std::unique_ptr<TracedReplay> replay_;
};

/// Builds the kernels for a target, over the ranges of the variables. It touches no pixels.
void prepare_ranges(const GraphTemplate& present, const Target& target,
                    const RenderSettings& settings);

}  // namespace polyglaze::image
