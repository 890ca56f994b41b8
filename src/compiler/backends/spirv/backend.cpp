#include "compiler/backends/spirv/backend.hpp"

#include <cstring>

#include "base/archive.hpp"
#include "base/immortal.hpp"
#include "compiler/backends/spirv/arithmetic.hpp"
#include "compiler/backends/spirv/writer.hpp"
#include "compiler/backends/structured_jumps.hpp"
#include "compiler/frontend/spirv/tools.hpp"

namespace polyglaze::compiler {
namespace {

ir::TypeSet native_types_of(const hal::Description& device) {
    using enum ir::Scalar;
    const auto only_if = [](bool is_there, ir::Scalar type) {
        return is_there ? ir::TypeSet{type} : ir::TypeSet{};
    };
    const hal::Capabilities& has = device.code.capabilities;
    return ir::TypeSet{boolean, i32, f32} | only_if(has.int8, i8) | only_if(has.int16, i16) |
           only_if(has.int64, i64) | only_if(has.halves, f16) | only_if(device.limits.doubles, f64);
}

class SpirvBackend final : public Backend {
public:
    hal::CodeFormat format() const override { return hal::CodeFormat::spirv; }

    /// A driver's compiler for shaders cannot be relied on to find that two indices are equal, and
    /// so to merge the loads of coarsened invocations. It is treated as an assembler.
    ir::Features features(const hal::Description& device) const override {
        const ir::TypeSet types = native_types_of(device);
        return {.native_types = types,
                .pairs = device.code.capabilities.halves ? ir::PairOperations::halves
                                                         : ir::PairOperations::none,
                .has_exact_division = false,
                .missing_operations = operations_missing_in_spirv(device),
                .has_fast_doubles = device.limits.doubles,
                .is_assembly = true,
                .avoids_local_memory = true,
                .has_int64_atomics = device.code.capabilities.int64_atomics,
                .atomic_add_types = device.code.capabilities.float_atomic_add
                                        ? ir::TypeSet{ir::Scalar::f32}
                                        : ir::TypeSet{},
                .subgroups = {.size = device.limits.subgroup_size,
                              .has_numbering = true,
                              .arithmetic_types = types}};
    }

    std::string identity(const hal::Description& device) const override {
        return base::pack(device.code, device.limits.doubles, device.limits.subgroup_size,
                          device.max_loop_iterations, device.kind);
    }

    KernelCode write(const ir::Program& program, const hal::Description& device) const override {
        return write_spirv(with_structured_jumps(program), device, native_types_of(device));
    }

    std::string listing(const KernelCode& code) const override {
        spirv::Words words(code.bytes.size() / sizeof(std::uint32_t));
        std::memcpy(words.data(), code.bytes.data(), code.bytes.size());
        return spirv::disassemble(words);
    }

    std::string_view comment_marker() const override { return ";"; }

    /// A desktop GPU, and a device with the least that Vulkan 1.2 allows.
    std::vector<ExampleDevice> example_devices() const override {
        hal::Description minimal;
        minimal.kind = DeviceKind::gpu;
        minimal.code = {.format = format(), .argument_bytes = 128};
        minimal.limits = {.shared_memory = 16 << 10, .max_group_size = 128};
        minimal.texture_types = {true, false, true, true};
        minimal.max_targets = 4;

        hal::Description gpu = minimal;
        gpu.code.argument_bytes = 256;
        gpu.code.capabilities = {.int8 = true,
                                 .int16 = true,
                                 .int64 = true,
                                 .halves = true,
                                 .storage8 = true,
                                 .storage16 = true,
                                 .int64_atomics = true,
                                 .float_atomic_add = true,
                                 .nan_preservation = true};
        gpu.limits = {.shared_memory = 48 << 10,
                      .max_group_size = 1024,
                      .doubles = true,
                      .subgroup_size = 32};
        gpu.texture_types = {true, true, true, true};
        return {{"vulkan", gpu}, {"vulkan-minimal", minimal}};
    }
};

}  // namespace

const Backend& spirv_backend() {
    static base::Immortal<SpirvBackend> backend;
    return *backend;
}

}  // namespace polyglaze::compiler
