#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/decoder.hpp"
#include "files/file_set.hpp"
#include "polyglaze/render.hpp"
#include "settings.hpp"

// Turns `RenderSettings` into options and reports, for every command that renders.

namespace polyglaze::cli {

/// Refuses a device that is absent. Renders that run at once share the memory limit.
RenderOptions render_options(const RenderSettings& settings, std::size_t renders_at_once = 1);

/// Files that are read at once share the memory budget.
ReadOptions read_options(const RenderSettings& settings, std::size_t files_at_once = 1);

/// The devices that a render with these options starts on. Refuses a machine that has none.
std::vector<Device> devices_for(const RenderOptions& options);

/// Adds a report's counts and times to a total, but not its explanation.
void add_figures(RenderReport& total, const RenderReport& part);

/// The explanation and the count of programs compiled, on standard error.
void print_report(const RenderReport& report);

/// Records from its making until `save`, if the settings ask for that.
class Trace {
public:
    /// Refuses a trace that would replace one of the images.
    Trace(const RenderSettings& settings, const FileSet& images);

    void save() const;

private:
    std::optional<std::string> file_;
};

}  // namespace polyglaze::cli
