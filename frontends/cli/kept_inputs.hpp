#pragma once

#include <map>
#include <string>
#include <vector>

#include "pixel_buffer.hpp"
#include "steps.hpp"

namespace polyglaze::cli {

/// The further inputs of some steps, read once for any number of renders.
class KeptInputs {
public:
    KeptInputs(const std::vector<Step>& steps, bool raw);

    /// Saves every later render an upload.
    void move_to_device(const RenderOptions& options);

    /// For any thread, while this object lives.
    InputOpener opener() const {
        return [this](const std::string& path) { return images_.at(path); };
    }

private:
    Image read(const std::string& path, bool raw);

    std::vector<PixelBuffer> pixels_;
    std::map<std::string, Image> images_;
};

}  // namespace polyglaze::cli
