#include "compiler/frontend/filter/analysis.hpp"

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

/// A shell in which each channel of the one input, and of the result, has a buffer of its own.
constexpr std::string_view channel_probe_shell = R"(#version 450
#define DECLARE(name) layout(std430) buffer name##_block { float data[]; } name
DECLARE(in_r); DECLARE(in_g); DECLARE(in_b); DECLARE(in_a);
DECLARE(out_r); DECLARE(out_g); DECLARE(out_b); DECLARE(out_a);
uniform ivec2 position;
void probe_main() {}
ivec2 probe_position() { return position; }
vec4 probe_read0(ivec2 p) {
    int i = p.x + p.y;
    return vec4(in_r.data[i], in_g.data[i], in_b.data[i], in_a.data[i]);
}
void probe_result(vec4 c) {
    out_r.data[0] = c.r; out_g.data[0] = c.g; out_b.data[0] = c.b; out_a.data[0] = c.a;
}
void main() { probe_main(); }
)";

ir::Program lowered_in(std::string shell, const Stage& stage) {
    return lower(link({std::move(shell), {{"probe", std::make_shared<Part>(stage.part)}}}));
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

void analyze_stage(Stage& stage) {
    const ir::Program program = lowered_in(probe_shell(stage.inputs.size()), stage);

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

bool only_moves_pixels(const Stage& stage) {
    if (stage.inputs.size() != 1 || stage.inputs[0].reads != 1) {
        return false;
    }
    const ir::Program program = lowered_in(std::string(channel_probe_shell), stage);
    std::multimap<std::string, ir::Value> accesses;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool /*in_loop*/) {
        if (ir::is_access(statement) &&
            program.arrays[statement.target].space == ir::Space::buffer) {
            accesses.emplace(program.arrays[statement.target].name,
                             ir::is_load(statement) ? statement.results[0] : statement.operands[1]);
        }
    });
    return std::ranges::all_of(std::string_view("rgba"), [&](char channel) {
        const std::string input = fmt::format("in_{}", channel);
        const std::string output = fmt::format("out_{}", channel);
        return accesses.count(input) == 1 && accesses.count(output) == 1 &&
               accesses.find(input)->second == accesses.find(output)->second;
    });
}

}  // namespace polyglaze::compiler
