#include "polyglaze/filter.hpp"

#include "image/graph/filter.hpp"

namespace polyglaze {

Filter::Filter(std::shared_ptr<const image::Filter> filter) : filter_(std::move(filter)) {}

Filter Filter::builtin(std::string_view name) {
    return Filter(image::load_builtin_filter(name));
}

std::vector<std::string> Filter::builtin_names() {
    return image::builtin_filter_names();
}

Filter Filter::from_file(const std::filesystem::path& path) {
    return Filter(image::load_filter_file(path));
}

Filter Filter::from_source(std::string_view source, std::string_view name) {
    return Filter(image::load_filter_source(source, name));
}

Filter Filter::from_source(std::string_view source, std::string_view name,
                           const std::map<std::string, Filter>& used) {
    image::FiltersByName offered;
    for (const auto& [key, filter] : used) {
        offered.emplace(key, filter.filter_);
    }
    return Filter(image::load_filter_source(source, name, offered));
}

const std::string& Filter::source() const noexcept {
    return filter_->source;
}

std::map<std::string, Filter> Filter::used() const {
    std::map<std::string, Filter> used;
    for (const auto& [key, filter] : filter_->used) {
        used.emplace(key, Filter(filter));
    }
    return used;
}

const std::string& Filter::name() const noexcept {
    return filter_->name;
}

const std::string& Filter::description() const noexcept {
    return filter_->description().summary;
}

const std::vector<Parameter>& Filter::parameters() const noexcept {
    return filter_->description().parameters;
}

const std::vector<std::string>& Filter::inputs() const noexcept {
    return filter_->description().inputs;
}

}  // namespace polyglaze
