#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "image/pipeline/recipe.hpp"

namespace polyglaze::image {

/// An image's recipes, with present pixels for each placeholder and a present value for each
/// variable. A plain value.
class GraphTemplate {
public:
    struct Input {
        const Recipe* placeholder = nullptr;

        /// Empty until it is set. An image is a source to which no filter has been applied.
        std::variant<std::monostate, ConstImageView, std::shared_ptr<const ImageValue>> pixels = {};

        /// Whether it has been given the memory of an image, and not just its size and format.
        bool has_pixels() const { return pixels.index() != 0; }
    };

    struct Setting {
        const Variable* variable = nullptr;
        Variable::Value value;
        bool takes_whole_numbers = false;  ///< Whether any of its parameters is not a float.
    };

    /// An ordinary graph that was made from the template.
    struct Instance {
        ImageValue result;
        std::vector<ImageValue> sources;  ///< One for each input.
    };

    explicit GraphTemplate(ImageValue result);

    std::span<const Input> inputs() const { return inputs_; }
    std::span<Setting> settings() { return settings_; }
    std::span<const Setting> settings() const { return settings_; }

    // These raise `invalid_argument` for what the result does not depend on.
    Input& input_for(const ImageValue& placeholder);
    Setting& setting_for(const Variable& variable);

    /// Applies the filters to the present pixels and values. A recorder is told of the settings
    /// that are numbers, in their order.
    Instance instantiate(FormulaRecorder* recorder = nullptr) const;

private:
    using Results = std::unordered_map<const Recipe*, ImageValue>;

    void add(const Recipe& recipe);
    ImageValue apply_again(const Recipe& recipe, const Results& results,
                           std::span<const Formulas> formulas) const;

    ImageValue result_;                 // It owns the recipes, and they own the variables.
    std::vector<const Recipe*> steps_;  // Each after its inputs.
    std::vector<Input> inputs_;
    std::vector<Setting> settings_;
};

}  // namespace polyglaze::image
