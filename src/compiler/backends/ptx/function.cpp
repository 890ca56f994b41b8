#include "compiler/backends/ptx/function.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace polyglaze::compiler::ptx {
namespace {

using ir::Scalar;

struct RegisterClass {
    std::string_view type;
    std::string_view prefix;
};

constexpr std::array<RegisterClass, 3> register_classes{
    {{"pred", "%p"}, {"b32", "%r"}, {"b64", "%rd"}}};

std::size_t register_class_of(Scalar type) {
    if (type == Scalar::boolean) {
        return 0;
    }
    return ir::bit_width(type) == 64 ? 2 : 1;
}

}  // namespace

std::string register_type(Scalar type, char integer_kind) {
    if (type == Scalar::boolean) {
        return "pred";
    }
    return exact_type(ir::narrow_types.contains(type) ? Scalar::i32 : type, integer_kind);
}

std::string exact_type(Scalar type, char integer_kind) {
    return fmt::format("{}{}", ir::is_real(type) ? 'f' : integer_kind,
                       std::max(ir::bit_width(type), 8U));
}

Operand literal(Scalar type, ir::Bits bits) {
    switch (type) {
        case Scalar::f32: return {fmt::format("0f{:08X}", bits), type, bits};
        case Scalar::f64: return {fmt::format("0d{:016X}", bits), type, bits};
        case Scalar::i32: return {fmt::format("{}", ir::signed_of(type, bits)), type, bits};
        case Scalar::i64: return {fmt::format("{:#x}", bits), type, bits};
        default: return {fmt::format("{}", bits), type, bits};
    }
}

Operand vector_of(const Operands& elements) {
    std::string text;
    for (const Operand& element : elements) {
        text.append(text.empty() ? "{" : ", ").append(element.text);
    }
    return {text + "}"};
}

Operand Function::operand(ir::Value value) {
    const ir::ValueInfo& info = program_.values[value];
    if (info.constant) {
        return literal(info.type, *info.constant);
    }
    if (registers_[value].empty()) {
        registers_[value] = new_register(info.type).text;
    }
    return {registers_[value], info.type};
}

Operands Function::operands(const ir::Values& values) {
    Operands all;
    for (const ir::Value value : values) {
        all.push_back(operand(value));
    }
    return all;
}

Operand Function::new_register(Scalar type) {
    const std::size_t index = register_class_of(type);
    return {fmt::format("{}{}", register_classes.at(index).prefix, register_counts_.at(index)++),
            type};
}

Operand Function::in_register(const Operand& source) {
    return source.constant ? compute(source.type, "mov." + register_type(source.type), {source})
                           : source;
}

void Function::emit(std::string_view opcode, const Operands& operands) {
    instructions_.append("    ").append(opcode);
    std::string_view separator = " ";
    for (const Operand& next : operands) {
        instructions_.append(separator).append(next.text);
        separator = ", ";
    }
    instructions_ += ";\n";
}

Operand Function::compute(Scalar type, std::string_view opcode, Operands sources) {
    Operand result = new_register(type);
    sources.insert(sources.begin(), result);
    emit(opcode, sources);
    return result;
}

void Function::move(const Operand& destination, const Operand& source) {
    emit("mov." + register_type(destination.type), {destination, source});
}

Operand Function::select(const Operand& condition, const Operand& if_true,
                         const Operand& if_false) {
    const Scalar type = if_true.type;
    if (type != Scalar::boolean) {
        return compute(type, "selp." + register_type(type),
                       {if_true, if_false, in_register(condition)});
    }
    const Operand differ = compute(type, "xor.pred", {if_true, if_false});
    return compute(type, "xor.pred", {compute(type, "and.pred", {differ, condition}), if_false});
}

void Function::define(ir::Value value, const Operand& result) {
    if (registers_[value].empty() && !result.constant) {
        registers_[value] = result.text;
    } else {
        move(operand(value), result);
    }
}

std::string Function::new_label() {
    return fmt::format("L{}", label_count_++);
}

void Function::place_label(std::string_view label) {
    base::append_line(instructions_, "{}:", label);
}

void Function::require(int version, int architecture) {
    version_ = std::max(version_, version);
    architecture_ = std::max(architecture_, architecture);
}

std::string Function::module_header() const {
    return fmt::format(".version {}.{}\n.target sm_{}\n.address_size 64\n", version_ / 10,
                       version_ % 10, architecture_);
}

std::string Function::body() const {
    std::string text;
    for (std::size_t index = 0; index < register_classes.size(); ++index) {
        if (const std::size_t count = register_counts_.at(index); count > 0) {
            const RegisterClass& registers = register_classes.at(index);
            base::append_line(text, "    .reg .{} {}<{}>;", registers.type, registers.prefix,
                              count);
        }
    }
    return text + instructions_;
}

}  // namespace polyglaze::compiler::ptx
