#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "files/file_set.hpp"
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

/// Supplies a further input, by its path.
using InputOpener = std::function<Image(const std::string&)>;

/// Whether a further input is a 3D table, not an image file.
bool is_cube_path(const std::string& path);

/// Whether the word is a `.glsl` path, or the name of a built-in and not of an existing file or
/// folder.
bool names_filter(const std::string& word);

/// The filter in a `.glsl` file, or else the built-in of that name.
Filter load_filter(const std::string& name_or_path);

/// Loads the filters that the words name, and assigns each argument to its filter. It opens no
/// image.
std::vector<Step> parse_steps(const std::vector<std::string>& words);

Image apply_step(const Image& image, const Step& step, const InputOpener& open);

/// Chains the steps onto an image.
Image apply_steps(Image image, const std::vector<Step>& steps, const InputOpener& open);

/// An image that steps can be applied to, but that is not meant to be rendered.
Image placeholder_image(std::int64_t width, std::int64_t height, const PixelFormat& format = rgba8);

/// Refuses a step that is wrong for every image, but not one that is wrong only for some, as a crop
/// can be.
void refuse_steps_that_suit_no_image(const std::vector<Step>& steps, const InputOpener& open);

std::set<std::string> further_input_paths(const std::vector<Step>& steps);

/// The set of `paths` and the steps' further inputs.
FileSet images_of(const std::vector<std::string>& paths, const std::vector<Step>& steps);

}  // namespace polyglaze::cli
