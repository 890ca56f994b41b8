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

        /// Empty until it is set. A view has its strides filled in. An image is a source, to which
        /// no filter has been applied.
        std::variant<std::monostate, ConstImageView, std::shared_ptr<const ImageValue>> pixels = {};

        /// Null unless the pixels are an image.
        const ImageValue* image() const;

        /// Null unless the pixels are in the host's memory.
        const ConstImageView* host_view() const;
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
    std::span<const Setting> settings() const { return settings_; }

    // These raise `invalid_argument` for a placeholder or a variable that the result does not
    // depend on, and for pixels that are not valid. Once a variable has had a value of that length,
    // none of them allocates memory.
    void set(const ImageValue& placeholder, ConstImageView pixels);
    void set(const ImageValue& placeholder, std::shared_ptr<const ImageValue> source);
    void set(const Variable& variable, std::span<const double> numbers);
    void set(const Variable& variable, std::string_view choice);

    /// Raises `invalid_argument` if a placeholder has not been set.
    void require_all_pixels() const;

    /// Applies the filters to the present pixels and values.
    Instance instantiate() const;

    /// The same, while recording how the graph follows from the settings that are numbers, in their
    /// order. This graph is for planning only: its sources keep no device memory alive.
    Instance instantiate(FormulaRecorder& recorder) const;

private:
    using Results = std::unordered_map<const Recipe*, ImageValue>;

    void add(const Recipe& recipe);
    Input& input_for(const ImageValue& placeholder);
    Setting& setting_for(const Variable& variable);
    Instance instantiate(std::span<const Formulas> formulas, bool keeps_memory) const;
    ImageValue apply_again(const Recipe& recipe, const Results& results,
                           std::span<const Formulas> formulas) const;

    ImageValue result_;                 // It owns the recipes, and they own the variables.
    std::vector<const Recipe*> steps_;  // Each after its inputs.
    std::vector<Input> inputs_;
    std::vector<Setting> settings_;
};

}  // namespace polyglaze::image
