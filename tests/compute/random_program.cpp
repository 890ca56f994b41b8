#include "random_program.hpp"

#include <fmt/format.h>

#include <random>
#include <string_view>

namespace polyglaze::test {
namespace {

using Forms = std::initializer_list<std::string_view>;

// In a form, # stands for an expression, ` for a condition, @ for a variable, $ for statements that
// all invocations may not share, ~ for those inside a loop, and \ for a counter of its own.

constexpr std::string_view frame = R"(#version 430
layout(local_size_x = 16) in;
layout(std430, binding = 0) readonly buffer Seeds { uint seeds[]; };
layout(std430, binding = 1) buffer Results { uint total; uint results[]; };
struct Inner { uvec2 pair; uint list[3]; };
struct State { uint a; Inner inner[2]; uvec3 triple; };
shared uint cells[16];
shared Inner posts[16];
uint id;

uint helper(inout State s, uint x) {
    uint y = seeds[x & 63u];
    $
    if (`) return #;
    $
    return #;
}

void main() {
    id = gl_LocalInvocationID.x;
    uint x = seeds[gl_GlobalInvocationID.x], y = id;
    Inner first = Inner(uvec2(x, y), uint[3](1u, x >> 3, 7u));
    State s = State(x * 3u, Inner[2](first, first), uvec3(y, 5u, x));
    $
    for (uint turn = 0u; turn < 1u + seeds[gl_WorkGroupID.x] % 3u; ++turn) {
        cells[id] = #;
        barrier();
        y ^= cells[# & 15u];
        $
        barrier();
        if ((seeds[turn] & 3u) != 0u) {
            for (uint step = 1u; step < 16u; step *= 4u) {
                posts[id] = s.inner[# & 1u];
                barrier();
                s.inner[turn & 1u] = posts[id ^ step];
                barrier();
            }
        }
        uint given = helper(s, #);
        x += given;
    }
    $
    atomicAdd(total, #);
    uint at = 8u * gl_GlobalInvocationID.x;
    results[at] = x;
    results[at + 1u] = y;
    results[at + 2u] = s.a;
    results[at + 3u] = s.triple.x ^ (s.triple.y * 3u) ^ (s.triple.z * 5u);
    for (uint i = 0u; i < 2u; ++i) {
        results[at + 4u + i] = s.inner[i].pair.x ^ (s.inner[i].pair.y * 3u);
        results[at + 6u + i] = s.inner[i].list[0] + s.inner[i].list[1] * 3u + s.inner[i].list[2] * 5u;
    }
}
)";

class Generator {
public:
    explicit Generator(unsigned seed) : random_(seed) {}

    std::string expand(std::string_view form, int depth, bool in_loop) {
        const std::string counter = fmt::format("i{}", counters_++);
        std::string text;
        for (std::size_t at = 0; at < form.size(); ++at) {
            switch (form.substr(at).starts_with("#version") ? ' ' : form[at]) {
                case '#': text += expression(std::min(depth, 2)); break;
                case '`': text += condition(); break;
                case '@': text += variable(); break;
                case '$': text += statements(depth - 1, in_loop); break;
                case '~': text += statements(depth - 1, true); break;
                case '\\': text += counter; break;
                default: text += form[at];
            }
        }
        return text;
    }

private:
    std::string one_of(Forms forms, int depth = 0, bool in_loop = false) {
        return expand(std::data(forms)[random_() % forms.size()], depth, in_loop);
    }

    std::string variable() {
        return one_of({"x", "y", "s.a", "s.triple.y", "s.triple[x % 3u]", "s.inner[1].pair.x",
                       "s.inner[y & 1u].list[x % 3u]", "s.inner[0].list[2]"});
    }

    std::string expression(int depth) {
        if (depth <= 0) {
            return random_() % 5 == 0 ? fmt::format("{}u", random_())
                                      : one_of({"@", "@", "@", "id", "seeds[@ & 63u]"});
        }
        return one_of({"(# + #)", "(# - #)", "(# * #)", "(# ^ #)", "(# >> (# & 31u))",
                       "(# / (# % 1000u + 1u))", "uint(int(#) >> 7)", "min(#, #)",
                       "uint(max(int(#), int(#)))", "(` ? # : #)", "uint(bitCount(#))",
                       "bitfieldExtract(#, 3, 11)", "(s.triple.zxy * # + uvec3(#)).y",
                       "uint(float(# & 255u) * 0.5 * float(# & 255u))",
                       "uint((mat2(# & 7u, 1, 2, # & 7u) * vec2(3, 5)).y)"},
                      depth - 1);
    }

    std::string condition() {
        return one_of({"# < #", "int(#) > 0", "(# & 1u) == 0u", "(# % 3u == 0u || # > #)",
                       "((# & 4u) != 0u && # != #)", "any(lessThan(s.triple, uvec3(#)))"});
    }

    std::string statement(int depth, bool in_loop) {
        if (in_loop && random_() % 4 == 0) {
            return one_of({"if (`) break;", "if (`) continue;"});
        }
        if (depth <= 0 || random_() % 3 == 0) {
            return one_of(
                {"@ = #;", "@ += #;", "@ ^= #;", "s.triple.zx = s.inner[y & 1u].pair + #;",
                 "s.inner[x & 1u] = Inner(uvec2(#, #), s.inner[1].list);"},
                2);
        }
        return one_of({"if (`) {\n$}", "if (`) {\n$} else {\n$}",
                       "for (uint \\ = # % 5u; \\ < 5u; ++\\) {\ny += \\;\n~}",
                       "uint \\ = 0u;\nwhile (++\\ < 4u && `) {\n~}",
                       "uint \\ = 0u;\ndo {\n~} while (++\\ < 3u && `);",
                       "switch (# & 3u) {\ncase 0u:\n$case 1u:\n$break;\ndefault:\n$}"},
                      depth, in_loop);
    }

    std::string statements(int depth, bool in_loop) {
        std::string text = statement(depth, in_loop) + "\n";
        return random_() % 2 == 0 ? text : text + statement(depth, in_loop) + "\n";
    }

    std::mt19937 random_;
    int counters_ = 0;
};

}  // namespace

std::string random_program(unsigned seed) {
    return Generator(seed).expand(frame, 3, false);
}

}  // namespace polyglaze::test
