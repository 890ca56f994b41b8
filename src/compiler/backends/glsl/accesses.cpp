#include "compiler/backends/glsl/accesses.hpp"

#include <span>

#include "base/text.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Scalar;
using ir::Space;

constexpr std::string_view components = "xyzw";

/// An 8- or 16-bit element of a buffer. GLSL can access only the whole word that holds it.
struct NarrowScalar {
    NarrowScalar(const std::string& array, Scalar type, const std::string& index)
        : word(fmt::format("{}[{} / {}u]", array, index, 4 / ir::size_of(type))),
          shift(fmt::format("({} * {}u & 31u)", index, 8 * ir::size_of(type))),
          mask(type == Scalar::i8 ? "0xffu" : "0xffffu") {}

    std::string load() const { return fmt::format("{} >> {} & {}", word, shift, mask); }

    /// Other invocations may store to the rest of the word, but none changes these bits. So an
    /// atomic exclusive or with the difference between the old and the new value is safe.
    std::string store(const std::string& value) const {
        return fmt::format("atomicXor({0}, (({0} >> {1} ^ {3}) & {2}) << {1});", word, shift, mask,
                           value);
    }

    std::string word;
    std::string shift;
    std::string_view mask;
};

std::string_view glsl_atomic(ir::Op op) {
    switch (op) {
        case ir::Op::iadd: return "atomicAdd";
        case ir::Op::umin: return "atomicMin";
        case ir::Op::umax: return "atomicMax";
        case ir::Op::bit_and: return "atomicAnd";
        case ir::Op::bit_or: return "atomicOr";
        case ir::Op::bit_xor: return "atomicXor";
        case ir::Op::select: return "atomicCompSwap";
        default: return "atomicExchange";
    }
}

}  // namespace

std::string GlslAccesses::uniform(const ir::Statement& load) const {
    const KernelInterface::Uniform& placed = arrays_.uniforms().at(load.target);
    const Scalar type = program_.arrays[load.target].type;
    std::string word;
    if (placed.block == KernelInterface::table) {
        const std::string index = fmt::format(
            "{} + {}", syntax_.literal(Scalar::i32, placed.offset), syntax_.name(load.operands[0]));
        const char* reader = dialect_.has_bit_operations() ? "table_word" : "table_integer";
        word = type == Scalar::f32 && !dialect_.has_bit_operations()
                   ? fmt::format("float_from_bytes(table_bytes({}))", index)
                   : fmt::format("{}({})", reader, index);
    } else {
        const std::uint64_t at = placed.offset + *program_.values[load.operands[0]].constant;
        word = fmt::format("block{}[{}].{}", static_cast<int>(placed.block), at / 4,
                           components[at % 4]);
    }
    if (type == Scalar::boolean) {
        return "bool(" + word + ")";
    }
    return type == Scalar::f32 && dialect_.has_bit_operations() ? "uintBitsToFloat(" + word + ")"
                                                                : word;
}

/// An expression for the run of `count` scalars that an access reads or writes.
std::string GlslAccesses::element(const ir::Statement& access, std::size_t count) const {
    if (count == arrays_.scalars_per_element(access.target)) {
        return fmt::format("{}[{}]", GlslArrays::name_of(access.target),
                           syntax_.name(access.operands[0]));
    }
    std::vector<std::string> scalars;
    scalars.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        scalars.push_back(component(access, count, i));
    }
    return fmt::format("{}({})", syntax_.type(program_.arrays[access.target].type, count),
                       fmt::join(scalars, ", "));
}

/// One scalar of a run that is not exactly one element of the GLSL array.
std::string GlslAccesses::component(const ir::Statement& access, std::size_t count,
                                    std::size_t which) const {
    const std::string name = GlslArrays::name_of(access.target);
    const std::string index =
        fmt::format("({} * {}u + {}u)", syntax_.name(access.operands[0]), count, which);
    const std::size_t run = arrays_.scalars_per_element(access.target);
    return run == 1 ? fmt::format("{}[{}]", name, index)
                    : fmt::format("{0}[{1} / {2}u][{1} % {2}u]", name, index, run);
}

