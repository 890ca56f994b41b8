#include "image/graph/filter.hpp"

#include <algorithm>
#include <optional>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/limits.hpp"
#include "image/graph/far_reads.hpp"
#include "os/files.hpp"
#include "os/large_stack.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view builtin_folder = "kernels/";
constexpr std::string_view extension = ".glsl";
constexpr int max_use_depth = 16;
using compiler::max_stages;

std::shared_ptr<const CompiledFilter> compile(std::string_view source, std::string_view name,
                                              bool is_users) {
    const auto make = [&]() -> runtime::Cache::Made<CompiledFilter> {
        const auto start = base::Clock::now();
        auto compiled =
            std::make_shared<const CompiledFilter>(compiler::describe_filter(source, name));
        if (is_users) {
            os::with_large_stack([&] { refuse_far_reads(*compiled, name); });
        }
        base::trace().add_here(fmt::format("compile {}", name), start);
        return {compiled, base::pack(compiled->description)};
    };
    const auto restore = [](std::string_view bytes) {
        return std::make_shared<const CompiledFilter>(
            base::Unpacker(bytes).next<compiler::FilterDescription>());
    };
    // The cache remembers errors in memory, and those quote the filter's name. So the name is a
    // part of the key there.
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

void check_depth(int depth, const Filter& user, const compiler::Step& step) {
    if (depth > max_use_depth) {
        base::fail(ErrorCode::limit_exceeded,
                   "{}:{}: filters use each other in a circle, or more than {} deep", user.name,
                   step.line, max_use_depth);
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
        return internal(source, name);
    }

    FilterPtr internal(std::string_view source, std::string_view name) {
        return load(source, name, {}, false);
    }

    FilterPtr file(const fs::path& path) {
        return load(os::read_file(path, compiler::max_source_bytes), path.string(), {path});
    }

    /// Where to look for the filters that a filter uses, before the built-ins.
    struct Neighbors {
        std::optional<fs::path> path;
        FiltersByName offered;
    };

    FilterPtr load(std::string_view source, std::string_view name, const Neighbors& neighbors,
                   bool is_users = true) {
        auto filter = std::make_shared<Filter>(Filter{std::string(name), std::string(source),
                                                      compile(source, name, is_users), is_users});
        for (const compiler::Step& step : filter->description().steps) {
            const bool uses_filter = step.is_use() && !step.is_window();
            filter->stages += uses_filter ? add_use(*filter, step, neighbors).stages : 1;
            if (filter->stages > max_stages) {
                base::fail(ErrorCode::limit_exceeded,
                           "{} expands to more than the limit of {} stages", name, max_stages);
            }
        }
        return filter;
    }

private:
    const Filter& add_use(Filter& user, const compiler::Step& step, const Neighbors& neighbors) {
        FilterPtr& used = user.used[step.use.filter];
        if (!used) {
            check_depth(++depth_, user, step);
            used = find(user, step, neighbors);
            --depth_;
        }
        user.depth = std::max(user.depth, used->depth + 1);
        check_depth(user.depth, user, step);
        check_use(user, step, *used);
        return *used;
    }

    /// Built-ins come last, so that a new one never changes what a filter means.
    FilterPtr find(const Filter& user, const compiler::Step& step, const Neighbors& neighbors) {
        const auto& [path, offered] = neighbors;
        if (const auto found = offered.find(step.use.filter); found != offered.end()) {
            return found->second;
        }
        const fs::path sibling =
            path ? path->parent_path() / (step.use.filter + std::string(extension)) : "";
        std::error_code ignored;
        if (fs::exists(sibling, ignored) && !fs::equivalent(sibling, *path, ignored)) {
            return file(sibling);
        }
        try {
            return builtin(step.use.filter);
        } catch (const Error& error) {
            base::fail(ErrorCode::invalid_filter, "{}:{}: {}", user.name, step.line, error.what());
        }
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
    // All who name a built-in share one object, and so its cache of applications.
    const auto load = [&] { return runtime::Cache::Made<Filter>{Loader().builtin(name)}; };
    return runtime::cache().get<Filter>({std::string("built-in ").append(name)}, load, nullptr);
}

FilterPtr load_embedded_filter(std::string_view path, std::string_view definitions) {
    const std::string source = fmt::format("{}{}", definitions, base::embedded_text(path));
    return Loader().internal(source, fs::path(path).stem().string());
}

FilterPtr load_filter_file(const fs::path& path) {
    return Loader().file(path);
}

FilterPtr load_filter_source(std::string_view source, std::string_view name,
                             const FiltersByName& offered) {
    return Loader().load(source, name, {.offered = offered});
}

}  // namespace polyglaze::image
