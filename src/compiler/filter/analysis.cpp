#include "compiler/filter/analysis.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "compiler/lower/lower.hpp"

namespace polyglaze::compiler {
namespace {

using Kind = ir::Statement::Kind;

/// A shell in which every input is opaque, and every read and result has a buffer of its own.
std::string probe_shell(std::size_t inputs) {
    std::string text = R"(#version 450
layout(std430) buffer Color { float data[]; } color;
layout(std430) buffer Alpha { float data[]; } alpha;
void probe_main() {}
ivec2 probe_position() { return ivec2(gl_LocalInvocationID.xy); }
void probe_result(vec4 result) {
    color.data[0] = result.r + result.g + result.b;
    alpha.data[0] = result.a;
}
void main() { probe_main(); }
)";
    for (std::size_t i = 0; i < inputs; ++i) {
        base::append_line(text, "layout(std430) buffer Input{0} {{ float data[]; }} input{0};", i);
        base::append_line(
            text,
            "vec4 probe_read{0}(ivec2 p) {{ return vec4(vec3(input{0}.data[p.x + p.y]), 1); }}", i);
    }
    return text;
}

/// Whether every path gives `value` the constant 1.
bool is_always_one(const ir::Program& program, ir::Value value) {
    std::multimap<ir::Value, ir::Value> copies;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        if (ir::is_copy(statement)) {
            copies.emplace(statement.results[0], statement.operands[0]);
        }
    });
    std::set<ir::Value> seen{value};
    for (ir::Values pending{value}; !pending.empty();) {
        const ir::Value next = pending.back();
        pending.pop_back();
        if (!copies.contains(next) && program.values[next].constant != ir::bits_of(1.0F)) {
            return false;
        }
        for (auto [copy, end] = copies.equal_range(next); copy != end; ++copy) {
            if (seen.insert(copy->second).second) {
                pending.push_back(copy->second);
            }
        }
    }
    return true;
}

}  // namespace

void analyse_stage(Stage& stage) {
    const Shader probe{probe_shell(stage.inputs.size()),
                       {{"probe", std::make_shared<Part>(stage.part)}}};
    const ir::Program program = lower(link(probe));

    std::map<std::string, std::uint32_t> reads;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool in_loop) {
        ++stage.size;
        stage.branches += statement.kind == Kind::branch ? 1 : 0;
        if (!ir::is_access(statement) ||
            program.arrays[statement.target].space != ir::Space::buffer) {
            return;
        }
        const std::string& buffer = program.arrays[statement.target].name;
        if (buffer == "alpha") {
            stage.keeps_opaque = is_always_one(program, statement.operands[1]);
        }
        reads[buffer] = in_loop ? StageInput::many_reads : reads[buffer] + 1;
    });
    for (const ir::Array& array : program.arrays) {
        stage.size += array.space == ir::Space::local ? array.length : 0;
    }
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
        // An input of which only alpha is read shows no reads at all.
        const std::uint32_t count = reads[fmt::format("input{}", i)];
        stage.inputs[i].reads = count == 0 ? StageInput::many_reads : count;
    }
}

}  // namespace polyglaze::compiler
