#include "compiler/dsl/number.hpp"

#include <algorithm>

namespace polyglaze::ir {

Numbers numbers_of(Builder& builder, std::span<const Value> values) {
    Numbers numbers;
    for (const Value value : values) {
        numbers.emplace_back(builder, value);
    }
    return numbers;
}

Values values_of(std::span<const Number> numbers) {
    Values values;
    for (const Number number : numbers) {
        values.push_back(number.value());
    }
    return values;
}

Number component_at(const Numbers& vector, Number index) {
    Number chosen = vector[0];
    for (std::uint32_t i = 1; i < vector.size(); ++i) {
        chosen = select(index.equals(i), vector[i], chosen);
    }
    return chosen;
}

Numbers map_components(const std::vector<Numbers>& operands,
                       const std::function<Number(const Numbers&)>& function) {
    std::size_t count = 0;
    for (const Numbers& operand : operands) {
        count = std::max(count, operand.size());
    }
    Numbers results;
    for (std::size_t i = 0; i < count; ++i) {
        Numbers scalars;
        for (const Numbers& operand : operands) {
            scalars.push_back(operand[operand.size() == 1 ? 0 : i]);
        }
        results.push_back(function(scalars));
    }
    return results;
}

}  // namespace polyglaze::ir
