#include "image/pipeline/pipeline.hpp"

#include "image/graph/storing.hpp"
#include "image/io/callback_exception.hpp"
#include "image/io/exact_copy.hpp"
#include "image/pipeline/range_cover.hpp"
#include "image/render/render.hpp"

namespace polyglaze::image {
namespace {

void require_no_stop(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        base::fail(ErrorCode::cancelled, "the pipeline was cancelled");
    }
}

/// The graph that a device computes for these values, and where its result goes.
std::pair<NodePtr, Destination> work_for(const GraphTemplate& values, const Target& target) {
    const ImageValue result = values.instantiate().result;
    const Destination destination = target.destination_for(result);
    const NodePtr root = encoded_for(result, destination.format);
    if (const NodePtr positions = ExactCopy::positions_of(*root, destination)) {
        const PixelFormat format = ExactCopy::format_of_positions();
        return {positions, {format, Target::like_host(format).host, destination.place}};
    }
    return {root, destination};
}

}  // namespace

void Pipeline::set_stop(std::stop_token stop) noexcept {
    if (stop.stop_possible() != settings_.stop.stop_possible()) {
        kind_.reset();  // That decides how long a list may be.
    }
    settings_.stop = std::move(stop);
}

const ImageValue& Pipeline::describe_result() {
    if (!traced_ || !traced_->follow(present_)) {
        trace();
    }
    return traced_->result();
}

void Pipeline::trace() {
    kind_.reset();
    replay_.reset();
    traced_.reset();
    traced_.emplace(present_);
}

std::shared_ptr<const ImageValue> Pipeline::run(const Target& target) {
    present_.require_all_pixels();
    require_no_stop(settings_.stop);
    // Progress and reports count tiles. Far reads and wrong targets get their errors from a render.
    const bool can_replay = !settings_.progress && !settings_.report && !settings_.checks_reach &&
                            target.takes(describe_result().node->size) &&
                            (target.surface == nullptr || target.surface->writable);
    if (can_replay && bind_replay(target) == Replay::Binding::ready) {
        try {
            return replay_->run();
        } catch (const Error&) {
            kind_.reset();
            replay_.reset();
        }
    }
    return render(target);
}

/// `traced_` must have followed the present values.
Replay::Binding Pipeline::bind_replay(const Target& target) {
    using Binding = Replay::Binding;
    const auto bind = [&] {
        return replay_ ? replay_->bind(*traced_, present_, target) : Binding::needs_tile_loop;
    };
    if (kind_ == target.kind()) {
        if (const Binding binding = bind(); binding != Binding::outdated) {
            return binding;
        }
    }
    trace();
    if (!traced_->follow(present_)) {
        return Binding::needs_tile_loop;  // An assumption about NaN never holds.
    }
    replay_ = TracedReplay::make(*traced_, target, settings_);
    kind_ = target.kind();
    return bind();
}

std::shared_ptr<const ImageValue> Pipeline::render(const Target& target) const {
    const ImageValue result = present_.instantiate().result;
    if (target.host) {
        render_to_host(result, *target.host, settings_);
    } else if (target.surface != nullptr) {
        render_to_surface(result, *target.surface, settings_);
    } else {
        return std::make_shared<const ImageValue>(
            render_to_device(result, target.format, settings_));
    }
    return nullptr;
}

void prepare_ranges(const GraphTemplate& present, const Target& target,
                    const RenderSettings& settings) {
    const auto key_of = [&](const GraphTemplate& values) {
        require_no_stop(settings.stop);
        if (settings.poll) {
            run_callback(settings.poll);
        }
        return GraphShape::of(make_graph(*work_for(values, target).first)).identity();
    };
    for (const GraphTemplate& values :
         unwrapping_callback_errors([&] { return cover_ranges(present, key_of); })) {
        const auto [root, destination] = work_for(values, target);
        prepare_render(root, destination, settings);
    }
}

}  // namespace polyglaze::image
