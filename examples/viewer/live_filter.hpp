#pragma once

#include <polyglaze/polyglaze.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

/// A filter that is reloaded whenever its file changes, with values for its uniforms that the
/// keyboard can adjust.
class LiveFilter {
public:
    explicit LiveFilter(std::filesystem::path path) : path_(std::move(path)) {}

    /// Reloads the filter and returns true if its file was saved since the last call. If the filter
    /// has an error, this raises it once, and the last good filter stays in use.
    bool reload_if_saved();

    polyglaze::Image apply(const polyglaze::Image& image) const;

    /// Selects the next or the previous component of the uniforms.
    void select(int direction);

    /// Changes the selected component, in steps of 1 for integers and at most 0.1 for floats.
    void adjust(double steps);
    void reset() { changes_.clear(); }

    /// Such as "sigma = 2.5".
    std::string describe_selection() const;

private:
    struct Control {
        const polyglaze::Parameter* parameter;
        std::size_t component;
    };

    std::vector<Control> controls() const;
    std::vector<double> value_of(const polyglaze::Parameter& parameter) const;

    /// An optional parameter is left out until a key changes it.
    bool is_left_out(const polyglaze::Parameter& parameter) const;

    std::filesystem::path path_;
    // The file's time and size at the last load. The size is needed because a file can be emptied
    // and rewritten within one tick of its clock.
    std::optional<std::pair<std::filesystem::file_time_type, std::uintmax_t>> saved_;
    std::optional<polyglaze::Filter> filter_;
    // The user's values, by type and name, so that they survive edits of the file.
    std::map<std::string, std::vector<double>> changes_;
    std::size_t selected_ = 0;
};
