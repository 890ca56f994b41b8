#include "compiler/backends/ptx/writer.hpp"

#include <map>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "compiler/backends/ptx/accesses.hpp"
#include "compiler/backends/ptx/arithmetic.hpp"
#include "compiler/backends/ptx/saturation.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::compiler::ptx {
namespace {

using ir::Statement;
using Kind = Statement::Kind;

constexpr const char* entry_point = "polyglaze_main";

class Writer {
public:
    Writer(const ir::Program& program, const hal::CodeTarget& target)
        : program_(program),
          def_use_(program),
          out_(program),
          arrays_(program, target, out_),
          accesses_(program, target, def_use_, arrays_, out_),
          saturation_(program, def_use_, out_) {}

    KernelCode write() {
        write(program_.body);
        out_.emit("ret");

        std::string text = out_.module_header() + "\n" + arrays_.module_variables();
        base::append_line(text, ".visible .entry {}(\n    {})", entry_point,
                          fmt::join(arrays_.parameters(), ",\n    "));
        base::append_line(text, ".reqntid {}", fmt::join(program_.group_size, ", "));
        if (program_.min_resident_groups > 0) {
            base::append_line(text, ".minnctapersm {}", program_.min_resident_groups);
        }
        base::append_line(text, "{{\n{}{}}}", arrays_.kernel_variables(), out_.body());
        return {std::move(text), entry_point, "", arrays_.kernel_interface()};
    }

private:
    void write(const ir::Statements& statements) {
        for (const Statement& statement : statements) {
            write(statement);
        }
    }

    void write(const Statement& statement) {
        switch (statement.kind) {
            case Kind::compute: write_computation(statement); break;
            case Kind::load: accesses_.load(statement); break;
            case Kind::store: accesses_.store(statement); break;
            case Kind::atomic: accesses_.atomic(statement); break;
            case Kind::subgroup: write_warp_operation(statement); break;
            case Kind::barrier: out_.emit("bar.sync", {word(0)}); break;
            case Kind::fence: out_.emit(statement.target == 0 ? "membar.cta" : "membar.gl"); break;
            case Kind::branch: write_branch(statement); break;
            case Kind::block: write_block(statement); break;
            case Kind::loop: write_loop(statement); break;
            case Kind::jump: jump(labels_.at(statement.target)); break;
            case Kind::vector_load:
            case Kind::vector_store:
            case Kind::parallel_loop:
                base::fail(ErrorCode::internal, "PTX is written only for scalar programs");
        }
    }

    void write_computation(const Statement& statement) {
        const ir::Value result = statement.results[0];
        if (ir::is_copy(statement)) {
            out_.move(out_.operand(result), out_.operand(statement.operands[0]));
        } else if (const std::optional<Operand> clamped = saturation_.write(statement)) {
            out_.define(result, *clamped);
        } else {
            out_.define(result, compute(out_, statement.op, program_.values[result].type,
                                        out_.operands(statement.operands)));
        }
    }

    /// The last operand is the mask of the lanes that take part.
    void write_warp_operation(const Statement& statement) {
        constexpr std::uint32_t last_lane = 31;
        out_.require(60, 50);
        const Operands results = out_.operands(statement.results);
        const Operands operands = out_.operands(statement.operands);
        switch (ir::subgroup_op(statement)) {
            case ir::SubgroupOp::lane: out_.move(results[0], {"%laneid"}); break;
            case ir::SubgroupOp::ballot:
                out_.emit("vote.sync.ballot.b32",
                          {results[0], out_.in_register(operands[0]), operands[1]});
                break;
            case ir::SubgroupOp::shuffle:
                out_.emit("shfl.sync.idx.b32", {results[0], out_.in_register(operands[0]),
                                                operands[1], word(last_lane), operands[2]});
                break;
            case ir::SubgroupOp::barrier: out_.emit("bar.warp.sync", operands); break;
            default: base::fail(ErrorCode::internal, "PTX has no such operation on warps");
        }
    }

    void jump(const std::string& label) { out_.emit("bra", {{label}}); }

    void jump_if(ir::Value condition, bool truth, const std::string& label) {
        const Operand predicate = out_.in_register(out_.operand(condition));
        out_.emit(fmt::format("@{}{} bra", truth ? "" : "!", predicate.text), {{label}});
    }

    void write_branch(const Statement& branch) {
        const ir::Value condition = branch.operands[0];
        const bool truth = !branch.body.empty();
        const ir::Statements& first = truth ? branch.body : branch.otherwise;
        const ir::Statements& second = truth ? branch.otherwise : branch.body;
        if (first.size() == 1 && first[0].kind == Kind::jump) {
            jump_if(condition, truth, labels_.at(first[0].target));
            write(second);
            return;
        }
        const std::string after_first = out_.new_label();
        jump_if(condition, !truth, after_first);
        write(first);
        if (second.empty()) {
            out_.place_label(after_first);
            return;
        }
        const std::string end = out_.new_label();
        jump(end);
        out_.place_label(after_first);
        write(second);
        out_.place_label(end);
    }

    void write_block(const Statement& block) {
        const std::string& end = labels_[block.target] = out_.new_label();
        write(block.body);
        out_.place_label(end);
    }

    void write_loop(const Statement& loop) {
        const std::string& start = labels_[loop.target] = out_.new_label();
        out_.place_label(start);
        write(loop.body);
        jump(start);
    }

    const ir::Program& program_;
    ir::DefUse def_use_;
    Function out_;
    Arrays arrays_;
    Accesses accesses_;
    Saturation saturation_;
    std::map<std::uint32_t, std::string> labels_;
};

}  // namespace

KernelCode write_kernel(const ir::Program& program, const hal::CodeTarget& target) {
    return Writer(program, target).write();
}

}  // namespace polyglaze::compiler::ptx
