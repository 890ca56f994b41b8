// Measures the overheads and the multi-device scaling of Polyglaze's OpenCL platform, as an
// ordinary OpenCL program sees them.
//
//   OCL_ICD_VENDORS=FOLDER platform_bench [launch] [idle] [memory] [scaling] [socl]
//
// The folder has .icd files for our platform and the real vendors, and perhaps for SOCL. `make
// bench` makes one. With no argument, every section runs.

#include <cstdlib>

#include "platform_sections.hpp"

namespace bench {
namespace {

struct Section {
    std::string_view name;
    void (*measure)(const OurPlatform&);
};

// SOCL comes last, because it keeps a core busy from its start until the process ends.
constexpr std::array<Section, 5> sections{{{"launch", measure_launches},
                                           {"idle", measure_idling},
                                           {"memory", measure_memory},
                                           {"scaling", measure_scaling},
                                           {"socl", measure_socl}}};

void run_sections(const Arguments& wanted) {
    for (const std::string& name : wanted) {
        require(std::ranges::count(sections, name, &Section::name) > 0,
                "the sections are launch, idle, memory, scaling and socl, not " + name);
    }
    // Turn off the loader's sorting of platforms, which asks for their devices and so starts SOCL.
    setenv("OCL_ICD_PLATFORM_SORT", "none", 1);  // NOLINT(concurrency-mt-unsafe): no threads yet.
    const OurPlatform platform = find_our_platform();
    for (cl_device_id device : platform.real_devices) {
        fmt::print("Real device: {}\n", name_of(device));
    }
    for (const Section& section : sections) {
        if (wanted.empty() || std::ranges::count(wanted, section.name) > 0) {
            section.measure(platform);
        }
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::run(argc, argv, bench::run_sections);
}
