#pragma once

#include <string>
#include <vector>

#include "image/graph/apply/formula_recorder.hpp"

// Expands `#pragma window` into stages, from the filters in graph/windows.

namespace polyglaze::image {

struct WindowCall {
    std::string filter;  ///< The name of the filter that it is in. Its stages are named after that.
    WindowOperation operation = WindowOperation::none;
    bool is_premultiplied = false;
    std::vector<Numbers> arguments = {};  ///< The radius along x and y, and then any rank.
};

/// The window of a node's values as they are. Raises an error for a radius or a rank out of range.
NodePtr apply_window(const WindowCall& call, const NodePtr& input);

/// Levels are known for stored integers of up to 16 bits, and for bytes times their alpha.
SampleLevels levels_of(const Node& image);

}  // namespace polyglaze::image
