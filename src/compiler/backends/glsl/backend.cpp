#include "compiler/backends/glsl/backend.hpp"

#include "base/archive.hpp"
#include "base/immortal.hpp"
#include "compiler/backends/glsl/writer.hpp"
#include "compiler/backends/structured_jumps.hpp"

namespace polyglaze::compiler {
namespace {

class GlslBackend final : public Backend {
public:
    hal::CodeFormat format() const override { return hal::CodeFormat::glsl; }

    ir::Features features(const hal::Description& device) const override {
        using enum ir::Scalar;
        const GlslDialect dialect{device.code};
        const ir::TypeSet types = dialect.has_doubles() ? ir::TypeSet{boolean, i32, f32, f64}
                                                        : ir::TypeSet{boolean, i32, f32};
        return {.native_types = dialect.has_longs() ? types | ir::TypeSet{i64} : types,
                .has_bit_operations = dialect.has_bit_operations(),
                .pairs = device.code.capabilities.halves ? ir::PairOperations::halves
                                                         : ir::PairOperations::none,
                .has_exact_division = false,
                .has_fused_multiply_add = dialect.has_precise(),  // They came in the same version.
                .has_precise = dialect.has_precise(),
                .subgroups = {.size = device.limits.subgroup_size,
                              .has_numbering = true,
                              .arithmetic_types = types}};
    }

    std::string identity(const hal::Description& device) const override {
        return base::pack(device.code);
    }

    KernelCode write(const ir::Program& program, const hal::Description& device) const override {
        return write_glsl(with_structured_jumps(program), {device.code});
    }

    /// The devices for ES have the least that the standard allows.
    std::vector<ExampleDevice> example_devices() const override {
        return {{"gl-compute", example({format(), 430, false, 128}, 32 << 10)},
                {"gles-compute", example({format(), 310, true, 128}, 16 << 10)},
                {"gl-fragment", example({format(), 400, false, 256})},
                {"gl2-fragment", example({format(), 120, false, 16})},
                {"gles3-fragment", example({format(), 300, true, 224})},
                {"gles2-fragment", example({format(), 100, true, 16})}};
    }

private:
    /// A device without shared memory can only draw.
    static hal::Description example(const hal::CodeTarget& code, std::uint64_t shared_memory = 0) {
        const bool is_es2 = GlslDialect{code}.is_es2();
        hal::Description device;
        device.kind = DeviceKind::gpu;
        device.code = code;
        device.limits = {.shared_memory = shared_memory, .max_group_size = 128, .doubles = true};
        device.has_buffers = shared_memory > 0;
        device.texture_types = {true, !code.es, !is_es2, !is_es2};
        device.max_targets = 1;
        if (is_es2) {
            device.max_inputs = 8;
        }
        return device;
    }
};

}  // namespace

const Backend& glsl_backend() {
    static base::Immortal<GlslBackend> backend;
    return *backend;
}

}  // namespace polyglaze::compiler
