#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "image/graph/apply/arguments.hpp"
#include "image/graph/apply/recorded_formulas.hpp"

namespace polyglaze::image {

/// The nodes that one application of a filter has added, with the formulas by which their uniforms,
/// reaches and maps follow from the arguments. It makes the same nodes for other images of the same
/// kind and for other numbers, at a tenth of the cost. It keeps none of the images alive.
class TracedApplication {
public:
    /// Applies the filter. Returns null if one image is given twice, since the trace could not tell
    /// the two inputs apart.
    static std::unique_ptr<TracedApplication> make(const Filter& filter,
                                                   const ImageValue& first_input,
                                                   const std::vector<Argument>& arguments);

    /// Returns what `apply` would. Returns nothing if that would have another structure, or would
    /// raise an error.
    std::optional<ImageValue> repeat(const ImageValue& first_input,
                                     const std::vector<Argument>& arguments);

    bool has_been_repeated() const { return has_been_repeated_; }

private:
    using Inputs = base::SmallVector<const ImageValue*>;

    /// All that applying a filter may depend on of an input.
    struct InputKind {
        ImageValue meaning;  // It has no node.
        Size size;
        bool opaque = false;
        bool copies_source = false;
        std::optional<SampleLevels> levels;  // They matter only to windows.

        bool describes(const ImageValue& image) const;
    };

    TracedApplication(const Inputs& inputs, std::vector<Argument> arguments,
                      const ImageValue& result, Recording recording);

    static Inputs inputs_among(const ImageValue& first, const std::vector<Argument>& arguments);
    bool take_arguments(const std::vector<Argument>& arguments);
    NodePtr make_nodes(const Inputs& inputs) const;

    std::vector<InputKind> inputs_;
    std::vector<Argument> arguments_;  // Their images are empty.
    ImageValue result_;                // It has no node.
    RecordedFormulas formulas_;
    Graph graph_;  // Its first nodes stand for the inputs.
    RecordedFormulas::Locations locations_;
    std::uint64_t revision_ = 0;  // Of the formulas, when `graph_` last gave valid nodes.
    bool has_been_repeated_ = false;
};

}  // namespace polyglaze::image
