#include "compiler/passes/narrow/word_accesses.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

/// The scalars that an access loads or stores.
Values run_of(const Statement& access) {
    return is_load(access) ? access.results
                           : Values(access.operands.begin() + 1, access.operands.end());
}

/// What the parallel loop around a statement does with its samples.
enum class LoopKind : std::uint8_t { floats, moves, other };

class WordAccessWriter {
public:
    explicit WordAccessWriter(Program& program) : program_(program), emit_(program) {}

    void add(Statements statements, LoopKind kind) {
        for (Statement& statement : statements) {
            note_truncation(statement);
            if (kind != LoopKind::other && accesses_pixel(statement)) {
                is_load(statement) ? add_load(statement) : add_store(statement);
            } else if (kind == LoopKind::floats && accesses_samples(statement)) {
                add_with_wide_data(std::move(statement));
            } else if (!add_on_wide_samples(statement)) {
                add_with_nested(std::move(statement), kind);
            }
        }
    }

private:
    bool accesses_samples(const Statement& statement) const {
        if (!is_load(statement) && !is_store(statement)) {
            return false;
        }
        const Array& array = program_.arrays[statement.target];
        return array.space == Space::buffer &&
               (array.type == Scalar::i8 || array.type == Scalar::i16);
    }

    bool accesses_pixel(const Statement& statement) const {
        return accesses_samples(statement) && run_of(statement).size() == 4;
    }

    /// Whether the loop has floats that differ between its iterations.
    bool computes_in_floats(const Statement& loop) const {
        std::set<Value> varying(loop.results.begin(), loop.results.end());
        bool has_floats = false;
        for_each_statement(loop.body, [&](const Statement& statement, bool) {
            const auto varies = [&](Value value) { return varying.contains(value); };
            if (!statement.results.empty() && std::ranges::any_of(statement.operands, varies)) {
                varying.insert(statement.results.begin(), statement.results.end());
                has_floats |= is_real(emit_.type(statement.results[0]));
            }
        });
        return has_floats;
    }

    /// Whether all that the loop stores are pixels as it has loaded them.
    bool only_moves_pixels(const Statement& loop) const {
        std::set<Values> pixels;
        bool only_moves = true;
        for_each_statement(loop.body, [&](const Statement& statement, bool) {
            if (is_load(statement) && accesses_pixel(statement)) {
                pixels.insert(statement.results);
            } else if (is_store(statement)) {
                const bool sets_flag = emit_.known(statement.operands[0]).has_value();
                only_moves &= sets_flag || pixels.contains(run_of(statement));
            }
        });
        return only_moves;
    }

    void add_with_nested(Statement statement, LoopKind kind) {
        if (statement.kind == Statement::Kind::parallel_loop) {
            kind = only_moves_pixels(statement) ? LoopKind::moves : LoopKind::other;
            kind = computes_in_floats(statement) ? LoopKind::floats : kind;
        }
        emit_.append_rewritten(std::move(statement),
                               [&](Statements list) { add(std::move(list), kind); });
    }

    std::uint32_t words_of(std::uint32_t buffer) {
        const auto [entry, is_new] = word_arrays_.try_emplace(buffer, program_.arrays.size());
        if (is_new) {
            Array words = program_.arrays[buffer];
            words.type = Scalar::i32;
            program_.arrays.push_back(std::move(words));
        }
        return entry->second;
    }

    Value masked(Value word, Scalar type) {
        return emit_.compute(Op::bit_and, {word, emit_.integer(truncate(type, ~Bits{0}))});
    }

    void add_load(const Statement& load) {
        const Scalar type = program_.arrays[load.target].type;
        const unsigned bits = bit_width(type);
        Values words(size_of(type));
        std::ranges::generate(words, [this] { return emit_.variable(Scalar::i32); });
        emit_.append({load.kind, Op::copy, words_of(load.target), words, load.operands});
        for (unsigned channel = 0; channel < 4; ++channel) {
            const unsigned shift = channel * bits % 32;
            Value wide = words[channel * bits / 32];
            if (shift != 0) {
                wide = emit_.compute(Op::shift_right_logical, {wide, emit_.integer(shift)});
            }
            wide = shift + bits == 32 ? wide : masked(wide, type);
            wide_samples_[load.results[channel]] = wide;
            emit_.set(load.results[channel], Op::convert_unsigned, {wide});
        }
        loaded_words_[load.results] = words;
    }

