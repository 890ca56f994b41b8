#include "image/codegen/map_code.hpp"

#include "base/text.hpp"
#include "compiler/frontend/filter/expressions.hpp"

namespace polyglaze::image {
namespace {

// One coordinate {1} of the result. Each uses no more of `p` than it must, so that vectors see
// which of their lanes agree or lie side by side.

constexpr std::string_view shifted_place = R"(    anchor.{1} = p.{1} + {0}_shift.{1};
    q.{1} = anchor.{1} + clamp(q.{1} - anchor.{1}, -{0}_reach.{1}, {0}_reach.{1});
)";

constexpr std::string_view computed_place = R"(    anchor.{1} = int(floor({2}));
    q.{1} = clamp(q.{1}, anchor.{1} - {0}_reach.{1}, anchor.{1} + {0}_reach.{1});
)";

std::string coordinate_code(const std::string& name, const PixelMap& map, int coordinate) {
    const char letter = coordinate == 0 ? 'x' : 'y';
    if (map.axis(coordinate) == PixelMap::Axis::shifted) {
        return fmt::format(shifted_place, name, letter);
    }
    std::string position =
        fmt::format("mapped.{}{}", letter, map.is_projective() ? " * (1.0 / mapped.z)" : "");
    if (map.axis(coordinate) == PixelMap::Axis::scaled) {
        position =
            fmt::format("{0}_map[{1}].{2} * center.{2} + {0}_map[2].{2}", name, coordinate, letter);
    }
    return fmt::format(computed_place, name, letter, position);
}

}  // namespace

std::string place_function(const std::string& name, const PixelMap& map) {
    return fmt::format(R"(uniform mat3 {0}_map;
uniform ivec2 {0}_shift;
ivec2 {0}_place(ivec2 p, ivec2 q) {{
    vec2 center = vec2(p) + 0.5;
    vec3 mapped = {0}_map * vec3(center, 1);
    ivec2 anchor = p;
{1}{2}    return q;
}}
)",
                       name, coordinate_code(name, map, 0), coordinate_code(name, map, 1));
}

void bind_map(const std::string& name, const PixelMap& map, compute::ShaderArguments& arguments) {
    for (const double number : map.matrix()) {
        arguments.uniforms[name + "_map"].push_back(
            compiler::uniform_word(NumberType::real, number));
    }
    arguments.set(name + "_shift", {map.shift(0), map.shift(1)});
}

}  // namespace polyglaze::image
