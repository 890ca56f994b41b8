#pragma once

#include <optional>
#include <span>
#include <vector>

#include "image/graph/apply/uniform_scope.hpp"

namespace polyglaze::image {

/// The size of a stage's result and the footprints of its inputs, as its pragmas declare them.
class StageGeometry {
public:
    /// Raises an error that names the pragma's line if a size or a reach is out of range.
    StageGeometry(const Filter& filter, const compiler::Step& step, UniformScope& uniforms,
                  const Size& size_of_first_input);

    const Size& size() const { return size_; }
    const Footprint& footprint(std::size_t input) const { return inputs_[input].footprint; }

    /// Records how the footprints of the stage's node follow from a pipeline's variables.
    void record_footprints_of(const NodePtr& node) const;

private:
    struct Input {
        Footprint footprint;
        Numbers declared = {};  ///< What `footprint_from` was given.
    };

    Size size_;
    std::vector<Input> inputs_;
};

/// A footprint is declared as a reach on each axis, then the 3x3 matrix of its map if it has one.
inline constexpr std::size_t max_footprint_numbers = 2 + 9;

/// The footprint with those numbers. Returns nothing if the reach is out of range.
std::optional<Footprint> footprint_from(const compiler::StageInput& input,
                                        std::span<const double> declared, const Size& result);

}  // namespace polyglaze::image
