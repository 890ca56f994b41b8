#include "compiler/ir/inline.hpp"

#include <algorithm>
#include <set>

#include "base/fail.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

class Inliner {
public:
    Inliner(Builder& builder, const Program& callee, const InlineHooks& hooks,
            InlinedArrays& arrays)
        : builder_(builder),
          callee_(callee),
          hooks_(hooks),
          arrays_(arrays),
          values_(callee.values.size()) {
        find_variables();
    }

    /// Returns whether control can reach the end of the statements.
    bool copy(const Statements& statements) {
        return std::ranges::all_of(statements, [&](const Statement& next) { return copy(next); });
    }

private:
    /// What one of the callee's values has become.
    struct Mapping {
        std::uint32_t definitions = 0;
        bool is_loop_carried = false;  ///< Whether it is set after a statement that reads it.

        /// The caller's value, for as long as every definition copied so far gives the same one.
        std::optional<Value> value;

        /// The caller's variable, for a value that has several definitions.
        std::optional<Value> variable;

        bool is_variable() const { return definitions > 1 || is_loop_carried; }
    };

    void find_variables() {
        std::vector<bool> was_read(values_.size());
        for_each_statement(callee_.body, [&](const Statement& statement, bool) {
            for (const Value operand : statement.operands) {
                was_read[operand] = true;
            }
            for (const Value result : statement.results) {
                ++values_[result].definitions;
                values_[result].is_loop_carried = was_read[result];
            }
        });
    }

    Value variable_for(Value original) {
        std::optional<Value>& variable = values_[original].variable;
        if (!variable) {
            variable = builder_.variable(callee_.values[original].type);
        }
        return *variable;
    }

    Value read(Value original) {
        const ValueInfo& info = callee_.values[original];
        if (info.constant) {
            return builder_.constant(info.type, *info.constant);
        }
        const std::optional<Value> value = values_[original].value;
        return value ? *value : builder_.snapshot(variable_for(original));
    }

    Values read(const Values& originals) {
        Values values;
        for (const Value original : originals) {
            values.push_back(read(original));
        }
        return values;
    }

    void define(Value original, Value value) {
        Mapping& mapping = values_[original];
        const bool is_only_value = !mapping.variable || mapping.value == value;
        mapping.value.reset();
        if (is_only_value && !mapping.is_loop_carried) {
            mapping.value = value;
        }
        if (mapping.is_variable()) {
            builder_.assign(variable_for(original), value);
        }
    }

    bool is_internal(std::uint32_t array) const {
        const Space space = callee_.arrays[array].space;
        return space == Space::local || space == Space::constant;
    }

    /// The caller's counterpart of an internal array. Equal constant arrays are shared.
    std::uint32_t array_for(std::uint32_t original) {
        const Array& array = callee_.arrays[original];
        const auto is_same_constant = [&](const Array& other) {
            return array.space == Space::constant && other.space == Space::constant &&
                   other.type == array.type && other.contents == array.contents;
        };
        const auto [entry, is_new] = arrays_.try_emplace(original);
        if (is_new) {
            const std::vector<Array>& existing = builder_.program().arrays;
            entry->second = std::ranges::find_if(existing, is_same_constant) - existing.begin();
            if (entry->second == existing.size()) {
                builder_.add_array(array);
            }
        }
        return entry->second;
    }

    void copy_computation(const Statement& statement) {
        const Value result = statement.results[0];
        const Values operands = read(statement.operands);
        const Scalar type = callee_.values[result].type;
        Value value =
            is_copy(statement) ? operands[0] : builder_.convert(statement.op, type, operands);
        // The caller's own products may be fused, but not those of a precise callee.
        if (callee_.precise && statement.op == Op::mul && !builder_.known(value)) {
            value = builder_.compute(Op::arithmetic_fence, {value});
        }
        define(result, value);
    }

    void copy_load(const Statement& load) {
        const Values address = read(load.operands);
        const std::size_t count = load.results.size();
        const Values loaded = is_internal(load.target)
                                  ? builder_.load(array_for(load.target), address[0], count)
                                  : hooks_.load(load.target, address, count);
        for (std::size_t i = 0; i < count; ++i) {
            define(load.results[i], loaded.at(i));
        }
    }

    void copy_store(const Statement& store) {
        const Values operands = read(store.operands);
        const Values scalars(operands.begin() + 1, operands.end());
        if (is_internal(store.target)) {
            builder_.store(array_for(store.target), operands[0], scalars);
        } else {
            hooks_.store(store.target, operands[0], scalars);
        }
    }

    bool copy_branch(const Statement& original) {
        const Value condition = read(original.operands[0]);
        if (const std::optional<Bits> is_taken = builder_.known(condition)) {
            return copy(*is_taken != 0 ? original.body : original.otherwise);
        }
        bool reaches_end = false;
        Statement branch{.kind = Kind::branch, .operands = {condition}};
        branch.body = builder_.nested([&] { reaches_end |= copy(original.body); });
        branch.otherwise = builder_.nested([&] { reaches_end |= copy(original.otherwise); });
        builder_.append(std::move(branch));
        return reaches_end;
    }

    bool copy_block_or_loop(const Statement& original) {
        const std::uint32_t label = labels_[original.target] = builder_.new_label();
        bool reaches_end = false;
        builder_.append({.kind = original.kind, .target = label, .body = builder_.nested([&] {
                             reaches_end = copy(original.body);
                         })});
        return original.kind == Kind::block && (reaches_end || jump_targets_.contains(label));
    }

    /// Returns whether control can reach the next statement.
    bool copy(const Statement& statement) {
        switch (statement.kind) {
            case Kind::compute: copy_computation(statement); return true;
            case Kind::load: copy_load(statement); return true;
            case Kind::store: copy_store(statement); return true;
            case Kind::branch: return copy_branch(statement);
            case Kind::block:
            case Kind::loop: return copy_block_or_loop(statement);
            case Kind::jump:
                jump_targets_.insert(labels_.at(statement.target));
                builder_.append({.kind = Kind::jump, .target = labels_.at(statement.target)});
                return false;
            default:
                base::fail(ErrorCode::internal,
                           "only scalar code without atomics and barriers can be inlined");
        }
    }

    Builder& builder_;
    const Program& callee_;
    const InlineHooks& hooks_;
    InlinedArrays& arrays_;
    std::vector<Mapping> values_;
    std::map<std::uint32_t, std::uint32_t> labels_;  // From the callee's label to the caller's.
    std::set<std::uint32_t> jump_targets_;           // The caller's labels that are jumped to.
};

}  // namespace

void inline_program(Builder& builder, const Program& callee, const InlineHooks& hooks) {
    builder.program().precise |= callee.precise;
    InlinedArrays own_arrays;
    InlinedArrays& arrays = hooks.arrays != nullptr ? *hooks.arrays : own_arrays;
    Inliner(builder, callee, hooks, arrays).copy(callee.body);
}

}  // namespace polyglaze::ir
