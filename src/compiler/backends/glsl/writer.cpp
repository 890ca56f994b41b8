#include "compiler/backends/glsl/writer.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/backends/glsl/accesses.hpp"
#include "compiler/backends/glsl/control_flow.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::compiler {
namespace {

bool has_pairs(const ir::Program& program) {
    bool is_found = false;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        is_found |= statement.op == ir::Op::pair_umin || statement.op == ir::Op::pair_umax;
    });
    return is_found;
}

std::string glsl_header(const GlslDialect& dialect, const ir::Program& program, const Usage& usage,
                        std::size_t targets) {
    std::string text;
    base::append_line(text, "#version {}{}", dialect.version,
                      dialect.es && !dialect.is_es2() ? " es" : "");
    if (dialect.is_es2() && targets > 1) {
        text += "#extension GL_EXT_draw_buffers : require\n";
    }
    if (usage.variables.contains(ir::Scalar::i64)) {
        text += "#extension GL_ARB_gpu_shader_int64 : require\n";
    }
    if (has_pairs(program)) {
        text += "#extension GL_NV_gpu_shader5 : require\n";
    }
    if (ir::uses_subgroups(program.body)) {
        for (const char* part : {"basic", "ballot", "shuffle", "arithmetic"}) {
            base::append_line(text, "#extension GL_KHR_shader_subgroup_{} : require", part);
        }
    }
    if (dialect.es) {
        text += "precision highp float;\nprecision highp int;\nprecision highp sampler2D;\n";
    }
    if (!ir::draws(program)) {
        const auto [x, y, z] = program.group_size;
        base::append_line(
            text, "layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;", x, y, z);
    }
    return text;
}

std::string glsl_prelude(const GlslDialect& dialect, const Usage& usage) {
    std::string text;
    const auto add = [&](std::string_view name) {
        base::append_line(
            text, "{}",
            base::embedded_text(fmt::format("src/compiler/backends/glsl/{}.glsl", name)));
    };
    add(dialect.has_bit_operations() ? "prelude_uint" : "prelude_int");
    add("prelude");
    if (usage.variables.contains(ir::Scalar::f64)) {
        add("prelude_doubles");
    }
    if (usage.variables.contains(ir::Scalar::i64)) {
        add("prelude_longs");
    }
    return text;
}

}  // namespace

KernelCode write_glsl(const ir::Program& program, const GlslDialect& dialect) {
    const Usage usage(program);
    const GlslSyntax syntax(program, dialect);
    if (program.precise && !dialect.has_precise()) {
        syntax.refuse("'precise'");
    }
    const GlslArrays arrays(program, usage, dialect);
    const GlslAccesses accesses(program, arrays, dialect);
    const auto variable_type = [&](ir::Scalar type) {
        return (program.precise && ir::is_real(type) ? "precise " : "") + syntax.type(type);
    };
    const auto write_simple = [&](const ir::Statement& statement) -> std::string {
        switch (statement.kind) {
            case ir::Statement::Kind::load: return accesses.load(statement);
            case ir::Statement::Kind::store: return accesses.store(statement);
            case ir::Statement::Kind::atomic: return accesses.atomic(statement);
            case ir::Statement::Kind::subgroup: return syntax.subgroup_operation(statement);
            case ir::Statement::Kind::fence:
                return statement.target == 0 ? "memoryBarrierShared();" : "memoryBarrier();";
            case ir::Statement::Kind::barrier:
                // NVIDIA's explicit memory barrier also waits for loads from buffers. Early
                // revisions of ES leave it open whether `barrier` orders shared memory by itself.
                return dialect.es ? "memoryBarrierShared(); barrier();" : "barrier();";
            default:
                return syntax.name(statement.results[0]) + " = " + syntax.expression(statement) +
                       ";";
        }
    };
    std::string text =
        glsl_header(dialect, program, usage, arrays.kernel_interface().targets.size()) +
        glsl_prelude(dialect, usage);
    base::append_line(text, "{}\nvoid main() {{\n{}{}{}}}", arrays.globals(), arrays.locals(),
                      declare_variables(usage.variables, variable_type),
                      write_structured(program.body, syntax, dialect, write_simple));
    return {.bytes = std::move(text),
            .entry_point = "main",
            .kernel_interface = arrays.kernel_interface()};
}

}  // namespace polyglaze::compiler
