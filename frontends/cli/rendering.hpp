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

/// Refuses a device that does not exist. Concurrent renders share the memory limit. Also sets the
/// threads of the native device, for the whole process.
RenderOptions render_options(const RenderSettings& settings, std::size_t renders_at_once = 1);

/// Files that are read concurrently share the memory budget.
ReadOptions read_options(const RenderSettings& settings, std::size_t files_at_once = 1);

/// The devices that a render with these options starts on. Raises an error if the machine has none.
std::vector<Device> devices_for(const RenderOptions& options);

/// Adds a report's counts and times to a total, but not its explanation.
void add_counters(RenderReport& total, const RenderReport& part);

/// Prints the explanation and the count of programs compiled, on standard error.
void print_report(const RenderReport& report);

/// Records a trace from its construction until `save`, if the settings ask for one.
class Trace {
public:
    /// Refuses a trace file that would overwrite one of the images.
    Trace(const RenderSettings& settings, const FileSet& images);

    void save() const;

private:
    std::optional<std::string> file_;
};

}  // namespace polyglaze::cli
