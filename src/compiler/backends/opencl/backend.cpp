#include "compiler/backends/opencl/backend.hpp"

#include "base/archive.hpp"
#include "base/immortal.hpp"
#include "compiler/backends/opencl/writer.hpp"

namespace polyglaze::compiler {
namespace {

class OpenClBackend final : public Backend {
public:
    hal::CodeFormat format() const override { return hal::CodeFormat::opencl_c; }

    /// Arithmetic on halves needs `cl_khr_fp16`, which neither NVIDIA nor PoCL offers. Subgroups,
    /// permutations and the atomic addition of floats are NVIDIA's, through the inline PTX of
    /// nvidia.cl.
    ir::Features features(const hal::Description& device) const override {
        ir::TypeSet types = ir::all_types - ir::TypeSet{ir::Scalar::f16};
        if (!device.limits.doubles) {
            types = types - ir::TypeSet{ir::Scalar::f64};
        }
        // NVIDIA has them from Hopper on.
        const bool has_pairs = device.code.version == 0 || device.code.version >= 90;
        return {.native_types = types,
                .has_byte_permutation = device.code.version > 0,
                .pairs = has_pairs ? ir::PairOperations::integers : ir::PairOperations::none,
                .has_exact_division = device.code.has_exact_division,
                .has_int64_atomics = device.code.capabilities.int64_atomics,
                .atomic_add_types = device.code.capabilities.float_atomic_add
                                        ? ir::TypeSet{ir::Scalar::f32}
                                        : ir::TypeSet{},
                .subgroups = {.size = device.limits.subgroup_size, .needs_masks = true}};
    }

    std::string identity(const hal::Description& device) const override {
        return base::pack(device.code, device.limits.doubles, device.kind);
    }

    KernelCode write(const ir::Program& program, const hal::Description& device) const override {
        return write_opencl(program, device);
    }

    std::vector<ExampleDevice> example_devices() const override {
        hal::Description gpu;
        gpu.kind = DeviceKind::gpu;
        gpu.code = {.format = format(), .capabilities = {.int64_atomics = true}};
        gpu.limits = {.shared_memory = 48 << 10, .max_group_size = 128, .doubles = true};

        hal::Description cpu = gpu;
        cpu.kind = DeviceKind::cpu;
        cpu.limits.shared_memory = 512 << 10;
        return {{"opencl", gpu}, {"opencl-cpu", cpu}};
    }
};

}  // namespace

const Backend& opencl_backend() {
    static base::Immortal<OpenClBackend> backend;
    return *backend;
}

}  // namespace polyglaze::compiler
