#include "compiler/frontend/filter/stage_code.hpp"

#include "compiler/frontend/filter/wrapper.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/frontend/spirv/zero_fill.hpp"
#include "compiler/ir/serialization.hpp"
#include "compiler/lower/lower.hpp"

namespace polyglaze::compiler {
namespace {

void assign_slots(ir::Program& program, const UniformLayout& uniforms) {
    for (ir::Array& array : program.arrays) {
        if (array.space == ir::Space::uniform) {
            array.slot = uniforms.find(array.name)->offset;
        } else if (array.space == ir::Space::texture) {
            array.slot = Wrapper::input_of_sampler(array.name);
        }
    }
}

base::Digest digest_without_names(ir::Program program) {
    for (ir::Array& array : program.arrays) {
        array.name.clear();
    }
    return base::digest(base::pack(program));
}

}  // namespace

ir::Program StageCode::unpack_program() const {
    return base::Unpacker(packed_program).next<ir::Program>();
}

StageCode lower_stage(const spirv::Words& shader, const UniformLayout& uniforms) {
    spirv::Module module(shader);
    spirv::zero_fill_variables(module);

    StageCode code;
    code.spirv = spirv::inline_and_simplify(module.binary());
    ir::Program program = lower(code.spirv);
    assign_slots(program, uniforms);
    code.packed_program = base::pack(program);
    code.digest = digest_without_names(std::move(program));
    return code;
}

}  // namespace polyglaze::compiler