    void add_store(const Statement& store) {
        const Values samples = run_of(store);
        const auto loaded = loaded_words_.find(samples);
        Values operands = loaded != loaded_words_.end() ? loaded->second : packed(samples);
        operands.insert(operands.begin(), store.operands[0]);
        emit_.append({store.kind, Op::copy, words_of(store.target), {}, std::move(operands)});
    }

    /// The samples become `i32`s in the access itself, where one permutation may do it all.
    void add_with_wide_data(Statement access) {
        const Values samples = access.results;
        for (Value& result : access.results) {
            result = wide_samples_[result] = emit_.variable(Scalar::i32);
        }
        for (Value& sample : std::span(access.operands).subspan(1)) {
            sample = with_any_high_bits(sample);
        }
        emit_.append(std::move(access));
        for (const Value sample : samples) {
            emit_.set(sample, Op::convert_unsigned, {wide_samples_[sample]});
        }
    }

    /// A word that has the sample in its low bits.
    Value with_any_high_bits(Value sample) {
        const auto truncated = truncated_.find(sample);
        if (truncated == truncated_.end()) {
            return widened(sample);
        }
        const auto unmasked =
            unmasked_.find({truncated->second, truncate(emit_.type(sample), ~Bits{0})});
        return unmasked != unmasked_.end() ? unmasked->second : truncated->second;
    }

    void note_truncation(const Statement& statement) {
        if (statement.kind != Statement::Kind::compute ||
            emit_.type(statement.operands[0]) != Scalar::i32) {
            return;
        }
        const std::optional<Bits> mask = emit_.known(statement.operands.back());
        if (statement.op == Op::convert_unsigned) {
            truncated_[statement.results[0]] = statement.operands[0];
        } else if (statement.op == Op::bit_and && mask) {
            unmasked_[{statement.results[0], *mask}] = statement.operands[0];
        }
    }

    Values packed(const Values& samples) {
        Values words;
        unsigned shift = 0;
        for (const Value sample : samples) {
            const Value wide = widened(sample);
            if (shift == 0) {
                words.push_back(wide);
            } else {
                const Value placed = emit_.compute(Op::shift_left, {wide, emit_.integer(shift)});
                words.back() = emit_.compute(Op::bit_or, {words.back(), placed});
            }
            shift = (shift + bit_width(emit_.type(sample))) % 32;
        }
        return words;
    }

    bool has_wide_form(Value value) const {
        const bool is_narrow = emit_.type(value) == Scalar::i8 || emit_.type(value) == Scalar::i16;
        return is_narrow && (wide_samples_.contains(value) || emit_.known(value));
    }

    Value widened(Value sample) {
        if (const std::optional<Bits> bits = emit_.known(sample)) {
            return emit_.integer(*bits);
        }
        return has_wide_form(sample) ? wide_samples_.at(sample)
                                     : emit_.convert(Op::convert_unsigned, Scalar::i32, {sample});
    }

    /// Appends the statement with samples that are still in their words, if it can take those.
    bool add_on_wide_samples(const Statement& statement) {
        const auto sources =
            std::span(statement.operands).subspan(statement.op == Op::select ? 1 : 0);
        const auto is_wide = [this](Value value) { return has_wide_form(value); };
        if (statement.kind != Statement::Kind::compute || sources.empty() ||
            !std::ranges::all_of(sources, is_wide)) {
            return false;
        }
        const Value result = statement.results[0];
        switch (statement.op) {
            case Op::convert_unsigned:
                emit_.set(result, emit_.type(result) == Scalar::i32 ? Op::copy : statement.op,
                          {widened(sources[0])});
                return true;
            case Op::iequal:
            case Op::uless:
                emit_.set(result, statement.op, {widened(sources[0]), widened(sources[1])});
                return true;
            case Op::select:
                wide_samples_[result] = emit_.compute(
                    Op::select, {statement.operands[0], widened(sources[0]), widened(sources[1])});
                return false;  // The narrow one may be needed too.
            default: return false;
        }
    }

    Program& program_;
    Emitter emit_;
    std::map<std::uint32_t, std::uint32_t> word_arrays_;  // By the array of samples.
    std::map<Value, Value> wide_samples_;                 // Each extended with zeros to 32 bits.
    std::map<Value, Value> truncated_;                    // The word that each sample is cut from.
    std::map<std::pair<Value, Bits>, Value>
        unmasked_;                           // For the result of `x & mask`, and the mask: `x`.
    std::map<Values, Values> loaded_words_;  // By the samples that they hold.
};

}  // namespace

void access_samples_as_words(Program& program) {
    WordAccessWriter(program).add(std::exchange(program.body, {}), LoopKind::other);
}

}  // namespace polyglaze::ir
