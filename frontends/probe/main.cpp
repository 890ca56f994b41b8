// The helper process that tries a driver, so that a crash or a hang cannot harm the application. It
// loads the driver, lists its devices and tests each, and reports every step to the library that
// started it. Its environment hides every other driver.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <span>
#include <string>

#include "api/internals.hpp"
#include "os/helper_process.hpp"
#include "os/shared_library.hpp"
#include "runtime/devices/probe_messages.hpp"
#include "runtime/devices/process.hpp"
#include "self_test.hpp"

namespace polyglaze::probe {
namespace {

using runtime::ProbeMessage;

void report(ProbeMessage kind, const std::string& text = {}) {
    os::send_to_parent(static_cast<char>(kind) + text);
}

/// Reports each library that has been loaded since this object was made, once.
class FileWatch {
public:
    FileWatch() {
        const std::vector<std::string> ours = os::loaded_libraries();
        known_.insert(ours.begin(), ours.end());
    }

    void report_new_files() {
        for (const std::string& file : os::loaded_libraries()) {
            if (known_.insert(file).second) {
                report(ProbeMessage::file, file);
            }
        }
    }

private:
    std::set<std::string> known_;
};

void load(const std::string& library) {
    try {
        const os::SharedLibrary driver(library);
    } catch (const Error&) {
        report(ProbeMessage::unloadable);
    }
}

/// Libraries that a driver loads during the self-test are not reported as its files, since they may
/// be the kernels that it has built.
void probe(const std::string& library, std::span<char*> apis) {
    const runtime::DeviceList& list = runtime::devices();
    FileWatch watch;
    report(ProbeMessage::step, "while it was loaded");
    load(library);
    watch.report_new_files();

    report(ProbeMessage::step, "while it listed its devices");
    std::vector<runtime::DevicePtr> devices;
    for (const char* api : apis) {
        std::ranges::copy(list.all_of(api), std::back_inserter(devices));
    }
    watch.report_new_files();

    runtime::DeviceLabels labels;
    for (const Device& device : Internals::wrap(devices)) {
        report(ProbeMessage::step, "in a self-test on " + device.info().name);
        const Result result = self_test(device);
        report(result == Result::wrong ? ProbeMessage::rejected : ProbeMessage::accepted,
               labels.next(device.info()));
        if (result == Result::failed) {
            report(ProbeMessage::untested);
        }
    }
    report(ProbeMessage::end);
}

}  // namespace
}  // namespace polyglaze::probe

int main(int argc, char** argv) try {
    if (argc < 3 || !polyglaze::os::attach_to_parent()) {
        static_cast<void>(
            std::fputs("Polyglaze starts this itself; see 'polyglaze devices'.\n", stderr));
        return EXIT_FAILURE;
    }
    polyglaze::probe::probe(argv[1], std::span(argv, argc).subspan(2));
    std::_Exit(EXIT_SUCCESS);
} catch (const std::exception&) {
    return EXIT_FAILURE;
}
