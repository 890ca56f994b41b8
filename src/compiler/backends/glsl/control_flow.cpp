#include "compiler/backends/glsl/control_flow.hpp"

#include <fmt/format.h>

#include <optional>
#include <set>
#include <utility>

#include "compiler/limits.hpp"

// Most jumps become a `break` or a `continue`. Any other jump stores its label in the variable
// `jump`, and the code between there and the label runs only while that variable is unset. A block
// thereby adds no level of nesting. That matters because drivers allow few levels, and a switch has
// a block for each case.

namespace polyglaze::compiler {
namespace {

/// With more than 80 levels of nesting, Mesa's software driver silently gives wrong results.
constexpr std::size_t max_depth = 72;

using Labels = std::set<std::uint32_t>;

class ControlFlowWriter {
public:
    ControlFlowWriter(const GlslSyntax& syntax, const GlslDialect& dialect,
                      const SimpleStatementWriter& write_simple)
        : syntax_(syntax), dialect_(dialect), write_simple_(write_simple) {}

    std::string write_function(const ir::Statements& body) {
        write(body, {});
        return (uses_jump_variable_ ? "    int jump = -1;\n" : "") + text_;
    }

private:
    /// The innermost loop around the current statement, or else the whole function.
    struct Loop {
        std::optional<std::uint32_t> label;
        Labels ends_here;  // The blocks that end where the loop does.
        Labels blocks;     // The blocks inside the loop.
        Labels escapes;    // The labels outside the loop that jumps inside it go to.
    };

    void line(std::string_view code) { text_.append(4 * depth_, ' ').append(code) += '\n'; }

    void open(std::string_view head) {
        line(fmt::format("{} {{", head));
        require_within(++depth_, max_depth,
                       "levels of nested statements for GL (each 'else if' is one)");
    }

    void close() {
        --depth_;
        line("}");
    }

    /// `ending` holds the blocks that end where the statements do. Like the other `write`
    /// functions, it returns the labels that the variable `jump` may hold afterward.
    Labels write(const ir::Statements& statements, const Labels& ending) {
        Labels pending;
        bool guarded = false;
        for (const ir::Statement& statement : statements) {
            if (!pending.empty() && !std::exchange(guarded, true)) {
                open("if (jump < 0)");
            }
            Labels newly_pending =
                write(statement, &statement == &statements.back() ? ending : Labels{});
            if (!newly_pending.empty() && std::exchange(guarded, false)) {
                close();
            }
            pending.merge(newly_pending);
        }
        if (guarded) {
            close();
        }
        return pending;
    }

    Labels write(const ir::Statement& statement, const Labels& ending) {
        switch (statement.kind) {
            case ir::Statement::Kind::branch: return write_branch(statement, ending);
            case ir::Statement::Kind::block: return write_block(statement, ending);
            case ir::Statement::Kind::loop: return write_loop(statement, ending);
            case ir::Statement::Kind::jump: return write_jump(statement.target);
            default: line(write_simple_(statement)); return {};
        }
    }

    Labels write_branch(const ir::Statement& branch, const Labels& ending) {
        open("if (" + syntax_.name(branch.operands[0]) + ")");
        Labels pending = write(branch.body, ending);
        if (!branch.otherwise.empty()) {
            --depth_;
            open("} else");
            pending.merge(write(branch.otherwise, ending));
        }
        close();
        return pending;
    }

    Labels write_block(const ir::Statement& block, Labels ending) {
        loop_.blocks.insert(block.target);
        ending.insert(block.target);
        Labels pending = write(block.body, ending);
        if (pending.erase(block.target) > 0) {
            line(fmt::format("if (jump == {}) jump = -1;", block.target));
        }
        return pending;
    }

    Labels write_loop(const ir::Statement& loop, const Labels& ending) {
        Loop outer = std::exchange(loop_, {.label = loop.target, .ends_here = ending});
        open(dialect_.is_es2() ? fmt::format("for (int i{0} = 0; i{0} < 16777216; i{0}++)", depth_)
                               : "for (;;)");
        write(loop.body, {});
        close();

        Labels pending;
        for (const std::uint32_t label : std::exchange(loop_, std::move(outer)).escapes) {
            if (const char* keyword = keyword_for(label)) {
                line(fmt::format("if (jump == {}) {{ jump = -1; {}; }}", label, keyword));
            } else if (loop_.blocks.contains(label)) {
                pending.insert(label);
            } else {
                line(fmt::format("if (jump == {}) break;", label));
                loop_.escapes.insert(label);
            }
        }
        return pending;
    }

    Labels write_jump(std::uint32_t label) {
        if (const char* keyword = keyword_for(label)) {
            line(fmt::format("{};", keyword));
            return {};
        }
        uses_jump_variable_ = true;
        line(fmt::format("jump = {};", label));
        if (loop_.blocks.contains(label)) {
            return {label};
        }
        line("break;");
        loop_.escapes.insert(label);
        return {};
    }

    /// Returns "continue" or "break" if that statement goes to the label, and otherwise null.
    const char* keyword_for(std::uint32_t label) const {
        if (label == loop_.label) {
            return "continue";
        }
        return loop_.ends_here.contains(label) ? "break" : nullptr;
    }

    const GlslSyntax& syntax_;
    const GlslDialect& dialect_;
    const SimpleStatementWriter& write_simple_;
    Loop loop_;
    std::string text_;
    std::size_t depth_ = 1;
    bool uses_jump_variable_ = false;
};

}  // namespace

std::string write_structured(const ir::Statements& body, const GlslSyntax& syntax,
                             const GlslDialect& dialect,
                             const SimpleStatementWriter& write_simple) {
    return ControlFlowWriter(syntax, dialect, write_simple).write_function(body);
}

}  // namespace polyglaze::compiler
