#include "compiler/passes/simplify/linear_form.hpp"

#include <algorithm>

namespace polyglaze::ir {
namespace {

/// Longer sums are no indices, and would take quadratic time.
constexpr std::size_t max_linear_terms = 12;

constexpr std::uint32_t minus_one = ~0U;

}  // namespace

void LinearForm::add(const LinearForm& other, std::uint32_t factor) {
    constant += factor * other.constant;
    for (const auto& [value, multiple] : other.terms) {
        terms[value] += factor * multiple;
        if (terms[value] == 0) {
            terms.erase(value);
        }
    }
}

std::optional<LinearForm> LinearForms::form_of(const Statement& computation) const {
    const Op op = computation.op;
    if (op != Op::iadd && op != Op::isub && op != Op::imul && op != Op::shift_left) {
        return std::nullopt;
    }
    LinearForm a = of(computation.operands[0]);
    const LinearForm b = of(computation.operands[1]);
    if (op == Op::iadd || op == Op::isub) {
        a.add(b, op == Op::iadd ? 1 : minus_one);
        return a;
    }
    LinearForm product;
    if (b.terms.empty()) {
        product.add(a, op == Op::imul ? b.constant : 1U << b.constant % 32);
    } else if (op == Op::imul && a.terms.empty()) {
        product.add(b, a.constant);
    } else {
        return std::nullopt;
    }
    return product;
}

void LinearForms::note(const Statement& statement) {
    for (const Value result : statement.results) {
        if (program_.values[result].type != Scalar::i32) {
            continue;
        }
        ranks_.emplace(result, ranks_.size());
        const std::optional<LinearForm> form =
            statement.kind == Statement::Kind::compute ? form_of(statement) : std::nullopt;
        if (form && form->terms.size() <= max_linear_terms) {
            forms_[result] = *form;
        }
    }
}

LinearForm LinearForms::of(Value value) const {
    if (const std::optional<Bits> bits = program_.values[value].constant) {
        return {.constant = static_cast<std::uint32_t>(*bits)};
    }
    const auto known = forms_.find(value);
    return known != forms_.end() ? known->second : LinearForm{.terms = {{value, 1}}};
}

Value LinearForms::emit_sum(Emitter& emit, const LinearForm& form) const {
    std::vector<std::pair<Value, std::uint32_t>> terms(form.terms.begin(), form.terms.end());
    std::ranges::stable_sort(terms, {}, [this](const auto& term) {
        const auto rank = ranks_.find(term.first);
        return rank != ranks_.end() ? rank->second : ranks_.size();
    });
    std::optional<Value> sum;
    for (const auto& [value, factor] : terms) {
        if (sum && factor == minus_one) {
            sum = emit.compute(Op::isub, {*sum, value});
            continue;
        }
        const Value term =
            factor == 1 ? value : emit.compute(Op::imul, {value, emit.integer(factor)});
        sum = sum ? emit.compute(Op::iadd, {*sum, term}) : term;
    }
    if (sum && form.constant == 0) {
        return *sum;
    }
    const Value constant = emit.integer(form.constant);
    return sum ? emit.compute(Op::iadd, {*sum, constant}) : constant;
}

}  // namespace polyglaze::ir
