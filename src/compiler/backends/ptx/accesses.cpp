#include "compiler/backends/ptx/accesses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>

namespace polyglaze::compiler::ptx {
namespace {

using ir::Op;
using ir::Scalar;
using ir::Statement;

/// The most bytes that one instruction moves.
constexpr std::uint64_t max_access_bytes = 16;

/// The operation of an `atom` instruction, with its type.
std::string atomic_operation(Op op, Scalar type) {
    const std::string bits = fmt::format("b{}", ir::bit_width(type));
    switch (op) {
        case Op::iadd:
        case Op::add: return "add." + exact_type(type);
        case Op::smin: return "min." + exact_type(type, 's');
        case Op::smax: return "max." + exact_type(type, 's');
        case Op::umin: return "min." + exact_type(type);
        case Op::umax: return "max." + exact_type(type);
        case Op::bit_and: return "and." + bits;
        case Op::bit_or: return "or." + bits;
        case Op::bit_xor: return "xor." + bits;
        case Op::select: return "cas." + bits;
        default: return "exch." + bits;
    }
}

}  // namespace

Operand Accesses::Address::plus(std::uint64_t bytes) const {
    const std::int64_t sum = offset + static_cast<std::int64_t>(bytes);
    return {sum == 0 ? fmt::format("[{}]", base) : fmt::format("[{}+{}]", base, sum)};
}

/// An index has no sign, and its sum may have wrapped, so no term of it can become an offset here.
Accesses::Address Accesses::global_address(const Placement& array, const Operand& index,
                                           std::uint64_t run_bytes) {
    constexpr std::uint64_t max_offset = std::numeric_limits<std::int32_t>::max() / 2;
    if (index.constant && *index.constant * run_bytes <= max_offset) {
        return {array.base.text,
                static_cast<std::int64_t>(array.offset + *index.constant * run_bytes)};
    }
    // The assembler makes one instruction of these two, but two of a `mad.wide`.
    const Operand bytes = out_.compute(Scalar::i64, "mul.wide.u32", {index, word(run_bytes)});
    const Operand sum = out_.compute(Scalar::i64, "add.s64", {array.base, bytes});
    return {sum.text, static_cast<std::int64_t>(array.offset)};
}

/// The computation of a value, if it applies `op` to operands that are no variables.
const Statement* Accesses::computed_by(Op op, ir::Value value) const {
    const Statement* const found = def_use_.definition(value);
    const auto is_variable = [this](ir::Value operand) { return def_use_.is_variable(operand); };
    const bool matches = found != nullptr && found->kind == Statement::Kind::compute &&
                         found->op == op && std::ranges::none_of(found->operands, is_variable);
    return matches ? found : nullptr;
}

/// For the index `byte * constant + rest` in shared memory. One dot product takes the byte out of
/// its word, scales it, and adds it to the address of the rest.
std::optional<Accesses::Address> Accesses::lookup_address(const Placement& array, ir::Value index,
                                                          std::uint64_t run_bytes) {
    constexpr int first_with_dot_products = 61;
    const Statement* const sum = computed_by(Op::iadd, index);
    ir::Value byte = sum != nullptr ? sum->operands[0] : index;
    ir::Bits scale = run_bytes;
    if (const Statement* const product = computed_by(Op::imul, byte)) {
        byte = product->operands[0];
        scale *= program_.values[product->operands[1]].constant.value_or(0);
    }
    const ir::ByteOrigin origin = origins_.of(byte)[0];
    const bool is_byte_of_word = origins_.used_bytes(byte) == 1 && origin.source &&
                                 program_.values[*origin.source].type == Scalar::i32;
    if (architecture_ < first_with_dot_products || array.space != StateSpace::shared ||
        !is_byte_of_word || scale == 0 || scale > 0xff) {
        return std::nullopt;
    }
    out_.require(50, first_with_dot_products);
    const Operand start =
        sum == nullptr
            ? array.base
            : out_.compute(Scalar::i32, "mad.lo.u32",
                           {out_.operand(sum->operands[1]), word(run_bytes), array.base});
    const Operands operands{out_.operand(*origin.source), word(scale << (8 * origin.byte)), start};
    return Address{out_.compute(Scalar::i32, "dp4a.u32.u32", operands).text};
}

/// Outside global memory an address has 32 bits and wraps as an index does. So the constant term of
/// an index becomes the instruction's offset, and neighboring accesses share one register.
Accesses::Address Accesses::address_of(const Statement& access, std::size_t count) {
    const Placement& array = arrays_.placement(access.target);
    const std::uint64_t run_bytes = count * element_bytes(program_.arrays[access.target]);
    Operand index = out_.operand(access.operands[0]);
    if (array.space == StateSpace::global) {
        return global_address(array, index, run_bytes);
    }
    if (const std::optional<Address> address =
            lookup_address(array, access.operands[0], run_bytes)) {
        return *address;
    }
    const auto offset_of = [&](ir::Bits runs) {
        return ir::signed_of(Scalar::i32,
                             ir::truncate(Scalar::i32, array.offset + runs * run_bytes));
    };
    const bool is_named = !array.symbol.empty();
    if (index.constant) {
        return {is_named ? array.symbol : array.base.text, offset_of(*index.constant)};
    }
    ir::Bits constant_term = 0;
    if (const Statement* const sum = computed_by(Op::iadd, access.operands[0])) {
        if (const std::optional<ir::Bits> term = program_.values[sum->operands[1]].constant) {
            index = out_.operand(sum->operands[0]);
            constant_term = *term;
        }
    }
    const Operand start =
        is_named ? out_.compute(Scalar::i32, "mov.u32", {{array.symbol}}) : array.base;
    return {out_.compute(Scalar::i32, "mad.lo.u32", {index, word(run_bytes), start}).text,
            offset_of(constant_term)};
}

std::string Accesses::opcode_of(const Statement& access, std::size_t count) const {
    const ir::Array& array = program_.arrays[access.target];
    const Placement& placement = arrays_.placement(access.target);
    return fmt::format("{}{}.{}{}{}.{}", ir::is_load(access) ? "ld" : "st",
                       array.sharing == ir::Sharing::coherent ? ".volatile" : "",
                       name_of(placement.space), placement.is_read_only ? ".nc" : "",
                       count > 1 ? fmt::format(".v{}", count) : "", exact_type(array.type));
}

/// Loads or stores a run of registers, with as few instructions as can move it.
void Accesses::transfer(const Statement& access, const Operands& run) {
    const Address address = address_of(access, run.size());
    const std::uint64_t bytes = element_bytes(program_.arrays[access.target]);
    const std::size_t count = std::min<std::size_t>(run.size(), max_access_bytes / bytes);
    for (std::size_t first = 0; first < run.size(); first += count) {
        const std::span part = std::span(run).subspan(first, count);
        const Operand data = count == 1 ? part[0] : vector_of({part.begin(), part.end()});
        const Operand place = address.plus(first * bytes);
        out_.emit(opcode_of(access, count),
                  ir::is_load(access) ? Operands{data, place} : Operands{place, data});
    }
}

const Operand& Accesses::element_in_register(const Statement& access) const {
    const ir::Bits index = program_.values[access.operands[0]].constant.value();
    return arrays_.placement(access.target).elements.at(index);
}

Operand Accesses::load_id(const Statement& statement) {
    const bool is_of_group = program_.arrays[statement.target].space == ir::Space::group_id;
    const auto coordinate = [&](ir::Bits axis) {
        const std::string name =
            fmt::format("%{}.{}", is_of_group ? "ctaid" : "tid", std::string_view("xyz").at(axis));
        return out_.compute(Scalar::i32, "mov.u32", {{name}});
    };
    const Operand axis = out_.operand(statement.operands[0]);
    if (axis.constant) {
        return coordinate(*axis.constant);
    }
    Operand id = coordinate(0);
    for (const ir::Bits other : {1, 2}) {
        const Operand is_chosen = out_.compute(Scalar::boolean, "setp.eq.u32", {axis, word(other)});
        id = out_.select(is_chosen, coordinate(other), id);
    }
    return id;
}

void Accesses::load(const Statement& statement) {
    const ir::Array& array = program_.arrays[statement.target];
    if (array.space == ir::Space::group_id || array.space == ir::Space::invocation_id) {
        out_.define(statement.results[0], load_id(statement));
    } else if (arrays_.placement(statement.target).space == StateSpace::reg) {
        out_.move(out_.operand(statement.results[0]), element_in_register(statement));
    } else if (array.type != Scalar::boolean) {
        transfer(statement, out_.operands(statement.results));
    } else {
        Operands bytes(statement.results.size());
        std::ranges::generate(bytes, [this] { return out_.new_register(Scalar::i8); });
        transfer(statement, bytes);
        for (std::size_t i = 0; i < bytes.size(); ++i) {
            out_.emit("setp.ne.u32", {out_.operand(statement.results[i]), bytes[i], word(0)});
        }
    }
}

void Accesses::store(const Statement& statement) {
    if (arrays_.placement(statement.target).space == StateSpace::reg) {
        out_.move(element_in_register(statement), out_.operand(statement.operands[1]));
        return;
    }
    Operands run;
    for (const ir::Value value : std::span(statement.operands).subspan(1)) {
        const Operand scalar = out_.operand(value);
        run.push_back(scalar.type == Scalar::boolean ? out_.select(scalar, word(1), word(0))
                                                     : out_.in_register(scalar));
    }
    transfer(statement, run);
}

void Accesses::atomic(const Statement& statement) {
    const Operand result = out_.operand(statement.results[0]);
    if (result.type == Scalar::f64) {
        out_.require(50, 60);
    }
    Operands operands{result, address_of(statement, 1).plus(0)};
    if (statement.op == Op::select) {
        operands.push_back(out_.operand(statement.operands[2]));
    }
    operands.push_back(out_.operand(statement.operands[1]));
    out_.emit(fmt::format("atom.{}.{}", name_of(arrays_.placement(statement.target).space),
                          atomic_operation(statement.op, result.type)),
              operands);
}

}  // namespace polyglaze::compiler::ptx
