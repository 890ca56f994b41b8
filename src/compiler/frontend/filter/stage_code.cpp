#include "compiler/frontend/filter/stage_code.hpp"

#include <algorithm>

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

std::uint32_t nesting_of(const ir::Statements& statements) {
    std::uint32_t deepest = 0;
    for (const ir::Statement& statement : statements) {
        const std::uint32_t inner =
            std::max(nesting_of(statement.body), nesting_of(statement.otherwise));
        deepest = std::max(deepest, inner + 1);
    }
    return deepest;
}

}  // namespace

StageCode StageCode::of(ir::Program program) {
    StageCode code{.packed_program = base::pack(program), .nesting = nesting_of(program.body)};
    code.digest = digest_without_names(std::move(program));
    return code;
}

ir::Program StageCode::unpack_program() const {
    return base::Unpacker(packed_program).next<ir::Program>();
}

StageCode lower_stage(const spirv::Words& shader, const UniformLayout& uniforms) {
    spirv::Module module(shader);
    spirv::zero_fill_variables(module);

    spirv::Words inlined = spirv::inline_and_simplify(module.binary());
    ir::Program program = lower(inlined);
    assign_slots(program, uniforms);
    StageCode code = StageCode::of(std::move(program));
    code.spirv = std::move(inlined);
    return code;
}

}  // namespace polyglaze::compiler
