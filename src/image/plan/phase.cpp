#include "image/plan/phase.hpp"

#include <ranges>
#include <set>

namespace polyglaze::image {
namespace {

/// Tells each step which inputs it is the last to read.
void assign_releases(const Plan& plan, Phase& phase) {
    std::set<ImageId> read_later;
    for (Phase::Step& step : std::views::reverse(phase.steps)) {
        for (const Pass::Input& input : plan.passes[step.pass].inputs) {
            if (read_later.insert(input.image).second) {
                step.releases.push_back(input.image);
            }
        }
    }
}

/// Gathers the passes that lead to `outputs` from sources and from the outputs of earlier phases.
/// `writer_of` has the pass of each image that is no source.
Phase phase_for(const Plan& plan, const std::vector<ImageId>& outputs,
                const std::vector<std::size_t>& writer_of) {
    std::set<std::size_t> passes;
    std::set<ImageId> tiled;
    std::set<ImageId> paged;
    for (const ImageId output : outputs) {
        if (!plan.images[output].is_whole) {
            tiled.insert(output);
        }
    }
    for (std::vector<ImageId> pending = outputs; !pending.empty();) {
        const std::size_t pass = writer_of[pending.back()];
        pending.pop_back();
        passes.insert(pass);
        for (const Pass::Input& input : plan.passes[pass].inputs) {
            const StoredImage& image = plan.images[input.image];
            if (plan.pages(input)) {
                paged.insert(input.image);
            } else if (!image.is_whole && tiled.insert(input.image).second && !image.is_source &&
                       !image.ends_phase()) {
                pending.push_back(input.image);
            }
        }
    }
    Phase phase{.outputs = outputs,
                .tiled = {tiled.begin(), tiled.end()},
                .paged = {paged.begin(), paged.end()}};
    for (const std::size_t pass : passes) {
        phase.steps.push_back({.pass = pass});
    }
    assign_releases(plan, phase);
    return phase;
}

/// Tells each phase which outputs of earlier phases it is the last to read.
void assign_last_needs(const Plan& plan, std::vector<Phase>& phases) {
    std::set<ImageId> read_later;
    for (Phase& phase : std::views::reverse(phases)) {
        for (const Phase::Step& step : phase.steps) {
            for (const ImageId id : step.releases) {
                const StoredImage& image = plan.images[id];
                if (image.ends_phase() && !image.is_source && read_later.insert(id).second) {
                    phase.last_to_need.push_back(id);
                }
            }
        }
    }
}

}  // namespace

std::vector<Phase> make_phases(const Plan& plan) {
    std::vector<std::size_t> writer_of(plan.images.size());
    for (std::size_t pass = 0; pass < plan.passes.size(); ++pass) {
        writer_of[plan.passes[pass].output] = pass;
    }
    std::vector<Phase> phases;
    for (const Pass& pass : plan.passes) {
        const StoredImage& output = plan.images[pass.output];
        if (output.ends_phase() && !output.is_result) {
            phases.push_back(phase_for(plan, {pass.output}, writer_of));
        }
    }
    phases.push_back(phase_for(plan, plan.results, writer_of));
    assign_last_needs(plan, phases);
    return phases;
}

}  // namespace polyglaze::image
