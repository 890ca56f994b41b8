#include "divergent_program.hpp"

#include <algorithm>
#include <array>
#include <iterator>

namespace polyglaze::test {

struct DivergentProgram::Lane {
    /// The jump that a lane has taken, and at whose target it waits for the others.
    enum Jump : std::uint8_t { none, returns, breaks, continues };

    std::uint32_t x = 0;
    Jump jump = none;
};

namespace {

constexpr int max_depth = 3;

/// Three bits of a lane's number, on which control flow depends.
struct Digit {
    std::uint32_t shift = 0;

    std::string glsl() const { return "(x >> " + std::to_string(shift) + " & 7)"; }
    std::uint32_t of(std::uint32_t x) const { return x >> shift & 7; }
};

Digit random_digit(std::mt19937& random) {
    return {static_cast<std::uint32_t>(random() % 29)};
}

/// Those of the lanes that have taken no jump, and for whose number the condition holds.
template <class Lanes>
Lanes running(const Lanes& lanes, const std::function<bool(std::uint32_t)>& holds = {}) {
    Lanes chosen;
    std::ranges::copy_if(lanes, std::back_inserter(chosen), [&](const auto* lane) {
        return lane->jump == lane->none && (!holds || holds(lane->x));
    });
    return chosen;
}

void resume(const auto& lanes, auto jump) {
    for (auto* lane : lanes) {
        lane->jump = lane->jump == jump ? lane->none : lane->jump;
    }
}

}  // namespace

DivergentProgram::DivergentProgram(unsigned seed) : random_(seed), body_(sequence({})) {}

std::string DivergentProgram::source() const {
    return "uint diverge(uint x) {\n" + body_.glsl + "return x;\n}\n";
}

std::vector<std::uint32_t> DivergentProgram::evaluate(
    const std::vector<std::uint32_t>& inputs) const {
    std::vector<Lane> lanes(inputs.size());
    Lanes all;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        lanes[i].x = inputs[i];
        all.push_back(&lanes[i]);
    }
    body_.run(all);
    std::vector<std::uint32_t> results;
    std::ranges::transform(lanes, std::back_inserter(results), &Lane::x);
    return results;
}

DivergentProgram::Code DivergentProgram::sequence(Place place) {
    const Code first = statement(place);
    const Code second = statement(place);
    const Code third = place.depth == 0 || random_() % 2 == 0 ? operation() : jump(place);
    return {first.glsl + second.glsl + third.glsl, [=](const Lanes& lanes) {
                for (const Code* code : {&first, &second, &third}) {
                    code->run(running(lanes));
                }
            }};
}

DivergentProgram::Code DivergentProgram::statement(Place place) {
    const Place inner{place.depth + 1, place.is_in_loop};
    switch (random_() % (place.depth == 0 ? 3 : 7) + (place.depth == max_depth ? 4 : 0)) {
        case 0: return branch(inner);
        case 1: return loop(inner);
        case 2: return choice(inner);
        case 3:
        case 4: return jump(place);
        default: return operation();
    }
}

/// Each result depends on exactly which lanes are active.
DivergentProgram::Code DivergentProgram::operation() {
    if (random_() % 2 == 0) {
        return {"x = x * 69069 + subgroupBallotExclusiveBitCount(subgroupBallot(true));\n",
                [](const Lanes& lanes) {
                    for (std::uint32_t rank = 0; rank < lanes.size(); ++rank) {
                        lanes[rank]->x = lanes[rank]->x * 69069 + rank;
                    }
                }};
    }
    return {"x = x * 69069 + subgroupAdd(x);\n", [](const Lanes& lanes) {
                std::uint32_t sum = 0;
                for (const Lane* lane : lanes) {
                    sum += lane->x;
                }
                for (Lane* lane : lanes) {
                    lane->x = lane->x * 69069 + sum;
                }
            }};
}

DivergentProgram::Code DivergentProgram::jump(Place place) {
    constexpr std::array words{"", "return x", "break", "continue"};
    const auto kind = static_cast<Lane::Jump>(place.is_in_loop ? 1 + random_() % 3 : 1);
    const Digit digit = random_digit(random_);
    const Code before_jump = operation();
    return {"if (" + digit.glsl() + " == 0) {\n" + before_jump.glsl + words.at(kind) + ";\n}\n",
            [=](const Lanes& lanes) {
                const Lanes leaving =
                    running(lanes, [&](std::uint32_t x) { return digit.of(x) == 0; });
                before_jump.run(leaving);
                for (Lane* lane : leaving) {
                    lane->jump = kind;
                }
            }};
}

DivergentProgram::Code DivergentProgram::branch(Place place) {
    const Digit digit = random_digit(random_);
    const Code body = sequence(place);
    const Code otherwise = statement(place);
    return {"if (" + digit.glsl() + " < 5) {\n" + body.glsl + "} else {\n" + otherwise.glsl + "}\n",
            [=](const Lanes& lanes) {
                const Lanes others =
                    running(lanes, [&](std::uint32_t x) { return digit.of(x) >= 5; });
                body.run(running(lanes, [&](std::uint32_t x) { return digit.of(x) < 5; }));
                otherwise.run(others);
            }};
}

/// Each case has one value, since lanes with different values need not run together.
DivergentProgram::Code DivergentProgram::choice(Place place) {
    const Digit digit = random_digit(random_);
    const std::array cases{statement(place), statement(place)};
    return {"switch (" + digit.glsl() + " % 3) {\ncase 0:\n" + cases[0].glsl + "break;\ncase 1:\n" +
                cases[1].glsl + "}\n",
            [=](const Lanes& lanes) {
                const Lanes second =
                    running(lanes, [&](std::uint32_t x) { return digit.of(x) % 3 == 1; });
                cases[0].run(running(lanes, [&](std::uint32_t x) { return digit.of(x) % 3 == 0; }));
                cases[1].run(second);
                resume(lanes, Lane::breaks);
            }};
}

/// At most three iterations, which are either the same for all lanes or not.
DivergentProgram::Code DivergentProgram::loop(Place place) {
    const Digit digit = random_digit(random_);
    const bool is_uniform = random_() % 2 == 0;
    const Code body = sequence({place.depth, true});
    const std::string end = is_uniform ? "2" : digit.glsl() + " / 2";
    return {"for (uint i = 0; i < " + end + "; ++i) {\n" + body.glsl + "}\n",
            [=](const Lanes& lanes) {
                Lanes looping = lanes;
                for (std::uint32_t i = 0; !looping.empty(); ++i) {
                    looping = running(looping, [&](std::uint32_t x) {
                        return i < (is_uniform ? 2 : digit.of(x) / 2);
                    });
                    body.run(looping);
                    resume(looping, Lane::continues);
                }
                resume(lanes, Lane::breaks);
            }};
}

}  // namespace polyglaze::test
