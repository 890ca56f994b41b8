#pragma once

#include <map>
#include <string>

#include "input_file.hpp"
#include "steps.hpp"

namespace polyglaze::cli {

/// The files of one render, which decodes them as it goes.
class StreamedInputs {
public:
    explicit StreamedInputs(bool raw) : raw_(raw) {}

    /// A file that is named twice is read once.
    InputFile& open(const std::string& path);

    /// The steps applied to a file, with their further inputs opened here too.
    Image apply(const std::string& path, const std::vector<Step>& steps);

    /// Refuses a file that is damaged beyond the rows that the render needed.
    void finish();

    double seconds_decoding() const;

private:
    bool raw_;
    std::map<std::string, InputFile> files_;
};

}  // namespace polyglaze::cli
