#pragma once

#include <functional>
#include <memory>
#include <string>

#include "hal/driver.hpp"
#include "runtime/devices/cache.hpp"
#include "runtime/devices/device.hpp"

// Drivers' programs, loaded through the cache. Generated kernels, native kernels and the programs
// of the OpenCL and Halide front ends all go through `load_program`.

namespace polyglaze::compute {

/// Code in a format that the device takes. `metadata` is any bytes that the caller wants cached
/// with the binary, such as how to call it.
struct GeneratedSource {
    hal::ProgramSource source;
    std::string metadata;
};

/// A program that the driver has just built, with what is needed to load its binary later.
struct FreshProgram {
    std::unique_ptr<hal::Program> built;
    std::string entry_point;
    std::string options;
    std::string metadata;
    bool is_for_disk = true;  ///< Whether its binary may be cached on disk.
};

/// Holds a driver's program, and frees it when the device closes. That is needed because the cache
/// may keep the holder for longer.
class BuiltProgram final : public runtime::Evictable {
public:
    explicit BuiltProgram(std::unique_ptr<hal::Program> built) : built_(std::move(built)) {}

    /// The device must not have closed since the program was built.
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

/// The cache's key for what this device and its driver make of `identity`.
runtime::Cache::Key cache_key_for(const runtime::Device& device, const std::string& identity);

/// Returns a program from the cache, or else from `build`. `identity` must determine what `build`
/// gives; the device and its driver are added to it here.
LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const std::string& identity, const std::function<FreshProgram()>& build);

/// Like the above, for a source that is generated only if the cache lacks the program.
LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const std::string& identity,
                           const std::function<GeneratedSource()>& generate);

/// Like the above, for a source that exists already and serves as its own identity.
LoadedProgram load_program(runtime::Cache& cache, const runtime::DevicePtr& device,
                           const hal::ProgramSource& source);

}  // namespace polyglaze::compute
