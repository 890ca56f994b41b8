#include "random_program.hpp"

#include <random>

#include "support.hpp"

namespace polyglaze::test {
namespace {

constexpr int random_groups = 3;

Ints run_random(const Kernel& kernel, const Device& device, unsigned seed) {
    Ints seeds(64);
    std::ranges::generate(seeds, std::mt19937(seed));
    const Buffer results =
        Buffer::from(Ints(1 + random_groups * random_group_size * words_per_invocation));
    const Event done = kernel.launch(
        random_groups, {{"Seeds", Buffer::from(seeds)}, {"Results", results}}, {{device}});
    EXPECT_EQ(done.devices(), std::vector{device});
    return results.read<std::int32_t>();
}

// POLYGLAZE_TEST_PROGRAMS asks for more programs.
TEST_F(Together, RandomProgramsGiveTheSameThroughEveryBackEnd) {
    const char* wanted = std::getenv("POLYGLAZE_TEST_PROGRAMS");  // NOLINT(*-mt-unsafe)
    const Device& gl = devices.back();
    for (unsigned seed = 1; seed <= std::stoul(wanted != nullptr ? wanted : "5"); ++seed) {
        const std::string source = random_program(seed);
        SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + source);
        const Kernel portable = Kernel::from_glsl(source);
        const Ints through_gl = run_random(portable, gl, seed);
        EXPECT_TRUE(run_random(portable, devices.front(), seed) == through_gl);
        EXPECT_TRUE(run_random(portable, Device::find("native"), seed) == through_gl);
        // A reference that shares nothing with our compiler. NVIDIA's GL cannot be one: it
        // disagrees with Mesa on a third of these sources.
        if (gl.info().name.starts_with("llvmpipe")) {
            EXPECT_TRUE(run_random(Kernel::from_native_glsl(source), gl, seed) == through_gl);
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
