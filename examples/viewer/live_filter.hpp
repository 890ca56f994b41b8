#pragma once

#include <polyglaze/polyglaze.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

/// A filter file that follows its editor, with values for its uniforms that keys can change.
class LiveFilter {
public:
    explicit LiveFilter(std::filesystem::path path) : path_(std::move(path)) {}

    /// Returns whether the file was saved since the last call. If it is wrong, this raises the
    /// error once, and the last good filter stays.
    bool reload_if_saved();

    polyglaze::Image apply(const polyglaze::Image& image) const;

    /// Moves among the components of the uniforms.
    void select(int direction);

    /// Changes the selected one, in steps of 1 for integers and at most 0.1 for floats.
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

    /// An optional one is, until a key changes it.
    bool is_left_out(const polyglaze::Parameter& parameter) const;

    std::filesystem::path path_;
    // With its size, since a file can be emptied and written within one tick of its clock.
    std::optional<std::pair<std::filesystem::file_time_type, std::uintmax_t>> saved_;
    std::optional<polyglaze::Filter> filter_;
    // By type and name, so they outlast edits.
    std::map<std::string, std::vector<double>> changes_;
    std::size_t selected_ = 0;
};
