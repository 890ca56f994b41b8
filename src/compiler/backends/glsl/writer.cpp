#include "compiler/backends/glsl/writer.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/backends/glsl/accesses.hpp"
#include "compiler/backends/glsl/control_flow.hpp"

namespace polyglaze::compiler {
namespace {

std::string glsl_header(const GlslTarget& target, const KernelInterface& interface) {
    std::string text;
    base::append_line(text, "#version {}{}", target.version,
                      target.es && !target.is_minimal() ? " es" : "");
    if (target.is_minimal() && interface.targets.size() > 1) {
        text += "#extension GL_EXT_draw_buffers : require\n";
    }
    if (target.es) {
        text += "precision highp float;\nprecision highp int;\nprecision highp sampler2D;\n";
    }
    if (target.stage == ShaderStage::compute) {
        const auto [x, y, z] = interface.group_size;
        base::append_line(
            text, "layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;", x, y, z);
    }
    return text;
}

std::string glsl_prelude(const GlslTarget& target, bool doubles) {
    std::string text;
    const auto add = [&](std::string_view name) {
        base::append_line(
            text, "{}",
            base::embedded_text(fmt::format("src/compiler/backends/glsl/{}.glsl", name)));
    };
    add(target.has_bits() ? "prelude_words" : "prelude_numbers");
    add("prelude");
    if (doubles) {
        add("prelude_doubles");
    }
    return text;
}

}  // namespace

KernelCode write_glsl(const ir::Program& program, const GlslTarget& target) {
    const Usage usage(program);
    const GlslSyntax syntax(program, target);
    const bool doubles = usage.variables.contains(ir::Scalar::f64);
    if (doubles && !target.has_doubles()) {
        syntax.refuse("'double'; use 'float'");
    }
    if (program.precise && !target.has_precise()) {
        syntax.refuse("'precise'");
    }
    const GlslArrays arrays(program, usage, target);
    const GlslAccesses accesses(program, arrays, target);
    const auto variable_type = [&](ir::Scalar type) {
        return (program.precise && ir::is_real(type) ? "precise " : "") + syntax.type(type);
    };
    const auto plain = [&](const ir::Statement& statement) -> std::string {
        switch (statement.kind) {
            case ir::Statement::Kind::load: return accesses.load(statement);
            case ir::Statement::Kind::store: return accesses.store(statement);
            case ir::Statement::Kind::atomic: return accesses.atomic(statement);
            case ir::Statement::Kind::fence:
                return statement.target == 0 ? "memoryBarrierShared();" : "memoryBarrier();";
            case ir::Statement::Kind::barrier: return "memoryBarrierShared(); barrier();";
            default:
                return syntax.name(statement.results[0]) + " = " + syntax.expression(statement) +
                       ";";
        }
    };
    std::string text = glsl_header(target, arrays.interface()) + glsl_prelude(target, doubles);
    base::append_line(text, "{}\nvoid main() {{\n{}{}{}}}", arrays.globals(), arrays.locals(),
                      declare_variables(usage.variables, variable_type),
                      write_structured(program.body, syntax, target, plain));
    return {.text = std::move(text), .entry_point = "main", .interface = arrays.interface()};
}

}  // namespace polyglaze::compiler
