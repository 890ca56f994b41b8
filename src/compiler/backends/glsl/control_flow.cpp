#include "compiler/backends/glsl/control_flow.hpp"

#include <fmt/format.h>

#include <utility>

#include "compiler/backends/structured_jumps.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

class ControlFlowWriter {
public:
    ControlFlowWriter(const GlslSyntax& syntax, const GlslDialect& dialect,
                      const SimpleStatementWriter& write_simple)
        : syntax_(syntax), dialect_(dialect), write_simple_(write_simple) {}

    std::string write_function(const ir::Statements& body) {
        write(body);
        return std::move(text_);
    }

private:
    void line(std::string_view code) { text_.append(4 * depth_, ' ').append(code) += '\n'; }

    void open(std::string_view head) {
        line(fmt::format("{} {{", head));
        require_within(++depth_, max_nesting_on_llvmpipe,
                       "levels of nested statements for GL (each 'else if' is one)");
    }

    void close() {
        --depth_;
        line("}");
    }

    void write(const ir::Statements& statements) {
        for (const ir::Statement& statement : statements) {
            switch (statement.kind) {
                case ir::Statement::Kind::branch: write_branch(statement); break;
                case ir::Statement::Kind::block: write_loop(statement.body.front()); break;
                case ir::Statement::Kind::jump:
                    line(statement.target == innermost_loop_ ? "continue;" : "break;");
                    break;
                default: line(write_simple_(statement));
            }
        }
    }

    void write_branch(const ir::Statement& branch) {
        open("if (" + syntax_.name(branch.operands[0]) + ")");
        write(branch.body);
        if (!branch.otherwise.empty()) {
            --depth_;
            open("} else");
            write(branch.otherwise);
        }
        close();
    }

    void write_loop(const ir::Statement& loop) {
        const std::uint32_t outer = std::exchange(innermost_loop_, loop.target);
        open(dialect_.is_es2() ? fmt::format("for (int i{0} = 0; i{0} < 16777216; i{0}++)", depth_)
                               : "for (;;)");
        write(loop.body);
        close();
        innermost_loop_ = outer;
    }

    const GlslSyntax& syntax_;
    const GlslDialect& dialect_;
    const SimpleStatementWriter& write_simple_;
    std::uint32_t innermost_loop_ = 0;
    std::string text_;
    std::size_t depth_ = 1;
};

}  // namespace

std::string write_structured(const ir::Statements& body, const GlslSyntax& syntax,
                             const GlslDialect& dialect,
                             const SimpleStatementWriter& write_simple) {
    return ControlFlowWriter(syntax, dialect, write_simple).write_function(body);
}

}  // namespace polyglaze::compiler
