#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/archive.hpp"
#include "compiler/frontend/filter/stage_code.hpp"
#include "compiler/frontend/filter/stage_work.hpp"
#include "compiler/frontend/filter/uniforms.hpp"
#include "compiler/frontend/filter/window_operation.hpp"
#include "polyglaze/parameter.hpp"

// The front end for filters. It turns a filter's source into a description, which is plain data for
// the cache, and is all that the rest of the library knows of the filter language.

namespace polyglaze::compiler {

/// An index into the results of a filter's expression program.
using ExpressionId = std::int32_t;
inline constexpr ExpressionId no_expression = -1;

/// An image that a stage reads.
struct StageInput {
    /// Stands for any number of reads in a loop.
    static constexpr std::uint32_t many_reads = 1 << 20;

    std::string image;
    int line = 0;
    ExpressionId reach_x = no_expression;  ///< With none, a pixel stage may read anywhere.
    ExpressionId reach_y = no_expression;
    ExpressionId map = no_expression;  ///< The matrix that gives the center of the reach.
    std::uint32_t reads = 1;           ///< How often the stage reads it for each pixel.

    /// For x and y: whether a parameter or a size decides if the map mixes in the other coordinate.
    std::array<bool, 2> map_may_mix{};

    bool has_constant_reach = false;  ///< Whether no parameter and no size changes its reach.
    bool is_read_row_by_row = false;  ///< Whether an innermost loop reads along one of its rows.

    static auto fields(auto& self) {
        return std::tie(self.image, self.line, self.reach_x, self.reach_y, self.map, self.reads,
                        self.map_may_mix, self.has_constant_reach, self.is_read_row_by_row);
    }
};

/// One `mainColor` or `mainPixel`, with what its pragmas say and what `analyze_stage` has found.
struct Stage {
    bool is_pixel = false;  ///< Whether it is a `mainPixel`.
    std::vector<StageInput> inputs;
    ExpressionId width = no_expression;
    ExpressionId height = no_expression;
    bool keeps_opaque = false;   ///< Whether opaque inputs are sure to give an opaque result.
    bool only_moves = false;     ///< Whether each pixel is known to be a copy of an input pixel.
    bool only_compares = false;  ///< Whether its colors are minima and maxima of its inputs'.
    std::uint64_t size = 0;      ///< Its scalar operations and the numbers in its local arrays.
    StageWork work;
    StageCode code;

    static auto fields(auto& self) {
        return std::tie(self.is_pixel, self.inputs, self.width, self.height, self.keeps_opaque,
                        self.only_moves, self.only_compares, self.size, self.work, self.code);
    }
};

/// A call of another filter, or of a window's operation.
struct Use {
    /// Its value is an expression, a choice, or else the `name` of a parameter or an image.
    struct Argument {
        std::string key;
        std::string name;
        ExpressionId expression = no_expression;
        std::string choice = {};

        static auto fields(auto& self) {
            return std::tie(self.key, self.name, self.expression, self.choice);
        }
    };

    std::string filter;  ///< Empty if the step is a stage.
    std::string image;
    std::vector<Argument> arguments;

    /// A window's arguments are expressions: the radius along x and y, and then any rank.
    WindowOperation window = WindowOperation::none;

    static auto fields(auto& self) {
        return std::tie(self.filter, self.image, self.arguments, self.window);
    }
};

/// A stage or a use. Later steps know its result by its name.
struct Step {
    std::string name;
    int line = 0;
    Stage stage;
    Use use;
    ExpressionId condition = no_expression;  ///< If it is false, the step passes its input on.

    bool is_use() const { return !use.filter.empty(); }
    bool is_window() const { return use.window != WindowOperation::none; }

    static auto fields(auto& self) {
        return std::tie(self.name, self.line, self.stage, self.use, self.condition);
    }
};

/// What a pragma says about the values that a filter takes or gives. If several traits apply and
/// disagree, the last one wins.
struct Trait {
    enum class Kind : std::uint8_t {
        linear_space,
        encoded_space,
        any_space,
        straight_alpha,
        premultiplied_alpha,
        adds_color,
        adds_alpha,
        adds_fractions,
        drops_alpha,
        separate_bands,
        takes_space,
        gives_space,
        gives_color,
        gives_srgb,
        gives_data,
        data_input,
        coloring_input,
    };

    /// The color spaces that plain data can be converted from and to.
    enum class Space : std::uint8_t { linear, p3, xyz, lab };

    Kind kind = Kind::linear_space;
    std::string input;  ///< For the kinds that are about one input.
    ExpressionId condition = no_expression;
    int line = 0;
    Space space = Space::linear;  ///< For `takes_space` and `gives_space`.

    static auto fields(auto& self) {
        return std::tie(self.kind, self.input, self.condition, self.line, self.space);
    }
};

/// A condition that the arguments must meet.
struct Requirement {
    ExpressionId condition = no_expression;
    std::string message;

    static auto fields(auto& self) { return std::tie(self.condition, self.message); }
};

/// A uniform that the host computes from the arguments.
struct DerivedUniform {
    std::string name;
    NumberType number_type = NumberType::real;
    ExpressionId value = no_expression;

    static auto fields(auto& self) { return std::tie(self.name, self.number_type, self.value); }
};

/// Everything that is known about a filter's source, as plain data.
struct FilterDescription {
    std::string summary;
    std::vector<Parameter> parameters;
    UniformLayout uniforms;
    std::vector<std::string> inputs;
    std::vector<std::string> sized_images;  ///< Those with a uniform `size_uniform(name)`.
    std::vector<DerivedUniform> derived;    ///< Each may depend on those before it.
    std::vector<Trait> traits;
    std::vector<Requirement> requirements;
    std::vector<Step> steps;   ///< The last one gives the result.
    spirv::Words expressions;  ///< For `Expressions`. Empty if the pragmas have none.

    static auto fields(auto& self) {
        return std::tie(self.summary, self.parameters, self.uniforms, self.inputs,
                        self.sized_images, self.derived, self.traits, self.requirements, self.steps,
                        self.expressions);
    }
};

// The `bool` uniforms that tell every filter about the image that it is applied to.
inline constexpr std::string_view is_data_uniform = "pgz_is_data";
inline constexpr std::string_view has_alpha_uniform = "pgz_has_alpha";
inline constexpr std::string_view has_band_uniform = "pgz_has_band";
inline constexpr std::string_view allows_alpha_uniform = "pgz_allows_alpha";
inline constexpr std::array predefined_uniforms{is_data_uniform, has_alpha_uniform,
                                                has_band_uniform, allows_alpha_uniform};

inline bool is_predefined_uniform(std::string_view name) {
    return std::ranges::find(predefined_uniforms, name) != predefined_uniforms.end();
}

/// The name of the uniform with an image's size.
inline std::string size_uniform(const std::string& image) {
    return image + "_size";
}

/// The name of the uniform that says how many elements of an optional parameter were given.
inline std::string count_uniform(const std::string& parameter) {
    return parameter + "_count";
}

/// Checks and compiles a filter. `name` is only for messages, and does not affect the result.
FilterDescription describe_filter(std::string_view source, std::string_view name);

}  // namespace polyglaze::compiler

template <>
struct polyglaze::base::Fields<polyglaze::Parameter> {
    static auto of(auto& self) {
        return std::tie(self.name, self.description, self.type, self.number_type, self.defaults,
                        self.minimum, self.maximum, self.choices, self.is_optional);
    }
};
