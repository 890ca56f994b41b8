#include "compiler/frontend/filter/stage_call.hpp"

namespace polyglaze::compiler {

ir::Numbers inline_stage(const StageCode& code, const StageImports& imports) {
    ir::Builder& builder = imports.pixel.x.builder();
    const ir::Program program = code.unpack_program();
    ir::InlineHooks hooks{.arrays = imports.arrays};
    hooks.load = [&](std::uint32_t index, const ir::Values& address, std::size_t /*count*/) {
        const ir::Array& array = program.arrays[index];
        const ir::Numbers at = ir::numbers_of(builder, address);
        if (array.space == ir::Space::texture) {
            if (imports.on_read) {
                const ir::Number always(builder, builder.constant(ir::Scalar::boolean, 1));
                imports.on_read(array.slot, {at[0], at[1]}, at.size() > 2 ? at[2] : always);
            }
            return ir::values_of(imports.read(array.slot, {at[0], at[1]}));
        }
        if (array.space == ir::Space::uniform) {
            return ir::Values{imports.uniform(array, at[0]).value()};
        }
        return ir::Values{imports.pixel[builder.known(address[0]).value()].value()};
    };
    // A stage that loops forever stores no result.
    ir::Numbers result(4, ir::real(builder, 0));
    hooks.store = [&](std::uint32_t /*array*/, ir::Value /*index*/, const ir::Values& color) {
        result = ir::numbers_of(builder, color);
    };
    ir::inline_program(builder, program, hooks);
    return result;
}

}  // namespace polyglaze::compiler
