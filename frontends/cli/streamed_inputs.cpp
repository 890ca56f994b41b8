#include "streamed_inputs.hpp"

namespace polyglaze::cli {

InputFile& StreamedInputs::open(const std::string& path) {
    return files_.try_emplace(path, path, raw_).first->second;
}

Image StreamedInputs::apply(const std::string& path, const std::vector<Step>& steps) {
    return apply_steps(open(path).image(), steps, [this](const std::string& further) {
        return is_cube_path(further) ? Image::from_cube_file(further) : open(further).image();
    });
}

void StreamedInputs::finish() {
    for (auto& [path, file] : files_) {
        file.finish();
    }
}

double StreamedInputs::seconds_decoding() const {
    double seconds = 0;
    for (const auto& [path, file] : files_) {
        seconds += file.seconds_decoding();
    }
    return seconds;
}

}  // namespace polyglaze::cli
