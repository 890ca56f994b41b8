#include "image/graph/far_reads.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "base/archive.hpp"
#include "base/fail.hpp"
#include "compiler/ir/partial_evaluation.hpp"
#include "image/graph/apply/stage_geometry.hpp"
#include "os/large_stack.hpp"

namespace polyglaze::image {
namespace {

/// The statements that are followed for one pixel. The first number bounds what applying a correct
/// filter costs. Once a read is far, it pays to go on and see whether its value is used.
constexpr std::uint64_t steps_to_find_a_read = 20'000;
constexpr std::uint64_t steps_to_follow_a_read = 10'000'000;

/// Code that is nested more deeply needs a large stack.
constexpr std::uint32_t shallow_nesting = 32;

/// What is known about a call of a stage.
struct KnownCall {
    struct Input {
        Footprint footprint = Footprint::anywhere();
        std::optional<Size> size;
    };

    std::vector<Input> inputs;
    const compiler::UniformWords* uniforms = nullptr;
};

/// Follows a stage's code for one pixel. Each far read gets a taint of its own.
class FarReadSearch {
public:
    FarReadSearch(const ir::Program& program, const KnownCall& call, const Coordinates& pixel)
        : program_(program), call_(call), pixel_(pixel) {
        const Rect own{pixel.x, pixel.y, pixel.x + 1, pixel.y + 1};
        for (const KnownCall::Input& input : call.inputs) {
            allowed_.push_back(input.footprint.of(own));
        }
    }

    std::optional<FarRead> run() {
        const ir::PartialHooks hooks{std::bind_front(&FarReadSearch::load, this),
                                     std::bind_front(&FarReadSearch::store, this)};
        if (!ir::evaluate_partially(program_, hooks, steps_to_find_a_read).is_complete &&
            !far_reads_.empty()) {
            far_reads_.clear();
            ir::evaluate_partially(program_, hooks, steps_to_follow_a_read);
        }
        return used_;
    }

private:
    ir::Fact load(const ir::Array& array, std::span<const ir::Fact> address, bool is_certain) {
        const auto is_known = [](const ir::Fact& part) { return part.bits.has_value(); };
        if (!std::ranges::all_of(address, is_known)) {
            return {};
        }
        const auto number = [&](std::size_t part) {
            return ir::signed_of(ir::Scalar::i32, address[part].bits.value());
        };
        if (array.space == ir::Space::texture) {
            const bool has_weight = address.size() == 2 || number(2) != 0;
            return is_certain && has_weight ? read(array.slot, {number(0), number(1)}) : ir::Fact();
        }
        if (array.space == ir::Space::invocation_id) {
            return {number(0) == 0 ? pixel_.x : pixel_.y};
        }
        if (call_.uniforms == nullptr) {
            return {};
        }
        return {call_.uniforms->at(array.slot + number(0))};
    }

    ir::Fact read(std::size_t input, const Coordinates& wanted) {
        const auto& [footprint, size] = call_.inputs[input];
        const Rect& allowed = allowed_[input];
        const Rect place{wanted.x, wanted.y, wanted.x + 1, wanted.y + 1};
        // Beyond the image's edge, it is the edge that decides which pixel is read.
        const bool is_within = size ? allowed.clamped_to(*size).contains(place.clamped_to(*size))
                                    : allowed.contains(place);
        if (is_within || !footprint.is_bounded()) {
            return {};
        }
        const Coordinates anchor{(allowed.left + allowed.right - 1) / 2,
                                 (allowed.top + allowed.bottom - 1) / 2};
        far_reads_.push_back(
            {input, {wanted.x - anchor.x, wanted.y - anchor.y}, footprint.reach, pixel_});
        return {.taint = static_cast<std::uint32_t>(far_reads_.size())};
    }

    void store(std::span<const ir::Fact> color) {
        for (const ir::Fact& channel : color) {
            if (channel.taint != 0 && !used_) {
                used_ = far_reads_[channel.taint - 1];
            }
        }
    }

