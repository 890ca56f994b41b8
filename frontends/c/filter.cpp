#include "handles.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

pgz_status pgz_visit_builtin_filters(void (*visit)(void* user, const char* name), void* user) {
    return guarded([&] {
        non_null(visit, "visit");
        for (const std::string& name : Filter::builtin_names()) {
            visit(user, name.c_str());
        }
    });
}

pgz_status pgz_filter_builtin(const char* name, pgz_filter** filter) {
    return produce(filter, [&] { return Filter::builtin(non_null(name, "name")); });
}

pgz_status pgz_filter_from_file(const char* path, pgz_filter** filter) {
    return produce(filter, [&] { return Filter::from_file(non_null(path, "path")); });
}

pgz_status pgz_filter_from_source(const char* source, const char* name, pgz_filter** filter) {
    return produce(filter, [&] {
        return Filter::from_source(non_null(source, "source"), text_or(name, "filter"));
    });
}

pgz_status pgz_filter_get_info(const pgz_filter* filter, pgz_filter_info* info) {
    return guarded([&] {
        const Filter& known = value_of(filter, "filter");
        write_struct({.name = known.name().c_str(),
                      .description = known.description().c_str(),
                      .inputs = filter->inputs.data(),
                      .input_count = filter->inputs.size(),
                      .parameter_count = known.parameters().size()},
                     info, "info");
    });
}

pgz_status pgz_filter_get_parameter(const pgz_filter* filter, size_t index,
                                    pgz_filter_parameter* parameter) {
    return guarded([&] {
        const Parameter& known = item_of(value_of(filter, "filter").parameters(), index);
        write_struct({.name = known.name.c_str(),
                      .description = known.description.c_str(),
                      .type = known.type.c_str(),
                      .number_type = static_cast<pgz_number_type>(known.number_type),
                      .is_optional = known.is_optional,
                      .defaults = known.defaults.data(),
                      .default_count = known.defaults.size(),
                      .minimum = known.minimum,
                      .maximum = known.maximum,
                      .choices = filter->choices[index].data(),
                      .choice_count = known.choices.size()},
                     parameter, "parameter");
    });
}
