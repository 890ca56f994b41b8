#include "image/render/replay/replay_steps.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/tile_areas.hpp"

namespace polyglaze::image {

class ReplaySteps::Layout {
public:
    Layout(ReplaySteps& made, const Plan& plan, const Graph& graph, const hal::Description& device,
           const ReplayBuffers& buffers)
        : steps_(made.steps_),
          needed_(made.needed_),
          held_(made.held_),
          filled_(made.filled_),
          plan_(plan),
          graph_(graph),
          device_(device),
          buffers_(buffers) {}

    /// Uploads come first, then the passes of each tile of each phase, and last the download.
    void add_tiles() {
        for (ImageId id = 0; id < plan_.images.size(); ++id) {
            if (is_uploaded(id)) {
                steps_.push_back({{Kind::upload, id}, whole(id)});
            }
        }
        for (std::size_t phase = 0; phase < plan_.phases.size(); ++phase) {
            for (const Rect& tile : buffers_.tiles[phase]) {
                add_tile(phase, tile);
            }
        }
        if (const ImageId result = plan_.results.front(); is_downloaded(result)) {
            steps_.push_back({{Kind::download, result}, whole(result)});
        }
    }

    /// Each strip of a phase's output uploads and computes only the rows that the strips before it
    /// have not, and is downloaded at once.
    void add_strips(std::size_t index) {
        const Phase& phase = plan_.phases[index];
        const ImageId output = phase.outputs.front();
        needed_areas(plan_, graph_, phase, whole(output), held_);
        filled_.assign(plan_.images.size(), {});

        const std::int64_t strips = strips_for(phase);
        const Size size = whole(output).size();
        const Size block = plan_.passes[phase.steps.back().pass].block.size;
        const auto part_of = [&](std::int64_t length, std::int64_t grain) {
            return divide_up(divide_up(length, strips), grain) * grain;
        };
        const std::int64_t columns =
            std::max(part_of(size.width, block.width), heuristics::min_downloaded_columns);
        Size edges{columns, part_of(size.height, block.height)};
        if (buffers_.max_strip_edge != 0) {
            edges = smallest(edges, {buffers_.max_strip_edge, buffers_.max_strip_edge});
        }
        const bool cuts_columns = !device_.transfers_rows_singly && is_transposed(phase, edges);
        const std::int64_t length = cuts_columns ? size.width : size.height;
        const std::int64_t step = cuts_columns ? edges.width : edges.height;
        for (std::int64_t start = 0; start < length; start += step) {
            const std::int64_t end = std::min(start + step, length);
            add_strip(index, cuts_columns ? Rect{start, 0, end, size.height}
                                          : Rect{0, start, size.width, end});
        }
    }

private:
    using Kind = ReplayStep::Kind;

    Rect whole(ImageId id) const { return Rect::of(plan_.size_of(graph_, id)); }

    bool is_uploaded(ImageId id) const {
        const StoredImage& image = plan_.images[id];
        return image.is_source && image.crosses_to_host() && !is_constant(graph_.nodes[image.node]);
    }

    bool is_downloaded(ImageId output) const {
        const StoredImage& image = plan_.images[output];
        return image.crosses_to_host() && !image.packing.is_histogram();
    }

    void add_tile(std::size_t phase, const Rect& tile) {
        needed_areas(plan_, graph_, plan_.phases[phase], tile, needed_);
        auto next_reserved = buffers_.intermediates[phase].begin();
        for (const auto& [pass, releases] : plan_.phases[phase].steps) {
            const ImageId output = plan_.passes[pass].output;
            const Rect& area = needed_[output];
            const TileBuffer& reserved = *next_reserved++;
            steps_.push_back({{Kind::launch, output, pass},
                              area,
                              reserved.buffer ? &reserved : nullptr,
                              area,
                              area});
        }
    }

    /// The first upload and the last download overlap nothing, so strips should be short. But each
    /// has a fixed cost, on the link and on the host.
    std::int64_t strips_for(const Phase& phase) const {
        double bytes = 0;
        for (const ImageId id : phase.tiled) {
            if (plan_.images[id].crosses_to_host()) {
                const Packing& packing = plan_.images[id].packing;
                bytes = std::max(bytes, static_cast<double>(packing.bytes(held_[id].size())));
            }
        }
        const double seconds = bytes / heuristics::link_bytes_per_second;
        const auto commands = static_cast<double>(phase.steps.size() + 2);
        const double strips = std::min(std::sqrt(seconds / device_.seconds_lost_by_strip),
                                       seconds / (commands * heuristics::seconds_to_queue_command));
        return std::max<std::int64_t>(std::llround(strips), 1);
    }

