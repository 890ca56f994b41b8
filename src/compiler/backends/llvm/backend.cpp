#include "compiler/backends/llvm/backend.hpp"

#include "base/archive.hpp"
#include "base/immortal.hpp"
#include "compiler/backends/llvm/arithmetic.hpp"
#include "compiler/backends/llvm/writer.hpp"

namespace polyglaze::compiler {
namespace {

class LlvmBackend final : public Backend {
public:
    hal::CodeFormat format() const override { return hal::CodeFormat::llvm_ir; }

    ir::Features features(const hal::Description& device) const override {
        const hal::InstructionSet instructions = device.code.instructions;
        const bool has_few_registers = instructions <= hal::InstructionSet::avx2;
        ir::Features features{.native_types = ir::all_types - ir::TypeSet{ir::Scalar::f16}};
        features.vector_registers = has_few_registers ? 16 : 32;
        features.has_fused_multiply_add = instructions != hal::InstructionSet::sse2;
        features.missing_operations = llvm::missing_operations(instructions);
        features.has_int64_atomics = true;
        features.atomic_add_types = {ir::Scalar::f32, ir::Scalar::f64};
        features.subgroups = {.size = device.limits.subgroup_size,
                              .arithmetic_types = ir::all_types};
        return features;
    }

    std::string identity(const hal::Description& device) const override {
        return base::pack(device.code);
    }

    KernelCode write(const ir::Program& program, const hal::Description& device) const override {
        return llvm::write_kernel(program, device.code.instructions);
    }

    std::string_view comment_marker() const override { return ";"; }

    std::vector<ExampleDevice> example_devices() const override {
        using enum hal::InstructionSet;
        return {{"native", cpu_with(avx512_vbmi)},
                {"native-avx2", cpu_with(avx2)},
                {"native-sse2", cpu_with(sse2)},
                {"native-neon", cpu_with(neon)}};
    }

private:
    hal::Description cpu_with(hal::InstructionSet instructions) const {
        hal::Description cpu;
        cpu.kind = DeviceKind::cpu;
        cpu.code = {.format = format(), .instructions = instructions};
        cpu.limits = {
            .shared_memory = 1 << 20, .max_group_size = 1024, .doubles = true, .subgroup_size = 32};
        cpu.runs_groups_as_loops = true;
        cpu.vector_width = hal::vector_width_of(instructions);
        cpu.l1_cache_bytes = 32 << 10;
        cpu.l2_cache_bytes = 1 << 20;
        return cpu;
    }
};

}  // namespace

const Backend& llvm_backend() {
    static base::Immortal<LlvmBackend> backend;
    return *backend;
}

}  // namespace polyglaze::compiler
