#include "compute/program.hpp"

#include <utility>

#include "base/archive.hpp"

namespace polyglaze::compute {

runtime::Cache::Key cache_key_for(const runtime::Device& device, const std::string& identity) {
    const hal::Description& info = device.info();
    return {base::pack(info.api, info.vendor, info.name, info.duplicate_index, info.driver,
                       info.imposed_options, identity),
            device.serial()};
}

LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const std::string& identity,
                           const std::function<FreshProgram()>& build) {
    LoadedProgram loaded;
    const auto keep = [&](std::unique_ptr<hal::Program> built, std::string metadata) {
        auto holder = std::make_shared<BuiltProgram>(std::move(built));
        device->register_evictable(holder);
        return std::make_shared<const Program>(Program{std::move(holder), std::move(metadata)});
    };
    const auto make = [&]() -> runtime::Cache::Made<Program> {
        device->driver();  // Opens the device now, so that the build's span does not include that.
        const auto start = base::Clock::now();
        auto [built, entry_point, options, metadata, is_for_disk] = build();
        loaded.compiled = true;
        const std::string binary = is_for_disk ? built->binary() : "";
        base::trace().add_since(device->track("builds"), "build", start);
        const hal::ProgramSource stored{hal::CodeFormat::driver_binary, binary, built->layout(),
                                        entry_point, options};
        std::string entry = binary.empty() ? "" : base::pack(metadata, stored);
        return {keep(std::move(built), std::move(metadata)), std::move(entry)};
    };
    const auto restore = [&](std::string_view bytes) {
        base::Unpacker entry(bytes);
        auto metadata = entry.next<std::string>();
        hal::Device& driver = device->driver();
        const auto start = base::Clock::now();
        auto built = driver.build(entry.next<hal::ProgramSource>());
        base::trace().add_since(device->track("builds"), "load", start);
        return keep(std::move(built), std::move(metadata));
    };
    loaded.program = cache.get<Program>(cache_key_for(*device, identity), make, restore);
    return loaded;
}

LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const std::string& identity,
                           const std::function<GeneratedSource()>& generate) {
    return load_program(cache, device, identity, [&] {
        auto [source, metadata] = generate();
        return FreshProgram{device->driver().build(source), source.entry_point, source.options,
                            std::move(metadata)};
    });
}

LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const hal::ProgramSource& source) {
    return load_program(cache, device, base::pack(source), [&] {
        return GeneratedSource{source, {}};
    });
}

}  // namespace polyglaze::compute
