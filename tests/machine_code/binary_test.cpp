// Compiling, checking and mapping machine code, and how each of those fails.

#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <future>

#include "common/raises.hpp"
#include "compiler/backends/llvm/writer.hpp"
#include "cpu_kernel.hpp"
#include "os/shared_library.hpp"
#include "vector_program.hpp"

namespace polyglaze::test {
namespace {

using ir::Scalar;

const hal::CodeTarget baseline{.instructions = host_baseline()};

/// Divides a buffer's first float by 3, that many times.
std::string dividing(int times) {
    VectorProgram built(1);
    const std::uint32_t buffer = built.add_buffer(Scalar::f32, {});
    ir::Value number = built.load(buffer, {built.first()})[0];
    const ir::Value three = built.emit.add_value({Scalar::f32, ir::bits_of(3.0F)});
    for (int i = 0; i < times; ++i) {
        number = built.emit.compute(ir::Op::div, {number, three});
    }
    built.store(buffer, built.first(), {number});
    return compiler::llvm::write_kernel(built.program, host_baseline()).bytes;
}

native::MachineCode build(const std::string& text) {
    return {native::compile_to_binary(text, baseline), baseline};
}

float result_of(const native::MachineCode& code, float number) {
    const hal::CpuBuffer buffer{reinterpret_cast<std::byte*>(&number), sizeof number};
    code.run(&buffer, nullptr, {}, nullptr);
    return number;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

/// The bytes that are mapped for execution and belong to no file.
std::uint64_t generated_bytes() {
    std::uint64_t bytes = 0;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (line.find(" r-xp ") != std::string::npos && line.ends_with(" 0 ")) {
            bytes += std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                     std::stoull(line, nullptr, 16);
        }
    }
    return bytes;
}

TEST(MachineCode, RunsInItsOwnFloatModeAndRestoresTheThreads) {
    const native::MachineCode code = build(dividing(1));
    EXPECT_EQ(ir::bits_of(result_of(code, 2e-38F)), 0);
    std::fesetround(FE_TOWARDZERO);
    const float third = result_of(code, 1);
    const volatile float one = 1;
    const volatile float truncated = one / 3;
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(ir::bits_of(third), 0x3eaaaaab);
    EXPECT_EQ(ir::bits_of(truncated), 0x3eaaaaaa);
}

TEST(MachineCode, IsUnmappedWithItsObject) {
    const std::uint64_t before = generated_bytes();
    std::optional<native::MachineCode> code = build(dividing(1));
    EXPECT_GT(generated_bytes(), before);
    code.reset();
    EXPECT_EQ(generated_bytes(), before);
}

TEST(MachineCode, RefusesADamagedOrForeignBinary) {
    const auto is_refused = [](const std::string& binary, const hal::CodeTarget& target) {
        return raises([&] { native::MachineCode(binary, target); }, {ErrorCode::build_failed});
    };
    const std::string binary = native::compile_to_binary(dividing(1), baseline);
    for (std::size_t i = 0; i < binary.size(); ++i) {
        std::string damaged = binary;
        damaged[i] ^= 1;
        EXPECT_TRUE(is_refused(damaged, baseline)) << i;
        EXPECT_TRUE(is_refused(binary.substr(0, i), baseline)) << i;
    }
    EXPECT_TRUE(is_refused(binary, {.instructions = host_baseline(), .cpu_model = "another"}));
}

TEST(LlvmLibrary, CompilesOnSeveralThreadsAtOnce) {
    std::vector<std::future<float>> results;
    for (int times = 1; times <= 4; ++times) {
        results.push_back(std::async(std::launch::async,
                                     [times] { return result_of(build(dividing(times)), 81); }));
    }
    for (const float expected : {27.0F, 9.0F, 3.0F, 1.0F}) {
        EXPECT_EQ(results.front().get(), expected);
        results.erase(results.begin());
    }
}

void expect_errors_and_then_a_result() {
    const auto fails = [](const std::string& text, const std::string& word) {
        return raises([&] { build(text); }, {ErrorCode::build_failed}, {word});
    };
    EXPECT_TRUE(fails(replaced(dividing(1), "fdiv", "nonsense"), "nonsense"));
    EXPECT_TRUE(fails(replaced(dividing(1), "fdiv", "frem"), "fmodf"));
    // No target can select this instruction, which is a fatal error to LLVM.
    EXPECT_TRUE(
        fails(replaced(dividing(1), "ret void", "call void @llvm.nvvm.membar.gl()\nret void") +
                  "declare void @llvm.nvvm.membar.gl()\n",
              "cannot select"));
    EXPECT_EQ(result_of(build(dividing(2)), 18), 2);
}

// A failure leaks LLVM's objects, so this runs in a process that ends without a check for leaks.
TEST(LlvmLibraryDeathTest, RaisesItsErrorsAndGoesOnWorking) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((expect_errors_and_then_a_result(), _exit(HasFailure() ? 1 : 0)),
                testing::ExitedWithCode(0), "");
}

TEST(LlvmLibrary, ExportsNothingOfLlvm) {
    build(dividing(1));
    const std::vector<std::string> files = os::loaded_libraries();
    const auto file = std::ranges::find_if(
        files, [](const std::string& name) { return name.ends_with("libpolyglaze-native.so"); });
    ASSERT_NE(file, files.end());
    const os::SharedLibrary library(*file);
    EXPECT_NE(library.find<void*>("polyglaze_native_compile"), nullptr);
    EXPECT_EQ(library.find<void*>("LLVMContextCreate"), nullptr);
    EXPECT_EQ(library.find<void*>("_ZN4llvm11LLVMContextC1Ev"), nullptr);
}

// The address sanitizer ends the process if it cannot map memory.
#ifndef __SANITIZE_ADDRESS__
void expect_lack_of_memory_and_then_a_result() {
    const auto fails_within = [](rlim_t bytes, const std::string& text) {
        const rlimit limit{bytes, RLIM_INFINITY};
        setrlimit(RLIMIT_DATA, &limit);
        return raises([&] { build(text); }, {ErrorCode::out_of_memory});
    };
    EXPECT_TRUE(fails_within(32 << 20, dividing(1)));
    EXPECT_TRUE(fails_within(90 << 20, dividing(1)));
    // This object file outgrows the limit inside LLVM.
    EXPECT_TRUE(fails_within(128 << 20, dividing(1) + "@a = constant [200000000 x i8] undef\n"));
    const rlimit ample{1 << 30, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &ample);
    EXPECT_EQ(result_of(build(dividing(2)), 18), 2);
}

TEST(LlvmLibraryDeathTest, SurvivesRunningOutOfMemory) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((expect_lack_of_memory_and_then_a_result(), _exit(HasFailure() ? 1 : 0)),
                testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace polyglaze::test