    /// Whether a strip of columns needs far less to be uploaded than a strip of rows does, as after
    /// a quarter turn.
    bool is_transposed(const Phase& phase, const Size& edges) {
        const auto pixels_to_upload = [&](const Size& strip) {
            find_needed_rows(phase, Rect::of(strip));
            std::int64_t pixels = 0;
            for (const ImageId id : phase.tiled) {
                pixels += is_uploaded(id) ? needed_[id].size().pixels() : 0;
            }
            return pixels;
        };
        const auto [width, height] = whole(phase.outputs.front()).size();
        return 2 * pixels_to_upload({std::min(edges.width, width), height}) <
               pixels_to_upload({width, std::min(edges.height, height)});
    }

    /// Sets `needed_` to what must be there once a strip is done. For any image but the output that
    /// is a band of whole rows, which includes those that are there already.
    void find_needed_rows(const Phase& phase, const Rect& strip) {
        const auto widen = [&](ImageId id) {
            const Rect rows = filled_[id].joined(needed_[id]);
            needed_[id] = held_[id].intersection({0, rows.top, max_image_edge, rows.bottom});
        };
        needed_.assign(plan_.images.size(), {});
        needed_[phase.outputs.front()] = strip;
        for (const Phase::Step& step : std::views::reverse(phase.steps)) {
            const Pass& pass = plan_.passes[step.pass];
            if (pass.output != phase.outputs.front()) {
                widen(pass.output);
            }
            add_areas_read(plan_, graph_, pass, needed_);
        }
        for (const ImageId id : phase.tiled) {
            if (is_uploaded(id)) {
                widen(id);
            }
        }
    }

    void add_strip(std::size_t index, const Rect& strip) {
        const Phase& phase = plan_.phases[index];
        const ImageId output = phase.outputs.front();
        find_needed_rows(phase, strip);
        for (const ImageId id : phase.tiled) {
            if (is_uploaded(id)) {
                add_missing_rows({Kind::upload, id}, buffers_.sources[id]);
            }
        }
        auto next_reserved = buffers_.intermediates[index].begin();
        for (const auto& [pass, releases] : phase.steps) {
            const ReplayStep::Action launch{Kind::launch, plan_.passes[pass].output, pass};
            const TileBuffer& reserved = *next_reserved++;
            if (launch.image == output) {
                steps_.push_back({launch, strip});
            } else {
                add_missing_rows(launch, reserved);
            }
        }
        if (is_downloaded(output)) {
            steps_.push_back({{Kind::download, output}, strip});
        }
    }

    /// Adds a step for the needed rows above those that are there, and one for those below.
    void add_missing_rows(const ReplayStep::Action& action, const TileBuffer& reserved) {
        const Rect& needed = needed_[action.image];
        Rect& filled = filled_[action.image];
        const std::int64_t top = filled.is_empty() ? needed.top : filled.top;
        const std::int64_t bottom = filled.is_empty() ? needed.top : filled.bottom;
        for (const Rect& rows : {Rect{needed.left, needed.top, needed.right, top},
                                 Rect{needed.left, bottom, needed.right, needed.bottom}}) {
            if (!rows.is_empty()) {
                filled = filled.joined(rows);
                steps_.push_back({action, rows, &reserved, held_[action.image], filled});
            }
        }
    }

    std::vector<ReplayStep>& steps_;
    std::vector<Rect>& needed_;
    std::vector<Rect>& held_;
    std::vector<Rect>& filled_;
    const Plan& plan_;
    const Graph& graph_;
    const hal::Description& device_;
    const ReplayBuffers& buffers_;
};

void ReplaySteps::lay_out(const Plan& plan, const Graph& graph, const hal::Description& device,
                          const ReplayBuffers& buffers) {
    steps_.clear();
    Layout layout(*this, plan, graph, device, buffers);
    // A histogram starts as zeros from the host, and goes back when all has been counted.
    const ImageId result = plan.results.front();
    const bool counts = plan.images[result].packing.is_histogram();
    if (counts) {
        steps_.push_back({{ReplayStep::Kind::upload, result}});
    }
    if (buffers.overlaps_transfers) {
        for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
            layout.add_strips(phase);
        }
    } else {
        layout.add_tiles();
    }
    if (counts) {
        steps_.push_back({{ReplayStep::Kind::download, result}});
    }
}

}  // namespace polyglaze::image
