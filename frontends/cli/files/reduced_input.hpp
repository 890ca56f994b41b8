#pragma once

#include <optional>
#include <vector>

#include "files/input_page.hpp"
#include "steps.hpp"

// Decodes a page at a reduced size if the first step shrinks it much. A filter allows that by
// having the parameters `reduction` and `original`, and by accepting the values that it is given.

namespace polyglaze::cli {

struct ReducedResult {
    Image image;  ///< The result of all steps.
    int factor = 1;
};

/// Applies the steps to the page at a reduced size. Returns nothing if the first step or the
/// decoder declines; the page can then still be read in full.
std::optional<ReducedResult> apply_to_reduced(InputPage& page, std::vector<Step> steps,
                                              const InputOpener& open);

}  // namespace polyglaze::cli
