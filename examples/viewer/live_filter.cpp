#include "live_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace pg = polyglaze;

namespace {

std::string key_of(const pg::Parameter& parameter) {
    return parameter.type + " " + parameter.name;
}

double within_range(const pg::Parameter& parameter, double number) {
    number = std::clamp(number, parameter.minimum, parameter.maximum);
    switch (parameter.number_type) {
        case pg::NumberType::boolean: return std::clamp(number, 0.0, 1.0);
        case pg::NumberType::unsigned_integer: return std::max(number, 0.0);
        default: return number;
    }
}

}  // namespace

bool LiveFilter::reload_if_saved() {
    std::error_code missing;  // Some editors remove the file briefly while they save it.
    const std::pair saved(std::filesystem::last_write_time(path_, missing),
                          std::filesystem::file_size(path_, missing));
    if ((missing && saved_) || std::exchange(saved_, saved) == saved) {
        return false;
    }
    filter_ = pg::Filter::from_file(path_);
    selected_ = selected_ < controls().size() ? selected_ : 0;
    return true;
}

std::vector<double> LiveFilter::value_of(const pg::Parameter& parameter) const {
    const auto changed = changes_.find(key_of(parameter));
    std::vector<double> value = changed == changes_.end() ? parameter.defaults : changed->second;
    for (double& number : value) {
        number = within_range(parameter, number);
    }
    return value;
}

bool LiveFilter::is_left_out(const pg::Parameter& parameter) const {
    return parameter.is_optional && !changes_.contains(key_of(parameter));
}

pg::Image LiveFilter::apply(const pg::Image& image) const {
    if (!filter_) {
        return image;
    }
    std::vector<pg::Argument> arguments;
    for (const pg::Parameter& parameter : filter_->parameters()) {
        if (!is_left_out(parameter)) {
            arguments.emplace_back(parameter.name, value_of(parameter));
        }
    }
    return image.apply(*filter_, arguments);
}

std::vector<LiveFilter::Control> LiveFilter::controls() const {
    if (!filter_) {
        return {};
    }
    std::vector<Control> all;
    for (const pg::Parameter& parameter : filter_->parameters()) {
        for (std::size_t component = 0; component < parameter.defaults.size(); ++component) {
            all.push_back({&parameter, component});
        }
    }
    return all;
}

void LiveFilter::select(int direction) {
    if (const std::size_t count = controls().size(); count > 0) {
        selected_ = (selected_ + count + direction) % count;
    }
}

void LiveFilter::adjust(double steps) {
    const std::vector<Control> all = controls();
    if (all.empty()) {
        return;
    }
    const auto [parameter, component] = all[selected_];
    const double step = parameter->number_type == pg::NumberType::real
                            ? std::min(0.1, (parameter->maximum - parameter->minimum) / 50)
                            : 1;
    std::vector<double> value = value_of(*parameter);
    value[component] += steps * step;
    changes_[key_of(*parameter)] = value;
}

std::string LiveFilter::describe_selection() const {
    const std::vector<Control> all = controls();
    if (all.empty()) {
        return "no uniforms";
    }
    const auto [parameter, component] = all[selected_];
    if (is_left_out(*parameter)) {
        return parameter->name + " is left out";
    }
    const std::string index = parameter->defaults.size() > 1 ? fmt::format("[{}]", component) : "";
    return fmt::format("{}{} = {:.4g}", parameter->name, index, value_of(*parameter)[component]);
}
