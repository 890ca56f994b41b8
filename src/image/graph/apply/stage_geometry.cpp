#include "image/graph/apply/stage_geometry.hpp"

#include <cmath>

#include "base/fail.hpp"

namespace polyglaze::image {
namespace {

struct PixelRange {
    std::int64_t least = 0;
    std::int64_t most = 0;

    bool holds(double pixels) const {
        return pixels >= static_cast<double>(least) && pixels <= static_cast<double>(most);
    }
};

constexpr PixelRange valid_reaches{0, 1 << 20};
constexpr PixelRange valid_edges{1, max_image_edge};

/// Checks the value of one pragma's expression.
struct PragmaCheck {
    const Filter& filter;
    int line = 0;

    double only_component(const std::vector<double>& components) const {
        if (components.size() != 1) {
            base::fail(ErrorCode::invalid_filter,
                       "{}:{}: a reach, a width or a height is one number, not a vector",
                       filter.name, line);
        }
        return components[0];
    }

    void require_in(const PixelRange& range, double pixels, std::string_view what) const {
        if (!range.holds(pixels)) {
            const bool is_too_large = pixels > static_cast<double>(range.most);
            base::fail(is_too_large ? ErrorCode::limit_exceeded : ErrorCode::invalid_argument,
                       "{}:{}: {} comes to {}, and must be from {} to the limit of {}", filter.name,
                       line, what, pixels, range.least, range.most);
        }
    }
};

Size declared_size(const Filter& filter, const compiler::Step& step, UniformScope& uniforms) {
    const PragmaCheck check{filter, step.line};
    const auto edge = [&](compiler::ExpressionId expression) {
        const double pixels =
            std::round(check.only_component(uniforms.evaluate_for_structure(expression)));
        check.require_in(valid_edges, pixels, "the result's size");
        return static_cast<std::int64_t>(pixels);
    };
    return {edge(step.stage.width), edge(step.stage.height)};
}

Numbers concatenated(const std::vector<Numbers>& parts) {
    Numbers all;
    if (const auto varying = std::ranges::find_if(parts, &Numbers::vary); varying != parts.end()) {
        all.formulas.recorder = varying->formulas.recorder;
    }
    for (const Numbers& part : parts) {
        for (std::size_t index = 0; index < part.values.size(); ++index) {
            all.values.push_back(part.values[index]);
            if (all.vary()) {
                all.formulas.doubles.push_back(all.formulas.recorder->formula_of(part, index));
            }
        }
    }
    return all;
}

Numbers declared_footprint(const Filter& filter, const compiler::StageInput& input,
                           UniformScope& uniforms) {
    const PragmaCheck check{filter, input.line};
    std::vector<Numbers> parts;
    for (const compiler::ExpressionId reach : {input.reach_x, input.reach_y}) {
        parts.push_back(uniforms.evaluate(reach));
        check.require_in(valid_reaches, std::ceil(check.only_component(parts.back().values)),
                         "the reach of '" + input.image + "'");
    }
    if (input.map != compiler::no_expression) {
        parts.push_back(uniforms.evaluate(input.map));
    }
    return concatenated(parts);
}

}  // namespace

StageGeometry::StageGeometry(const Filter& filter, const compiler::Step& step,
                             UniformScope& uniforms, const Size& size_of_first_input)
    : size_(step.stage.width == compiler::no_expression ? size_of_first_input
                                                        : declared_size(filter, step, uniforms)) {
    for (const compiler::StageInput& input : step.stage.inputs) {
        if (!step.stage.is_pixel) {
            inputs_.push_back({});
        } else if (input.reach_x == compiler::no_expression) {
            inputs_.push_back({Footprint::anywhere()});
        } else {
            Numbers declared = declared_footprint(filter, input, uniforms);
            const Footprint footprint = footprint_from(input, declared.values, size_).value();
            inputs_.push_back({footprint, std::move(declared)});
        }
    }
}

void StageGeometry::record_footprints_of(const NodePtr& node) const {
    for (std::uint32_t input = 0; input < inputs_.size(); ++input) {
        if (const Numbers& declared = inputs_[input].declared; declared.vary()) {
            declared.formulas.recorder->record_footprint(node, input, declared);
        }
    }
}

std::optional<Footprint> footprint_from(const compiler::StageInput& input,
                                        std::span<const double> declared, const Size& result) {
    const double x = std::ceil(declared[0]);
    const double y = std::ceil(declared[1]);
    if (!valid_reaches.holds(x) || !valid_reaches.holds(y)) {
        return std::nullopt;
    }
    const Reach reach{static_cast<std::int64_t>(x), static_cast<std::int64_t>(y)};
    const std::span<const double> matrix = declared.subspan(2);
    if (matrix.empty()) {
        return Footprint{reach};
    }
    const std::optional<PixelMap> map = PixelMap::over(result, matrix, input.map_may_mix);
    return map ? Footprint{reach, *map} : Footprint::anywhere();
}

}  // namespace polyglaze::image
