#include "emulator.hpp"

#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/fail.hpp"
#include "common/scratch_folder.hpp"
#include "drivers/native/code/compiler.hpp"

namespace polyglaze::test {
namespace {

// The program is one segment: ELF's headers, the arguments, the code, the data, and scratch memory.
constexpr std::uint64_t load_address = 1 << 24;
constexpr std::uint64_t arguments_offset = 1024;
constexpr std::uint64_t code_offset = 4096;
constexpr std::uint64_t scratch_bytes = 64 << 20;

/// The kernel's four arguments, and the data to write to standard output afterward.
struct Arguments {
    std::uint64_t buffers, words, groups, scratch, output, output_bytes;
};

/// Flushes denormals, calls the kernel, and makes the system calls `write` and `exit`.
std::string start_module() {
    return fmt::format(R"(target triple = "aarch64-unknown-linux-gnu"
module asm ".globl start; start: mov x0, #0x1000000; msr fpcr, x0; movz x19, #{}, lsl 16"
module asm "add x19, x19, #{}; ldp x0, x1, [x19]; ldp x2, x3, [x19, #16]; bl {}"
module asm "mov x0, #1; ldp x1, x2, [x19, #32]; mov x8, #64; svc #0; mov x0, #0; mov x8, #93; svc #0"
)",
                       load_address >> 16, arguments_offset, hal::cpu_kernel_symbol);
}

bool succeeds(const std::string& command) {
    // NOLINTNEXTLINE(bugprone-command-processor, concurrency-mt-unsafe)
    return std::system(command.c_str()) == 0;
}

/// Returns the output of a command in which {0} is a file with the input.
std::string output_of(const std::string& command, std::string_view input) {
    const ScratchFolder folder;
    const std::filesystem::path input_file = folder.write("input", input);
    const std::filesystem::path output_file = folder.path() / "output";
    std::filesystem::permissions(input_file, std::filesystem::perms::owner_all);
    if (!succeeds(fmt::format(fmt::runtime(command + " > '{1}'"), input_file.string(),
                              output_file.string()))) {
        base::fail(ErrorCode::internal, "'{}' failed", command);
    }
    std::ostringstream output;
    output << std::ifstream(output_file, std::ios::binary).rdbuf();
    return output.str();
}

/// Returns the address that the bytes will have.
std::uint64_t append(std::string& program, const void* bytes, std::size_t size) {
    program.resize((program.size() + 63) / 64 * 64);
    program.append(static_cast<const char*>(bytes), size);
    return load_address + program.size() - size;
}

void write_headers(std::string& program, std::uint64_t entry) {
    const Elf64_Ehdr header{
        .e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_AARCH64,
        .e_version = EV_CURRENT,
        .e_entry = entry,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 1};
    const Elf64_Phdr segment{.p_type = PT_LOAD,
                             .p_flags = PF_R | PF_W | PF_X,
                             .p_vaddr = load_address,
                             .p_filesz = program.size(),
                             .p_memsz = program.size() + scratch_bytes};
    std::memcpy(program.data(), &header, sizeof header);
    std::memcpy(program.data() + sizeof header, &segment, sizeof segment);
}

}  // namespace

bool has_emulator() {
    static const bool found =
        succeeds("command -v qemu-aarch64 > /dev/null && test -x '" LLVM_TOOLS "/llc'");
    return found;
}

EmulatedKernel::EmulatedKernel(const std::string& llvm_ir) {
    const std::string all = llvm_ir + start_module();
    std::vector<std::string> objects;
    for (const std::string_view module : native::split_into_modules(all)) {
        objects.push_back(output_of("'" LLVM_TOOLS "/opt' -passes=mem2reg,early-cse '{0}' | "
                                    "'" LLVM_TOOLS "/llc' -filetype=obj -relocation-model=pic",
                                    module));
    }
    code_ = native::link(objects);
}

void EmulatedKernel::run(std::span<std::string* const> buffers,
                         std::span<const std::uint32_t> words, const hal::CpuGroups& groups) const {
    std::string program = std::string(code_offset, '\0') + code_.bytes;
    program.resize(program.size() + 4096);  // QEMU is slow to write to a page that has code.
    Arguments arguments{.output = append(program, "", 0)};
    std::vector<std::uint64_t> table;
    for (const std::string* buffer : buffers) {
        table.insert(table.end(),
                     {append(program, buffer->data(), buffer->size()), buffer->size()});
    }
    arguments.buffers = append(program, table.data(), sizeof table[0] * table.size());
    arguments.words = append(program, words.data(), words.size_bytes());
    arguments.groups = append(program, &groups, sizeof groups);
    arguments.scratch = append(program, "", 0);
    arguments.output_bytes = arguments.scratch - arguments.output;
    std::memcpy(program.data() + arguments_offset, &arguments, sizeof arguments);
    write_headers(program, load_address + code_offset + code_.offset_of("start"));

    const std::string output = output_of("qemu-aarch64 '{0}'", program);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        *buffers[i] = output.substr(table[2 * i] - arguments.output, buffers[i]->size());
    }
}

}  // namespace polyglaze::test