    const ir::Program& program_;
    const KnownCall& call_;
    Coordinates pixel_;
    std::vector<Rect> allowed_;  // For each input.
    std::vector<FarRead> far_reads_;
    std::optional<FarRead> used_;
};

/// Returns, for each of the pixels, a far read that gets into its result.
std::vector<std::optional<FarRead>> far_reads_at(std::span<const Coordinates> pixels,
                                                 const compiler::Stage& stage,
                                                 const KnownCall& call) {
    const auto is_bounded = [](const KnownCall::Input& input) {
        return input.footprint.is_bounded();
    };
    if (!stage.is_pixel || std::ranges::none_of(call.inputs, is_bounded)) {
        return std::vector<std::optional<FarRead>>(pixels.size());
    }
    const auto search = [&] {
        const ir::Program program = stage.code.unpack_program();
        std::vector<std::optional<FarRead>> found;
        for (const Coordinates& pixel : pixels) {
            found.push_back(FarReadSearch(program, call, pixel).run());
        }
        return found;
    };
    return stage.code.nesting <= shallow_nesting ? search() : os::with_large_stack(search);
}

/// The input's footprint if it depends on no uniform. Otherwise it counts as read anywhere.
Footprint constant_footprint(const CompiledFilter& filter, const compiler::StageInput& input,
                             const Size& result) {
    std::vector<double> declared;
    for (const compiler::ExpressionId part : {input.reach_x, input.reach_y, input.map}) {
        if (part == compiler::no_expression) {
            continue;
        }
        const std::optional<std::vector<double>> value = filter.expressions.constant_value(part);
        if (!value || (part != input.map && value->size() != 1)) {
            return Footprint::anywhere();
        }
        declared.insert(declared.end(), value->begin(), value->end());
    }
    if (declared.empty()) {
        return Footprint::anywhere();
    }
    return footprint_from(input, declared, result).value_or(Footprint::anywhere());
}

/// A hash of all that the search depends on, for the node of a stage. It is never 0.
std::uint64_t hash_of_call(const Node& node) {
    const auto& call = std::get<StageCall>(node.operation);
    std::string bytes =
        base::pack(call.stage->code.digest, call.uniforms, node.size.width, node.size.height);
    for (const Edge& edge : node.inputs) {
        const Reach reach = edge.footprint.tolerated_reach();
        base::pack_into(bytes, base::pack(reach.x, reach.y, edge.footprint.map.matrix(),
                                          edge.from->size.width, edge.from->size.height));
    }
    return base::digest(bytes)[0] | 1;
}

/// The place for that hash among those of recent calls that have passed. An application may apply
/// the same filter for every frame, and the search can take longer than the render.
std::atomic<std::uint64_t>& place_among_passed(std::uint64_t hash) {
    constinit static std::array<std::atomic<std::uint64_t>, 251> passed{};
    return passed.at(hash % passed.size());
}

}  // namespace

void fail_far_read(const StageName& name, const compiler::Stage& stage, const FarRead& read) {
    const compiler::StageInput& input = stage.inputs.at(read.input);
    const std::string reader =
        name.stage.empty() ? "the filter" : fmt::format("the stage '{}'", name.stage);
    const std::string where =
        read.pixel ? fmt::format("for the pixel ({}, {}), ", read.pixel->x, read.pixel->y) : "";
    base::fail(ErrorCode::invalid_filter,
               "{}:{}: {}{} reads '{}' at the offset ({}, {}){}, beyond its reach of ({}, {})",
               name.filter, input.line, where, reader, input.image, read.offset.x, read.offset.y,
               input.map != compiler::no_expression ? " from where the map leads" : "",
               read.reach.x, read.reach.y);
}

/// No size is known yet, and a read that is far in a large image may be within reach in all that
/// the filter is meant for. So the offset must be the same for the first pixel, which every image
/// has, and for a distant one.
void refuse_far_reads(const CompiledFilter& filter, std::string_view name) {
    constexpr Size some_size{4096, 4096};
    constexpr std::array<Coordinates, 2> pixels{{{0, 0}, {2039, 1021}}};
    for (const compiler::Step& step : filter.description.steps) {
        KnownCall call;
        for (const compiler::StageInput& input : step.stage.inputs) {
            call.inputs.push_back({constant_footprint(filter, input, some_size)});
        }
        const std::vector<std::optional<FarRead>> found = far_reads_at(pixels, step.stage, call);
        const std::optional<FarRead>& first = found.front();
        const std::optional<FarRead>& distant = found.back();
        if (first && distant && first->input == distant->input &&
            first->offset == distant->offset) {
            fail_far_read({std::string(name), step.name}, step.stage,
                          {first->input, first->offset, first->reach});
        }
    }
}

void refuse_far_reads(const Node& node) {
    const auto& stage_call = std::get<StageCall>(node.operation);
    if (!stage_call.stage->is_pixel) {
        return;
    }
    const std::uint64_t hash = hash_of_call(node);
    if (place_among_passed(hash) == hash) {
        return;
    }
    KnownCall call{.uniforms = &stage_call.uniforms};
    for (const Edge& edge : node.inputs) {
        call.inputs.push_back({edge.footprint, edge.from->size});
    }
    const auto [width, height] = node.size;
    const std::array<Coordinates, 3> pixels{
        {{0, 0}, {width / 2, height / 2}, {width - 1, height - 1}}};
    for (const std::optional<FarRead>& read : far_reads_at(pixels, *stage_call.stage, call)) {
        if (read) {
            fail_far_read(stage_call.users_name.value(), *stage_call.stage, *read);
        }
    }
    place_among_passed(hash) = hash;
}

}  // namespace polyglaze::image
