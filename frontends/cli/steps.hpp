#pragma once

#include <functional>
#include <string>
#include <vector>

#include "polyglaze/filter.hpp"
#include "polyglaze/image.hpp"

namespace polyglaze::cli {

/// An input of a filter beyond the first, as in `mask=file.png`.
struct FurtherInput {
    std::string name;
    std::string path;
};

/// A filter, and the `key=value` words that follow it.
struct Step {
    Filter filter;
    std::vector<Argument> parameters;
    std::vector<FurtherInput> further_inputs;
};

/// The filter in a `.glsl` file, or else the built-in of that name.
Filter load_filter(const std::string& name_or_path);

/// Loads the filters that the words name, and sorts their arguments. It opens no image.
std::vector<Step> parse_steps(const std::vector<std::string>& words);

/// Chains the steps onto an image. `open` supplies their further inputs, by path.
Image apply_steps(Image image, const std::vector<Step>& steps,
                  const std::function<Image(const std::string&)>& open);

}  // namespace polyglaze::cli
