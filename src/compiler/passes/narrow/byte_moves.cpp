#include "compiler/passes/narrow/byte_moves.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/passes/narrow/byte_origins.hpp"

namespace polyglaze::ir {
namespace byte_moves {
namespace {

using Kind = Statement::Kind;

/// Whether it converts a word that holds only a sample to a float.
bool converts_sample(const Statement& statement, const Emitter& emit, const ByteOrigins& origins) {
    return statement.kind == Kind::compute &&
           (statement.op == Op::from_unsigned || statement.op == Op::from_signed) &&
           emit.type(statement.operands[0]) == Scalar::i32 &&
           emit.type(statement.results[0]) == Scalar::f32 &&
           origins.used_bytes(statement.operands[0]) <= 2;
}

class MoveCombiner {
public:
    MoveCombiner(Program& program, const Features& features)
        : origins_(program), emit_(program), may_permute_(features.has_byte_permutation) {}

    void combine() {
        emit_.rewrite_each([this](Statement statement) {
            const std::optional<Value> shorter =
                statement.kind == Kind::compute ? shortened(statement) : std::nullopt;
            if (shorter) {
                emit_.set(statement.results[0], Op::copy, {*shorter});
            } else {
                emit_.append(std::move(statement));
            }
        });
    }

private:
    /// The float whose low bits count in whole numbers.
    static constexpr float bias = 0x1p23F;

    std::optional<Value> shortened(const Statement& statement) {
        const Value result = statement.results[0];
        const auto is_moved = [this](Value value) { return origins_.only_moves_bytes(value); };
        if (emit_.type(result) == Scalar::i32 && is_moved(result) &&
            std::ranges::any_of(statement.operands, is_moved)) {
            return assemble_word(emit_, all_of(origins_.of(result)), may_permute_);
        }
        if (may_permute_ && converts_sample(statement, emit_, origins_)) {
            return biased_conversion(statement);
        }
        return statement.op == Op::mul ? biased_product(statement) : std::nullopt;
    }

    static WantedBytes all_of(const WordBytes& bytes) {
        return {bytes[0], bytes[1], bytes[2], bytes[3]};
    }

    Value real(float number) { return emit_.constant(Scalar::f32, bits_of(number)); }

    /// The permutation that takes a sample out of its word also makes it the float `bias + sample`.
    std::optional<Value> biased_conversion(const Statement& conversion) {
        WordBytes bytes = origins_.of(conversion.operands[0]);
        if (!bytes[0].source || emit_.type(*bytes[0].source) != Scalar::i32) {
            return std::nullopt;
        }
        bytes[3].byte = static_cast<unsigned>(bits_of(bias) >> 24);
        const Value biased =
            emit_.convert(Op::bitcast, Scalar::f32, {assemble_word(emit_, all_of(bytes), true)});
        biased_[conversion.results[0]] = biased;
        return emit_.compute(Op::sub, {biased, real(bias)});
    }

    /// The product of the bias and a moderate constant is exact, so this rounds only once.
    std::optional<Value> biased_product(const Statement& product) {
        const auto biased = biased_.find(product.operands[0]);
        const std::optional<Bits> bits = emit_.known(product.operands[1]);
        if (biased == biased_.end() || !bits) {
            return std::nullopt;
        }
        const auto factor = static_cast<float>(real_of(Scalar::f32, *bits));
        const bool is_moderate = factor > 0x1p-64F && factor < 0x1p64F;
        if (!is_moderate) {
            return std::nullopt;
        }
        return emit_.compute(Op::fma, {biased->second, real(factor), real(-bias * factor)});
    }

    ByteOrigins origins_;
    Emitter emit_;
    bool may_permute_;
    std::map<Value, Value> biased_;  // For each sample that has become a float.
};

std::size_t run_length_of(const Statement& access) {
    return access.results.size() + access.operands.size() - 1;
}

/// Appends an access to narrow integers as one to the words that they fill.
void append_as_words(Emitter& emit, const Statement& access, Scalar type) {
    const auto size = static_cast<unsigned>(size_of(type));
    const auto word_count = static_cast<unsigned>(run_length_of(access) * size / 4);
    Statement words{access.kind, Op::copy, access.target, {}, {access.operands[0]}};
    for (unsigned word = 0; word < word_count; ++word) {
        if (is_load(access)) {
            words.results.push_back(emit.variable(Scalar::i32));
            continue;
        }
        WantedBytes bytes;
        for (unsigned place = 0; place < bytes.size(); ++place) {
            const unsigned byte = 4 * word + place;
            bytes.at(place) = ByteOrigin{access.operands[1 + byte / size], byte % size};
        }
        words.operands.push_back(assemble_word(emit, bytes, false));
    }
    emit.append(words);
    for (unsigned index = 0; index < access.results.size(); ++index) {
        const Value word = words.results[index * size / 4];
        const Value shift = emit.integer(8 * (index * size % 4));
        emit.set(access.results[index], Op::convert_unsigned,
                 {emit.compute(Op::shift_right_logical, {word, shift})});
    }
}

}  // namespace
}  // namespace byte_moves

void expose_samples(Program& program) {
    const ByteOrigins origins(program);
    Emitter emit(program);
    emit.rewrite_each([&](Statement statement) {
        if (byte_moves::converts_sample(statement, emit, origins)) {
            Value& word = statement.operands[0];
            const Scalar type = integer_of_size(origins.used_bytes(word));
            const std::optional<Value> source = origins.of(word)[0].source;
            const bool is_narrow_already = source && origins.of(*source) == origins.of(word);
            const Value sample =
                is_narrow_already ? *source : emit.convert(Op::convert_unsigned, type, {word});
            word = emit.convert(Op::convert_unsigned, Scalar::i32, {sample});
        }
        emit.append(std::move(statement));
    });
}

void pack_narrow_arrays(Program& program) {
    std::map<std::uint32_t, Scalar> packed;  // With the types that they have had.
    for (std::uint32_t index = 0; index < program.arrays.size(); ++index) {
        const Array& array = program.arrays[index];
        if (array.space == Space::shared &&
            (array.type == Scalar::i8 || array.type == Scalar::i16)) {
            packed[index] = array.type;
        }
    }
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        const auto entry = is_access(statement) ? packed.find(statement.target) : packed.end();
        if (entry != packed.end() &&
            byte_moves::run_length_of(statement) * size_of(entry->second) % 4 != 0) {
            packed.erase(entry);
        }
    });
    for (const auto& [index, type] : packed) {
        program.arrays[index].type = Scalar::i32;
        program.arrays[index].length = (program.arrays[index].length * size_of(type) + 3) / 4;
    }
    Emitter emit(program);
    emit.rewrite_each([&](Statement statement) {
        if (is_access(statement) && packed.contains(statement.target)) {
            byte_moves::append_as_words(emit, statement, packed.at(statement.target));
        } else {
            emit.append(std::move(statement));
        }
    });
}

void combine_byte_moves(Program& program, const Features& features) {
    byte_moves::MoveCombiner(program, features).combine();
}

}  // namespace polyglaze::ir
