#pragma once

#include <map>
#include <variant>

#include "compiler/passes/emitter.hpp"

// A *code* is a stored sample: an integer of 8 or 16 bits. A boolean counts as a code of one bit.
// There are so few codes that what a function does to them can be found by trying them all.

namespace polyglaze::ir {

constexpr bool is_code_type(Scalar type) {
    return type == Scalar::boolean || type == Scalar::i8 || type == Scalar::i16;
}

/// Expressions of one code and of constants, such as the decoding of a sample. Equal expressions
/// have one `Id`.
class CodeFunctions {
public:
    using Id = std::uint32_t;

    /// `slope * code + offset`, which wraps.
    struct Linear {
        Bits slope = 0;
        Bits offset = 0;
    };

    /// `inside` for the codes from `first` to `last`, and `outside` for the others. `first` is not
    /// 0.
    struct Interval {
        Bits first = 0;
        Bits last = 0;
        Bits inside = 0;
        Bits outside = 0;
    };

    using ShortForm = std::variant<Linear, Interval>;

    /// The program supplies the constant arrays, and must outlive this object.
    explicit CodeFunctions(const Program& program) : program_(program) {}

    Id identity(Scalar code_type);
    Id constant(Scalar type, Bits bits);

    /// Applies a computation, or a load from a constant array, to functions of the same code. Gives
    /// nothing if the host cannot compute that exactly, or if the expression gets too long.
    std::optional<Id> apply(const Statement& statement, const std::vector<Id>& operands);

    Scalar code_type(Id function) const;

    /// The number of operations.
    std::size_t cost(Id function) const;

    /// For a function that gives floats: 1 if it rises strictly, -1 if it falls strictly, else 0.
    int direction(Id function);

    /// The code for which a function that has a direction gives these bits, if there is one.
    std::optional<Bits> code_for(Id function, Bits result);

    /// For a function that gives integers or booleans.
    std::optional<ShortForm> short_form(Id function);

    /// Appends the statements that compute the function, and returns their result.
    Value emit(Emitter& emitter, Id function, Value code) const;

    /// The same for the function's short form, which must have been found.
    Value emit_short_form(Emitter& emitter, Id function, Value code) const;

private:
    struct Node {
        enum class Kind : std::uint8_t { code, constant, computation, load };

        Kind kind;
        Scalar type;
        Op op = Op::copy;
        Bits detail = 0;  ///< The bits of a constant, or the array of a load.
        std::vector<Id> operands = {};

        auto operator<=>(const Node& other) const = default;
    };

    Id add(const Node& node);
    Bits last_code(Id function) const { return truncate(code_type(function), ~Bits{0}); }
    std::optional<Bits> result_of(Id function, Bits code);
    std::optional<Bits> result_of(const Node& node, Bits code) const;
    int find_direction(Id function);
    std::optional<ShortForm> as_linear(Id function);
    std::optional<ShortForm> as_interval(Id function);

    const Program& program_;
    std::vector<Node> nodes_;
    std::vector<std::vector<Id>> steps_;  // For each node, all that it needs and itself, in order.
    std::vector<Bits> results_;           // For each node, while a function is evaluated.
    std::map<Node, Id> ids_;
    std::map<Id, int> directions_;
    std::map<Id, std::optional<ShortForm>> short_forms_;
};

}  // namespace polyglaze::ir
