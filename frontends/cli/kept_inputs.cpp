#include "kept_inputs.hpp"

#include "input_file.hpp"

namespace polyglaze::cli {

KeptInputs::KeptInputs(const std::vector<Step>& steps, bool raw) {
    for (const std::string& path : further_input_paths(steps)) {
        images_.emplace(path, read(path, raw));
    }
}

Image KeptInputs::read(const std::string& path, bool raw) {
    if (is_cube_path(path)) {
        return Image::from_cube_file(path);
    }
    pixels_.push_back(InputFile(path, raw).decode());
    return Image(pixels_.back().view());
}

void KeptInputs::move_to_device(const RenderOptions& options) {
    for (auto& [path, image] : images_) {
        image = image.render_to_device(image.format(), options);
    }
    pixels_.clear();
}

}  // namespace polyglaze::cli
