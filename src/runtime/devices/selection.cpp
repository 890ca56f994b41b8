#include "runtime/devices/selection.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/registry.hpp"
#include "os/environment.hpp"

namespace polyglaze::runtime {
namespace {

constexpr const char* device_variable = "POLYGLAZE_DEVICE";

bool names_another_api(std::string_view selector, std::string_view api) {
    const std::string named = base::lower_case(base::trim(selector.substr(0, selector.find(':'))));
    const auto has_it = [&](const drivers::Driver& driver) {
        return std::ranges::count(driver.apis, named) > 0;
    };
    return named != api && std::ranges::any_of(drivers::registry(), has_it);
}

Selection::Kind kind_of_selection(std::string_view selection) {
    const std::string word = base::lower_case(base::trim(selection));
    if (word == "all") {
        return Selection::Kind::all;
    }
    return word == "auto" ? Selection::Kind::automatic : Selection::Kind::named;
}

bool is_for_other_apis(const DeviceList& list, std::string_view selector, std::string_view api) {
    if (api.empty() || kind_of_selection(selector) != Selection::Kind::named) {
        return false;
    }
    return names_another_api(selector, api) ||
           (!list.try_find(selector, api) && list.try_find(selector));
}

std::optional<Selection> selection_in(std::string_view value, const DeviceList& list,
                                      std::string_view api) {
    std::vector<std::string_view> selectors = base::split(value, ',');
    std::erase_if(selectors,
                  [&](std::string_view one) { return is_for_other_apis(list, one, api); });
    if (selectors.empty()) {
        return std::nullopt;
    }
    const std::string selection = fmt::format("{}", fmt::join(selectors, ","));
    return Selection{kind_of_selection(selection), list.select(selection, api),
                     names_an_api(selection)};
}

}  // namespace

bool names_an_api(std::string_view selection) {
    return std::ranges::any_of(base::split(selection, ','),
                               [](std::string_view one) { return names_another_api(one, {}); });
}

std::optional<Selection> selection_from_environment(const DeviceList& list, std::string_view api) {
    const std::optional<std::string> value = os::environment(device_variable);
    try {
        return value ? selection_in(*value, list, api) : std::nullopt;
    } catch (const Error& error) {
        base::fail_within(device_variable, error);
    }
}

}  // namespace polyglaze::runtime