/// An expression for all that a load gives.
std::string GlslAccesses::run_of(const ir::Statement& load) const {
    const ir::Array& array = program_.arrays[load.target];
    const std::string name = GlslArrays::name_of(load.target);
    const std::string index = syntax_.name(load.operands[0]);
    if (arrays_.uniforms().contains(load.target)) {
        return uniform(load);
    }
    if (uses_select_chain(load)) {
        return fmt::format("{}_get({})", name, index);
    }
    if (ir::narrow_types.contains(array.type)) {
        return NarrowScalar(name, array.type, index).load();
    }
    switch (array.space) {
        case Space::group_id: return "gl_WorkGroupID[" + index + "]";
        case Space::invocation_id: return "gl_LocalInvocationID[" + index + "]";
        case Space::fragment_position:
            return fmt::format("{}[{}]", dialect_.is_es2() ? "pgz_position" : "gl_FragCoord",
                               index);
        case Space::texture:
            return fmt::format("{}({}, {})", name, index, syntax_.name(load.operands[1]));
        default: return element(load, load.results.size());
    }
}

bool GlslAccesses::uses_select_chain(const ir::Statement& access) const {
    return arrays_.needs_select_chain(access.target) &&
           !program_.values[access.operands[0]].constant;
}

std::string GlslAccesses::load(const ir::Statement& statement) const {
    const ir::Values& results = statement.results;
    const std::string first = syntax_.name(results[0]);
    if (results.size() == 1) {
        return fmt::format("{} = {};", first, run_of(statement));
    }
    std::string line = fmt::format("{{ {} run = {};",
                                   syntax_.type(program_.values[results[0]].type, results.size()),
                                   run_of(statement));
    for (std::size_t i = 0; i < results.size(); ++i) {
        line += fmt::format(" {} = run.{};", syntax_.name(results[i]), components[i]);
    }
    return line + " }";
}

std::string GlslAccesses::store(const ir::Statement& statement) const {
    const ir::Array& array = program_.arrays[statement.target];
    const std::string name = GlslArrays::name_of(statement.target);
    std::vector<std::string> scalars;
    for (const ir::Value scalar : std::span(statement.operands).subspan(1)) {
        scalars.push_back(syntax_.name(scalar));
    }
    if (uses_select_chain(statement)) {
        return fmt::format("{}_set({}, {});", name, syntax_.name(statement.operands[0]),
                           scalars[0]);
    }
    if (ir::narrow_types.contains(array.type)) {
        return NarrowScalar(name, array.type, syntax_.name(statement.operands[0]))
            .store(scalars[0]);
    }
    const std::size_t count = scalars.size();
    if (count == arrays_.scalars_per_element(statement.target)) {
        return fmt::format("{} = {}({});",
                           array.space == Space::target ? name : element(statement, count),
                           syntax_.type(array.type, count), fmt::join(scalars, ", "));
    }
    for (std::size_t i = 0; i < count; ++i) {
        scalars[i] = fmt::format("{} = {};", component(statement, count, i), scalars[i]);
    }
    return fmt::to_string(fmt::join(scalars, " "));
}

std::string GlslAccesses::atomic(const ir::Statement& statement) const {
    const std::string old = syntax_.name(statement.results[0]);
    const std::string word = element(statement, 1);
    const std::string value = syntax_.name(statement.operands[1]);
    // The words are `uint`, so a signed minimum or maximum takes a compare-and-swap loop.
    if (ir::info(statement.op).has(ir::OpInfo::reads_signed)) {
        return fmt::format(
            "{0} = atomicOr({1}, 0u); while (int({2}) {3} int({0})) {{ uint seen = "
            "atomicCompSwap({1}, {0}, {2}); if (seen == {0}) break; {0} = seen; }}",
            old, word, value, statement.op == ir::Op::smin ? '<' : '>');
    }
    const std::string compared =
        statement.op == ir::Op::select ? syntax_.name(statement.operands[2]) + ", " : "";
    return fmt::format("{} = {}({}, {}{});", old, glsl_atomic(statement.op), word, compared, value);
}

}  // namespace polyglaze::compiler
