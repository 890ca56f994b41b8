#include "image/filter.hpp"

#include <algorithm>
#include <optional>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compiler/limits.hpp"
#include "runtime/process.hpp"

namespace polyglaze::image {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view builtin_folder = "kernels/";
constexpr std::string_view extension = ".glsl";
constexpr int max_use_depth = 16;
using compiler::max_stages;

std::shared_ptr<const CompiledFilter> compile(std::string_view source, std::string_view name) {
    const auto make = [&]() -> runtime::Cache::Made<CompiledFilter> {
        const auto start = base::Clock::now();
        auto compiled =
            std::make_shared<const CompiledFilter>(compiler::describe_filter(source, name));
        base::trace().add_here(fmt::format("compile {}", name), start);
        return {compiled, base::pack(compiled->description)};
    };
    const auto restore = [](std::string_view bytes) {
        return std::make_shared<const CompiledFilter>(
            base::Unpacker(bytes).next<compiler::FilterDescription>());
    };
    // The name keeps apart the errors that memory remembers, since they quote it.
    const runtime::Cache::Key key{base::pack(std::string_view("filter"), source),
                                  base::digest(name)[0]};
    return runtime::cache().get<CompiledFilter>(key, make, restore);
}

/// Checks the names in a `use`. Its values are checked when the filter is applied.
void check_use(const Filter& user, const compiler::Step& step, const Filter& used) {
    for (const auto& [key, name, expression, choice] : step.use.arguments) {
        const bool is_number = name.empty() || user.find_parameter(name) != nullptr;
        std::string fault;
        if (const std::vector<std::string> keys = used.argument_names();
            std::ranges::count(keys, key) == 0) {
            fault = fmt::format("{} has no parameter '{}'; {}", used.name, key,
                                base::suggest(key, keys));
        } else if (is_number && used.find_parameter(key) == nullptr) {
            fault = fmt::format("'{}' takes the name of an image", key);
        } else if (!is_number && used.find_parameter(key) != nullptr) {
            fault = fmt::format("'{}' takes a value, and '{}' is not declared as one", key, name);
        }
        if (!fault.empty()) {
            base::fail(ErrorCode::invalid_filter, "{}:{}: {}", user.name, step.line, fault);
        }
    }
}

class Loader {
public:
    FilterPtr builtin(std::string_view name) {
        const std::string_view source =
            base::embedded_text(fmt::format("{}{}{}", builtin_folder, name, extension));
        if (source.empty()) {
            base::fail(ErrorCode::invalid_argument, "there is no built-in filter '{}'; {}", name,
                       base::suggest(name, builtin_filter_names()));
        }
        return load(source, name, std::nullopt);
    }

    FilterPtr file(const fs::path& path) {
        return load(base::read_file(path, compiler::max_source_bytes), path.string(), path);
    }

    FilterPtr load(std::string_view source, std::string_view name,
                   const std::optional<fs::path>& path) {
        auto filter = std::make_shared<Filter>(Filter{std::string(name), compile(source, name)});
        for (const compiler::Step& step : filter->description().steps) {
            if (step.is_use()) {
                check_use(*filter, step, resolve(*filter, step, path));
            }
            filter->stages += step.is_use() ? filter->used.at(step.use.filter)->stages : 1;
            if (filter->stages > max_stages) {
                base::fail(ErrorCode::limit_exceeded,
                           "{} expands to more than the limit of {} stages", name, max_stages);
            }
        }
        return filter;
    }

private:
    /// A file beside the user comes first, so that a new built-in never changes what a filter
    /// means.
    const Filter& resolve(Filter& user, const compiler::Step& step,
                          const std::optional<fs::path>& path) {
        FilterPtr& used = user.used[step.use.filter];
        if (used) {
            return *used;
        }
        const std::string where = fmt::format("{}:{}", user.name, step.line);
        if (++depth_ > max_use_depth) {
            base::fail(ErrorCode::limit_exceeded,
                       "{}: filters use each other in a circle, or more than {} deep", where,
                       max_use_depth);
        }
        const fs::path sibling =
            path ? path->parent_path() / (step.use.filter + std::string(extension)) : "";
        std::error_code ignored;
        if (fs::exists(sibling, ignored) && !fs::equivalent(sibling, *path, ignored)) {
            used = file(sibling);
        } else {
            try {
                used = builtin(step.use.filter);
            } catch (const Error& error) {
                base::fail(ErrorCode::invalid_filter, "{}: {}", where, error.what());
            }
        }
        --depth_;
        return *used;
    }

    int depth_ = 0;
};

}  // namespace

const Parameter* Filter::find_parameter(std::string_view wanted) const {
    const std::vector<Parameter>& parameters = description().parameters;
    const auto found = std::ranges::find(parameters, wanted, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

std::span<const std::string> Filter::further_inputs() const {
    const std::vector<std::string>& inputs = description().inputs;
    return std::span(inputs).subspan(inputs.empty() ? 0 : 1);
}

std::vector<std::string> Filter::argument_names() const {
    std::vector<std::string> names(further_inputs().begin(), further_inputs().end());
    std::ranges::transform(description().parameters, std::back_inserter(names), &Parameter::name);
    return names;
}

std::vector<std::string> builtin_filter_names() {
    std::vector<std::string> names;
    for (const base::EmbeddedFile& file : base::embedded_files()) {
        if (file.path.starts_with(builtin_folder)) {
            names.push_back(fs::path(file.path).stem().string());
        }
    }
    return names;
}

FilterPtr load_builtin_filter(std::string_view name) {
    return Loader().builtin(name);
}

FilterPtr load_filter_file(const fs::path& path) {
    return Loader().file(path);
}

FilterPtr load_filter_source(std::string_view source, std::string_view name) {
    return Loader().load(source, name, std::nullopt);
}

}  // namespace polyglaze::image
