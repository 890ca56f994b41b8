#include "bindings.hpp"
#include "gil.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using UsedFilters = std::map<std::string, Filter>;

void make_filter(Filter* place, std::string_view source, std::string_view name,
                 const std::optional<UsedFilters>& used) {
    const WithoutGil released;
    new (place) Filter(Filter::from_source(source, name, used.value_or(UsedFilters())));
}

/// Pickles a filter by its sources, since its files may be missing where the pickle is opened.
nb::tuple reduce_filter(const Filter& filter) {
    return nb::make_tuple(nb::type<Filter>(),
                          nb::make_tuple(filter.source(), filter.name(), filter.used()));
}

}  // namespace

void bind_filters(nb::module_& module) {
    nb::class_<Parameter>(module, "Parameter", "One `uniform` of a filter.")
        .def_ro("name", &Parameter::name)
        .def_ro("description", &Parameter::description)
        .def_ro("type", &Parameter::type, "As GLSL writes it.")
        .def_prop_ro("number_type", [](const Parameter& one) { return word_for(one.number_type); })
        .def_ro("defaults", &Parameter::defaults, "One for each component; matrices by columns.")
        .def_ro("minimum", &Parameter::minimum)
        .def_ro("maximum", &Parameter::maximum)
        .def_ro("choices", &Parameter::choices)
        .def_ro("is_optional", &Parameter::is_optional)
        .def("__repr__", [](const Parameter& one) {
            return fmt::format("<Parameter {} {}>", one.type, one.name);
        });

    nb::class_<Filter>(module, "Filter", "A checked GLSL filter. It can be pickled.")
        .def("__init__", make_filter, "source"_a, "name"_a = "filter", "used"_a = nb::none(),
             "The filters that it uses are looked for in `used`, then among the built-ins.")
        .def_static("builtin", Filter::builtin, "name"_a, ReleasesGil())
        .def_static("builtin_names", Filter::builtin_names)
        .def_static("from_file", Filter::from_file, "path"_a, ReleasesGil(),
                    "The filters that it uses are looked for beside it, then among the built-ins.")
        .def_prop_ro("name", &Filter::name)
        .def_prop_ro("source", &Filter::source)
        .def_prop_ro("description", &Filter::description)
        .def_prop_ro("parameters", &Filter::parameters)
        .def_prop_ro("inputs", &Filter::inputs, "Their names. The filter is applied to the first.")
        .def("__reduce__", reduce_filter,
             nb::sig("def __reduce__(self) -> tuple[type[Filter], tuple[object, ...]]"))
        .def("__repr__", [](const Filter& one) { return fmt::format("<Filter {}>", one.name()); });
}

}  // namespace polyglaze::python
