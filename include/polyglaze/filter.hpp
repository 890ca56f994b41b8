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

    /// The filters that it uses are looked for beside the file, then among the built-ins.
    static Filter from_file(const std::filesystem::path& path);

    /// `name` stands for the source in messages. It can use only built-in filters.
    static Filter from_source(std::string_view source, std::string_view name = "filter");

    /// The same, but the filters that it uses are first looked for in `used`, by name.
    static Filter from_source(std::string_view source, std::string_view name,
                              const std::map<std::string, Filter>& used);

    // With these three, `from_source` makes the same filter again, also where its files are not.

    const std::string& source() const noexcept;
    const std::string& name() const noexcept;
    std::map<std::string, Filter> used() const;

    /// The comment at the top of the source.
    const std::string& description() const noexcept;

    const std::vector<Parameter>& parameters() const noexcept;

    /// The names of its input images. The first is the image that it is applied to.
    const std::vector<std::string>& inputs() const noexcept;

private:
    friend struct Internals;
    explicit Filter(std::shared_ptr<const image::Filter> filter);

    std::shared_ptr<const image::Filter> filter_;
};

}  // namespace polyglaze
