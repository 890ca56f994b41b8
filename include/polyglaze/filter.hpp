#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "polyglaze/export.hpp"
#include "polyglaze/parameter.hpp"

namespace polyglaze {

namespace image {
struct Filter;
}

/// A checked GLSL filter (docs/writing-filters.md). It is immutable and belongs to no device.
/// Copies are cheap; any thread may use them.
class POLYGLAZE_API Filter {
public:
    static Filter builtin(std::string_view name);
    static std::vector<std::string> builtin_names();

    /// Filters that the file uses are looked up in its folder, then among the built-ins.
    static Filter from_file(const std::filesystem::path& path);

    /// `name` identifies the source in error messages. The source can use only built-in filters.
    static Filter from_source(std::string_view source, std::string_view name = "filter");

    /// As above, but filters that the source uses are first looked up by name in `used`.
    static Filter from_source(std::string_view source, std::string_view name,
                              const std::map<std::string, Filter>& used);

    // These three are the arguments with which `from_source` recreates the filter, even where its
    // files are not available.

    const std::string& source() const noexcept;
    const std::string& name() const noexcept;
    std::map<std::string, Filter> used() const;

    /// The comment at the top of the source.
    const std::string& description() const noexcept;

    const std::vector<Parameter>& parameters() const noexcept;

    /// The names of its input images. The first is the image that the filter is applied to.
    const std::vector<std::string>& inputs() const noexcept;

private:
    friend struct Internals;
    explicit Filter(std::shared_ptr<const image::Filter> filter);

    std::shared_ptr<const image::Filter> filter_;
};

}  // namespace polyglaze
