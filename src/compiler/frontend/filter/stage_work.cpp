#include "compiler/frontend/filter/stage_work.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>

namespace polyglaze::compiler {
namespace {

using Products = std::vector<StageWork::Product>;

/// A loop whose exits show no larger number depends on data, and is taken to repeat so often.
constexpr double fewest_iterations = 4;

/// A larger number is no count, but something like a stand-in for infinity.
constexpr double largest_count = 1e9;

/// Keeps the estimate of a deep nest of loops finite.
constexpr double most_operations = 1e15;

constexpr std::uint64_t operations_of_read = 8;

// How much of an exit's condition is looked at.
constexpr std::size_t max_products = 16;
constexpr std::size_t max_factors = 4;
constexpr int max_condition_depth = 32;

bool is_32_bit_number(ir::Scalar type) {
    return type == ir::Scalar::f32 || type == ir::Scalar::i32;
}

double magnitude_of(std::uint32_t word, bool is_float) {
    return std::abs(is_float ? static_cast<double>(std::bit_cast<float>(word))
                             : static_cast<double>(std::bit_cast<std::int32_t>(word)));
}

double count_in(std::uint32_t word, bool is_float) {
    const double magnitude = magnitude_of(word, is_float);
    return magnitude <= largest_count ? std::max(magnitude, 1.0) : 1;
}

/// Adds the products that there is room for. Of those without uniforms only the largest is kept.
void merge(Products& into, const Products& more) {
    const auto is_constant = [](const StageWork::Product& known) { return known.uniforms.empty(); };
    for (const StageWork::Product& product : more) {
        const auto constant = std::ranges::find_if(into, is_constant);
        if (is_constant(product) && constant != into.end()) {
            constant->constant = std::max(constant->constant, product.constant);
        } else if (into.size() < max_products) {
            into.push_back(product);
        }
    }
}

Products multiplied(const Products& left, const Products& right) {
    if (left.empty() || right.empty()) {
        return left.empty() ? right : left;
    }
    Products all;
    for (const StageWork::Product& first : left) {
        for (StageWork::Product product : right) {
            product.constant = std::min(product.constant * first.constant, largest_count);
            std::ranges::copy(first.uniforms, std::back_inserter(product.uniforms));
            product.uniforms.resize(std::min(product.uniforms.size(), max_factors));
            merge(all, {product});
        }
    }
    return all;
}

/// Right for a square, and otherwise rough.
Products square_roots(Products products) {
    for (StageWork::Product& product : products) {
        product.constant = std::sqrt(product.constant);
        product.uniforms.resize((product.uniforms.size() + 1) / 2);
    }
    return products;
}

/// Finds the constants and uniforms that a value is computed from.
class MagnitudeFinder {
public:
    explicit MagnitudeFinder(const ir::Program& program) : program_(program) {
        ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
            if (statement.results.size() == 1) {
                definitions_.emplace(statement.results[0], &statement);
            }
        });
    }

    Products of(ir::Value value, int depth = 0) {
        if (const std::optional<double> count = constant_count(value)) {
            return {{*count}};
        }
        // A variable that depends on itself finds its own entry still empty.
        const auto [entry, is_new] = known_.try_emplace(value);
        if (is_new && depth < max_condition_depth) {
            Products found;
            for (auto [next, end] = definitions_.equal_range(value); next != end; ++next) {
                merge(found, of_result(*next->second, depth + 1));
            }
            entry->second = std::move(found);
        }
        return entry->second;
    }

    /// What each iteration adds to the counter that a comparison tests, if that is plain to see.
    StageWork::Product step_of(ir::Value condition) {
        const ir::Statement* comparison = only_definition(condition);
        while (comparison != nullptr && comparison->op == ir::Op::bit_xor) {  // A negation.
            comparison = only_definition(comparison->operands[0]);
        }
        for (const ir::Value counter :
             comparison != nullptr ? comparison->operands : ir::Values()) {
            // Each iteration starts with a copy of the variable that the one before has set.
            const ir::Statement* start = only_definition(counter);
            const ir::Value variable =
                start != nullptr && ir::is_copy(*start) ? start->operands[0] : counter;
            for (auto [copy, end] = definitions_.equal_range(variable); copy != end; ++copy) {
                if (const auto step = increment_in(*copy->second, counter)) {
                    return *step;
                }
            }
        }
        return {};
    }

private:
    const ir::Statement* only_definition(ir::Value value) const {
        return definitions_.count(value) == 1 ? definitions_.find(value)->second : nullptr;
    }

    /// The x of `counter = counter + x` or `counter - x`, if it is a constant or a uniform.
    std::optional<StageWork::Product> increment_in(const ir::Statement& copy,
                                                   ir::Value counter) const {
        constexpr std::array sums{ir::Op::iadd, ir::Op::isub, ir::Op::add, ir::Op::sub};
        const ir::Statement* sum = ir::is_copy(copy) ? only_definition(copy.operands[0]) : nullptr;
        if (sum == nullptr || std::ranges::count(sums, sum->op) == 0 ||
            std::ranges::count(sum->operands, counter) != 1) {
            return std::nullopt;
        }
        const ir::Value step = sum->operands[sum->operands[0] == counter ? 1 : 0];
        const ir::ValueInfo& known = program_.values[step];
        if (known.constant && is_32_bit_number(known.type)) {
            const auto word = static_cast<std::uint32_t>(*known.constant);
            return {{magnitude_of(word, known.type == ir::Scalar::f32)}};
        }
        const ir::Statement* source = only_definition(step);
        const Products loaded =
            source != nullptr && ir::is_load(*source) ? of_load(*source) : Products();
        return loaded.empty() ? std::nullopt : std::optional(loaded.front());
    }

