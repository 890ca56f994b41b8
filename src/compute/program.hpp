#pragma once

#include <functional>
#include <memory>
#include <string>

#include "hal/driver.hpp"
#include "runtime/devices/cache.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::compute {

/// A source in the device's own language, and what its maker wants kept with the binary.
struct GeneratedSource {
    hal::ProgramSource source;
    std::string metadata;
};

/// A program that the driver has just built, and what loading its binary will take.
struct FreshProgram {
    std::unique_ptr<hal::Program> built;
    std::string entry_point;
    std::string options;
    std::string metadata;
    bool is_for_disk = true;
};

/// The cache may keep one for longer than its device stays open, so it is a resident.
class BuiltProgram final : public runtime::Evictable {
public:
    explicit BuiltProgram(std::unique_ptr<hal::Program> built) : built_(std::move(built)) {}

    /// The device must not have closed since.
    hal::Program& get() const { return *built_; }

    void discard(const runtime::Device& /*device*/, const std::exception_ptr& /*why*/) override {
        built_.reset();
    }

private:
    std::unique_ptr<hal::Program> built_;
};

struct Program {
    std::shared_ptr<BuiltProgram> built;
    std::string metadata;
};

struct LoadedProgram {
    std::shared_ptr<const Program> program;
    bool compiled = false;  ///< Whether this call had to build it from source.
};

/// For what a device's driver makes of `identity`.
runtime::Cache::Key cache_key_for(const runtime::Device& device, const std::string& identity);

/// A program from the cache, or else from `build`. `identity` must determine what that gives; the
/// device and its driver are added to it here.
LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const std::string& identity, const std::function<FreshProgram()>& build);

/// The same for a source that is made on demand.
LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const std::string& identity,
                           const std::function<GeneratedSource()>& generate);

/// The same for a source that is at hand.
LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const hal::ProgramSource& source);

}  // namespace polyglaze::compute
