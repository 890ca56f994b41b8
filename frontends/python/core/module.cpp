#include "bindings.hpp"
#include "gil.hpp"

namespace polyglaze::python {
namespace {

void raise_in_python(const std::exception_ptr& failure, void* /*payload*/) {
    try {
        std::rethrow_exception(failure);
    } catch (const Error& error) {
        // A message may quote a path or a driver's log, which need not be UTF-8.
        const nb::object raised =
            nb::module_::import_("polyglaze._errors")
                .attr("error_from_core")(error_code_name(error.code()), nb::bytes(error.what()));
        PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
}

void bind_diagnostics(nb::module_& module) {
    module.def("version", version);
    module.def("clear_cache", clear_cache, ReleasesGil(),
               "Empties the program cache, in memory and on disk.");
    module.def("start_trace", start_trace, ReleasesGil(),
               "Starts to record builds, copies and kernels, in the whole process.");
    module.def("finish_trace", finish_trace, "file"_a, ReleasesGil(),
               "Stops recording, and writes the record as Chrome trace JSON.");
}

}  // namespace
}  // namespace polyglaze::python

NB_MODULE(_core, module) {
    using namespace polyglaze::python;
    // Objects that daemon threads still hold at exit are not leaks worth reporting.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(raise_in_python);
    nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_callbacks));
    bind_diagnostics(module);
    bind_devices(module);
    bind_filters(module);
    bind_formats(module);
    bind_images(module);
    bind_kernels(module);
    bind_pipelines(module);
    bind_tensors(module);
}