    std::optional<double> constant_count(ir::Value value) const {
        const ir::ValueInfo& known = program_.values[value];
        if (!known.constant) {
            return std::nullopt;
        }
        const auto word = static_cast<std::uint32_t>(*known.constant);
        return is_32_bit_number(known.type) ? count_in(word, known.type == ir::Scalar::f32) : 1;
    }

    Products of_load(const ir::Statement& load) const {
        const ir::Array& array = program_.arrays[load.target];
        const std::optional<ir::Bits>& index = program_.values[load.operands[0]].constant;
        if (array.space != ir::Space::uniform || !index || *index >= array.length) {
            return {};
        }
        const auto word = static_cast<std::uint32_t>(array.slot + *index);
        return {{.uniforms = {{word, array.type == ir::Scalar::f32}}}};
    }

    Products of_result(const ir::Statement& statement, int depth) {
        using enum ir::Op;
        if (statement.kind != ir::Statement::Kind::compute) {
            return ir::is_load(statement) ? of_load(statement) : Products();
        }
        const ir::Values& operands = statement.operands;
        if (statement.op == imul || statement.op == mul) {
            return multiplied(of(operands[0], depth), of(operands[1], depth));
        }
        if (statement.op == sqrt) {
            return square_roots(of(operands[0], depth));
        }
        const bool is_minimum = statement.op == smin || statement.op == umin || statement.op == min;
        Products found;
        for (const ir::Value operand : operands) {
            if (is_minimum && constant_count(operand)) {
                return of(operand, depth);
            }
            merge(found, of(operand, depth));
        }
        return found;
    }

    const ir::Program& program_;
    std::multimap<ir::Value, const ir::Statement*> definitions_;
    std::map<ir::Value, Products> known_;
};

class LoopCollector {
public:
    explicit LoopCollector(const ir::Program& program) : program_(program), magnitudes_(program) {}

    std::vector<StageWork::Loop> run() {
        add_loop(program_.body, {});
        return std::move(loops_);
    }

private:
    using Labels = std::set<std::uint32_t>;

    void add_loop(const ir::Statements& body, Labels inner_labels) {
        const std::size_t index = loops_.size();
        loops_.emplace_back();
        visit(body, index, inner_labels);
        loops_[index].descendants = static_cast<std::uint32_t>(loops_.size() - index - 1);
    }

    /// A jump to any label but `inner_labels` leaves the loop.
    void visit(const ir::Statements& statements, std::size_t index, Labels& inner_labels) {
        using enum ir::Statement::Kind;
        const auto is_exit = [&](const ir::Statement& statement) {
            return statement.kind == jump && !inner_labels.contains(statement.target);
        };
        for (const ir::Statement& statement : statements) {
            if (ir::is_loop(statement)) {
                add_loop(statement.body, {statement.target});
                continue;
            }
            loops_[index].operations += is_read(statement) ? operations_of_read : 1;
            if (statement.kind == block) {
                inner_labels.insert(statement.target);
            }
            if (statement.kind == branch && (std::ranges::any_of(statement.body, is_exit) ||
                                             std::ranges::any_of(statement.otherwise, is_exit))) {
                const ir::Value condition = statement.operands[0];
                loops_[index].exits.push_back(
                    {magnitudes_.of(condition), magnitudes_.step_of(condition)});
            }
            visit(statement.body, index, inner_labels);
            visit(statement.otherwise, index, inner_labels);
        }
    }

    bool is_read(const ir::Statement& statement) const {
        return ir::is_load(statement) &&
               program_.arrays[statement.target].space == ir::Space::texture;
    }

    const ir::Program& program_;
    MagnitudeFinder magnitudes_;
    std::vector<StageWork::Loop> loops_;
};

/// At least 1.
double largest_of(const Products& products, std::span<const std::uint32_t> uniforms) {
    double largest = 1;
    for (const StageWork::Product& product : products) {
        double count = product.constant;
        for (const auto& [word, is_float] : product.uniforms) {
            count *= count_in(uniforms[word], is_float);
        }
        largest = std::max(largest, count);
    }
    return largest;
}

/// A step that would never arrive counts as 1.
double length_of(const StageWork::Product& step, std::span<const std::uint32_t> uniforms) {
    double length = step.constant;
    for (const auto& [word, is_float] : step.uniforms) {
        length *= magnitude_of(uniforms[word], is_float);
    }
    return length >= 1 / largest_count ? length : 1;
}

double iterations_of(const StageWork::Loop& loop, std::span<const std::uint32_t> uniforms) {
    double iterations = fewest_iterations;
    for (const auto& [bounds, step] : loop.exits) {
        iterations = std::max(iterations, largest_of(bounds, uniforms) / length_of(step, uniforms));
    }
    return iterations;
}

/// `loops` starts with the loop in question.
double operations_of_iteration(std::span<const StageWork::Loop> loops,
                               std::span<const std::uint32_t> uniforms) {
    auto operations = static_cast<double>(loops[0].operations);
    for (std::size_t inner = 1; inner <= loops[0].descendants;
         inner += 1 + loops[inner].descendants) {
        operations += iterations_of(loops[inner], uniforms) *
                      operations_of_iteration(loops.subspan(inner), uniforms);
    }
    return std::min(operations, most_operations);
}

}  // namespace

StageWork StageWork::of(const ir::Program& program) {
    return {LoopCollector(program).run()};
}

double StageWork::operations_with(std::span<const std::uint32_t> uniforms) const {
    return operations_of_iteration(loops, uniforms);
}

}  // namespace polyglaze::compiler
