#include "compiler/backends/ptx/backend.hpp"

#include "base/archive.hpp"
#include "base/immortal.hpp"
#include "compiler/backends/ptx/arithmetic.hpp"
#include "compiler/backends/ptx/writer.hpp"

namespace polyglaze::compiler {
namespace {

class PtxBackend final : public Backend {
public:
    hal::CodeFormat format() const override { return hal::CodeFormat::ptx; }

    /// Halves are computed as floats. PTX has few operations on them, and those are faster only in
    /// pairs.
    ir::Features features(const hal::Description& device) const override {
        ir::Features features{.native_types = ir::all_types - ir::TypeSet{ir::Scalar::f16}};
        features.missing_operations = ptx::missing_operations();
        features.has_byte_permutation = true;
        features.pairs = device.code.version >= ptx::first_with_pairs ? ir::PairOperations::integers
                                                                      : ir::PairOperations::none;
        features.has_fast_doubles = false;  // On most cards they take 32 or 64 times as long.
        features.is_assembly = true;
        features.has_uniform_registers = device.code.version >= 75;
        features.has_int64_atomics = true;
        features.atomic_add_types = device.code.version >= 60
                                        ? ir::TypeSet{ir::Scalar::f32, ir::Scalar::f64}
                                        : ir::TypeSet{ir::Scalar::f32};
        features.subgroups = {.size = device.limits.subgroup_size, .needs_masks = true};
        return features;
    }

    std::string identity(const hal::Description& device) const override {
        return base::pack(device.code);
    }

    KernelCode write(const ir::Program& program, const hal::Description& device) const override {
        return ptx::write_kernel(program, device.code);
    }

    std::vector<ExampleDevice> example_devices() const override {
        hal::Description gpu;
        gpu.kind = DeviceKind::gpu;
        gpu.code = {.format = format(), .version = 50, .argument_bytes = 4096};
        gpu.limits = {.shared_memory = 48 << 10, .max_group_size = 1024, .doubles = true};
        gpu.limits.subgroup_size = 32;
        gpu.can_limit_registers = true;
        hal::Description hopper = gpu;
        hopper.code.version = 90;
        return {{"cuda", hopper}, {"cuda-minimal", gpu}};
    }
};

}  // namespace

const Backend& ptx_backend() {
    static base::Immortal<PtxBackend> backend;
    return *backend;
}

}  // namespace polyglaze::compiler
