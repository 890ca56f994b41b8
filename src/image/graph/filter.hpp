#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/filter/description.hpp"
#include "compiler/frontend/filter/expressions.hpp"
#include "image/graph/apply/application_cache.hpp"
#include "image/graph/window.hpp"

// Loading filters, with those that they use. The work on each source is cached.

namespace polyglaze::image {

struct CompiledFilter {
    explicit CompiledFilter(compiler::FilterDescription described)
        : description(std::move(described)),
          expressions(description.expressions, description.uniforms) {}

    compiler::FilterDescription description;
    compiler::Expressions expressions;
};

struct Filter;
using FilterPtr = std::shared_ptr<const Filter>;
using FiltersByName = std::map<std::string, FilterPtr>;

/// A compiled filter, with the filters that it uses. Immutable, but for its cache.
struct Filter {
    std::string name;
    std::string source;
    std::shared_ptr<const CompiledFilter> compiled;
    bool is_users = true;  ///< If not, it is one of the library's own.
    FiltersByName used;
    std::uint64_t stages = 0;  ///< Its own, and those of the filters that it uses.
    int depth = 0;             ///< The length of the longest chain of uses.

    /// Set for the library's filters that compute a window. Each of their stages that has no map on
    /// its first input computes the window of that input.
    Window window = {};

    mutable ApplicationCache applications = {};

    const compiler::FilterDescription& description() const { return compiled->description; }

    /// Null if there is none.
    const Parameter* find_parameter(std::string_view wanted) const;

    /// The inputs that are passed by name.
    std::span<const std::string> further_inputs() const;

    /// The names of the further inputs and of the parameters.
    std::vector<std::string> argument_names() const;
};

std::vector<std::string> builtin_filter_names();
FilterPtr load_builtin_filter(std::string_view name);

/// Loads one of the library's internal filters, by its path in the source tree. `definitions` go
/// before its text.
FilterPtr load_embedded_filter(std::string_view path, std::string_view definitions = {});

FilterPtr load_filter_file(const std::filesystem::path& path);
FilterPtr load_filter_source(std::string_view source, std::string_view name,
                             const FiltersByName& offered = {});

}  // namespace polyglaze::image
