#include "cpu_kernel.hpp"

#include <sys/mman.h>

#include <cstring>
#include <memory>

#include "compiler/backends/llvm/arithmetic.hpp"
#include "compiler/backends/llvm/writer.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/passes/expand_operations.hpp"

namespace polyglaze::test {
namespace {

using hal::InstructionSet;

bool host_runs(InstructionSet instructions) {
#ifdef __x86_64__
    switch (instructions) {
        case InstructionSet::avx2: return __builtin_cpu_supports("avx2");
        case InstructionSet::avx512: return __builtin_cpu_supports("avx512vl");
        case InstructionSet::avx512_vbmi: return __builtin_cpu_supports("avx512vbmi");
        default: break;
    }
#endif
    return instructions == host_baseline();
}

/// Bytes that end where an inaccessible page starts.
std::shared_ptr<std::byte> guarded(std::size_t bytes) {
    constexpr std::size_t page = 64 << 10;
    const std::size_t usable = (bytes + page - 1) / page * page;
    void* all = mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(all, usable, PROT_READ | PROT_WRITE);
    return {static_cast<std::byte*>(all) + usable - bytes,
            [=](std::byte*) { munmap(all, usable + page); }};
}

void run_on_host(const native::MachineCode& code, std::span<std::string* const> buffers,
                 std::span<const std::uint32_t> words, std::uint32_t groups) {
    std::vector<std::shared_ptr<std::byte>> copies;
    std::vector<hal::CpuBuffer> arguments;
    for (const std::string* buffer : buffers) {
        std::byte* copy = copies.emplace_back(guarded(buffer->size())).get();
        std::memcpy(copy, buffer->data(), buffer->size());
        arguments.push_back({copy, buffer->size()});
    }
    code.run(arguments.data(), words.data(), {.count = groups},
             guarded(code.scratch_bytes(words.data())).get());
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        std::memcpy(buffers[i]->data(), copies[i].get(), buffers[i]->size());
    }
}

}  // namespace

InstructionSet host_baseline() {
#ifdef __x86_64__
    return InstructionSet::sse2;
#else
    return InstructionSet::neon;
#endif
}

CpuKernel::CpuKernel(ir::Program program, InstructionSet instructions) {
    ir::expand_operations(program, compiler::llvm::missing_operations(instructions));
    ir::verify(program, "expansion");
    const compiler::KernelCode code = compiler::llvm::write_kernel(program, instructions);
    kernel_interface_ = code.kernel_interface;
    if (host_runs(instructions)) {
        const hal::CodeTarget target{.instructions = instructions};
        on_host_.emplace(native::compile_to_binary(code.bytes, target), target);
    } else {
        emulated_.emplace(code.bytes);
    }
}

void CpuKernel::run(std::vector<std::string>& buffers, std::uint32_t groups,
                    const std::vector<std::uint32_t>& words) const {
    std::vector<std::string*> bound;
    bound.reserve(kernel_interface_.memory.size());
    for (const auto& memory : kernel_interface_.memory) {
        bound.push_back(&buffers.at(memory.slot));
    }
    std::vector<std::uint32_t> packed = kernel_interface_.blocks[compiler::KernelInterface::values];
    for (const auto& uniform : kernel_interface_.uniforms) {
        std::copy_n(&words.at(uniform.slot), uniform.words, &packed[uniform.offset]);
    }
    if (on_host_) {
        run_on_host(*on_host_, bound, packed, groups);
    } else {
        emulated_->run(bound, packed, {.count = groups});
    }
}

std::string InstructionSetTest::name_of(const testing::TestParamInfo<InstructionSet>& tested) {
    constexpr std::array names{"sse2", "avx2", "avx512", "avx512_vbmi", "neon"};
    return names.at(static_cast<std::size_t>(tested.param));
}

void InstructionSetTest::SetUp() {
    if (!host_runs(GetParam()) && (GetParam() != InstructionSet::neon || !has_emulator())) {
        GTEST_SKIP() << "this machine can neither run nor emulate these instructions";
    }
}

}  // namespace polyglaze::test
