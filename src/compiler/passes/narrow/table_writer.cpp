#include "compiler/passes/narrow/table_writer.hpp"

#include <algorithm>

#include "compiler/passes/clone.hpp"

namespace polyglaze::ir {
namespace table_writer {
namespace {

using Kind = Statement::Kind;

class TableWriter {
public:
    TableWriter(const Program& program, const ByteDependence& bytes, const TablePlan& plan)
        : program_(program), bytes_(bytes), plan_(plan), result_(program) {}

    Program write() {
        result_.body.clear();
        const std::span<const Statement> body = program_.body;
        if (plan_.is_filled_together) {
            // The loads before the first lookup are under way while the tables are filled.
            const auto first = std::ranges::find_if(
                body, [this](const Statement& next) { return has_lookup(next); });
            emit_.append_all({body.begin(), first});
            fill_together();
            add_with_lookups({first, body.end()});
        } else {
            fill_in_parallel_loop();
            add_with_lookups(body);
        }
        return std::move(result_);
    }

private:
    bool has_lookup(const Statement& statement) const {
        const auto has = [this](const Statement& inner) { return has_lookup(inner); };
        return plan_.lookups.contains(&statement) || std::ranges::any_of(statement.body, has) ||
               std::ranges::any_of(statement.otherwise, has);
    }

    Value apply(Op op, Value value, std::uint32_t constant) {
        return emit_.compute(op, {value, emit_.integer(constant)});
    }

    /// The length is a multiple of every number of lanes, so the loop does not overshoot it.
    void fill_in_parallel_loop() {
        const Statement fill{.kind = Kind::parallel_loop,
                             .results = {entry_},
                             .operands = {emit_.integer(0), emit_.integer(byte_table_length)},
                             .body = emit_.nested([this] { fill_entry(); })};
        emit_.append(clone(emit_, fill));
    }

    void fill_together() {
        const auto [width, height, depth] = program_.group_size;
        const std::uint32_t invocations = width * height * depth;
        const Value invocation = invocation_number();
        own_copy_ = apply(Op::bit_and, invocation, plan_.copies - 1);
        const Value end = emit_.integer(byte_table_length);
        emit_.counted_loop(emit_.integer(0), end, invocations, [&](Value first) {
            emit_.set(entry_, Op::iadd, {first, invocation});
            const Statement fill{.kind = Kind::branch,
                                 .operands = {byte_table_length % invocations == 0
                                                  ? emit_.boolean(true)
                                                  : emit_.compute(Op::uless, {entry_, end})},
                                 .body = emit_.nested([this] { fill_entry(); })};
            emit_.append(clone(emit_, fill));
        });
        emit_.append({.kind = Kind::barrier});
    }

    Value invocation_number() {
        const std::uint32_t ids =
            emit_.add_array({Space::invocation_id, "invocation_id", Scalar::i32, 3});
        Value number = emit_.integer(0);
        for (std::uint32_t axis = 3; axis-- > 0;) {
            if (const std::uint32_t size = program_.group_size.at(axis); size > 1) {
                const Value id = emit_.load(ids, emit_.integer(axis));
                number = emit_.compute(Op::iadd, {apply(Op::imul, number, size), id});
            }
        }
        return number;
    }

    void fill_entry() {
        emit_.set(entry_byte_, Op::convert_unsigned, {entry_});
        add_fill(program_.body);
    }

    /// Copies the slices, without the statements that surround them.
    void add_fill(const Statements& statements) {
        for (const Statement& statement : statements) {
            if (plan_.slices.contains(&statement)) {
                emit_.append(copy_for_fill(statement));
            } else {
                add_fill(statement.body);
                add_fill(statement.otherwise);
            }
            const auto lookup = plan_.lookups.find(&statement);
            if (lookup != plan_.lookups.end() && lookup->second == &statement) {
                add_table(statement);
            }
        }
    }

    Statement copy_for_fill(const Statement& statement) {
        return {statement.kind,
                statement.op,
                statement.target,
                statement.results,
                bytes_.widens_byte(statement) ? Values{entry_byte_} : statement.operands,
                emit_.nested([&] { add_fill(statement.body); }),
                emit_.nested([&] { add_fill(statement.otherwise); })};
    }

    /// Neighboring entries start with different copies, and so in different banks.
    void add_table(const Statement& definition) {
        const Value value = definition.results[0];
        const std::uint64_t length = std::uint64_t{byte_table_length} * plan_.copies;
        const std::uint32_t table =
            emit_.add_array({Space::shared, "table", emit_.type(value), length});
        tables_[&definition] = table;
        const auto store = [&](Value index) {
            emit_.append({.kind = Kind::store, .target = table, .operands = {index, value}});
        };
        if (plan_.copies == 1) {
            store(entry_);
            return;
        }
        emit_.counted_loop(emit_.integer(0), emit_.integer(plan_.copies), 1, [&](Value round) {
            const Value turned = emit_.compute(Op::iadd, {entry_, round});
            store(index_of(entry_, apply(Op::bit_and, turned, plan_.copies - 1)));
        });
    }

    Value index_of(Value entry, Value copy) {
        return emit_.compute(Op::iadd, {apply(Op::imul, entry, plan_.copies), copy});
    }

    void add_with_lookups(std::span<const Statement> statements) {
        for (const Statement& statement : statements) {
            if (const auto lookup = plan_.lookups.find(&statement); lookup != plan_.lookups.end()) {
                add_lookup(statement.results[0], tables_.at(lookup->second));
                continue;
            }
            emit_.append({statement.kind, statement.op, statement.target, statement.results,
                          statement.operands,
                          emit_.nested([&] { add_with_lookups(statement.body); }),
                          emit_.nested([&] { add_with_lookups(statement.otherwise); })});
        }
    }

    void add_lookup(Value value, std::uint32_t table) {
        const Value entry =
            emit_.convert(Op::convert_unsigned, Scalar::i32, {bytes_.byte_of(value).value()});
        const Value index = plan_.copies == 1 ? entry : index_of(entry, own_copy_);
        emit_.append({Kind::load, Op::copy, table, {value}, {index}});
    }

    const Program& program_;
    const ByteDependence& bytes_;
    const TablePlan& plan_;
    Program result_;
    Emitter emit_{result_};
    Value entry_ = emit_.variable(Scalar::i32);
    Value entry_byte_ = emit_.variable(Scalar::i8);
    Value own_copy_ = 0;  // The copy that this invocation reads.
    std::map<const Statement*, std::uint32_t> tables_;
};

}  // namespace
}  // namespace table_writer

Program with_tables(const Program& program, const ByteDependence& bytes, const TablePlan& plan) {
    return table_writer::TableWriter(program, bytes, plan).write();
}

}  // namespace polyglaze::ir
