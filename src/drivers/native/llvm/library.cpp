#include "drivers/native/llvm/library.hpp"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm-c/Types.h>
#include <llvm/Support/ErrorHandling.h>

#include <array>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string_view>
#include <type_traits>

// This uses LLVM's C API, which changes little between versions and is quick to compile.

namespace polyglaze::native {
namespace {

/// The IR has been optimized and vectorized already, so these only tidy up after the back end.
constexpr const char* passes =
    "function(mem2reg,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),sink,adce)";

/// LLVM is compiled without exceptions, so one that passes through it leaves its objects in any
/// state. They are then leaked, since destroying them could crash.
template <auto dispose>
struct DisposeUnlessFailed {
    void operator()(auto* object) const {
        if (std::uncaught_exceptions() == 0) {
            dispose(object);
        }
    }
};

template <class Reference, auto dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Reference>, DisposeUnlessFailed<dispose>>;

using Message = Owned<char*, LLVMDisposeMessage>;
using Module = Owned<LLVMModuleRef, LLVMDisposeModule>;
using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;
using MemoryBuffer = Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer>;

/// Calls a function of LLVM that returns true and gives a message if it fails.
void check(const auto& call) {
    char* message = nullptr;
    if (call(&message) != 0) {
        throw std::runtime_error(Message(message).get());
    }
}

void initialize() {
    // By default LLVM ends the process for each of these failures.
    llvm::install_fatal_error_handler(
        [](void*, const char* reason, bool) { throw std::runtime_error(reason); });
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();

    // Loop strength reduction takes a third of the time for a long pipeline, and gains nothing.
    // The machine scheduler undoes our order of instructions, and then spills more.
    constexpr std::array options{"polyglaze", "-disable-lsr", "-enable-misched=false"};
    LLVMParseCommandLineOptions(options.size(), options.data(), "");
}

void raise_if_error(LLVMDiagnosticInfoRef diagnostic, void* /*context*/) {
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError) {
        throw std::runtime_error(Message(LLVMGetDiagInfoDescription(diagnostic)).get());
    }
}

Module parse(LLVMContextRef context, std::string_view text) {
    LLVMModuleRef module = nullptr;
    check([&](char** message) {
        // The parser takes the buffer over.
        return LLVMParseIRInContext(
            context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text.data(), text.size(), "kernel"),
            &module, message);
    });
    return Module(module);
}

/// Each function's attributes say which instructions it may use.
Machine machine_for(LLVMModuleRef module) {
    const char* triple = LLVMGetTarget(module);
    LLVMTargetRef target = nullptr;
    check([&](char** message) { return LLVMGetTargetFromTriple(triple, &target, message); });
    Machine machine(LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault,
                                            LLVMRelocPIC, LLVMCodeModelSmall));
    const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
        LLVMCreateTargetDataLayout(machine.get()));
    LLVMSetModuleDataLayout(module, layout.get());
    return machine;
}

void tune_for_host(LLVMModuleRef module) {
    const Message cpu(LLVMGetHostCPUName());
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != nullptr;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) == 0) {
            LLVMAddTargetDependentFunctionAttr(function, "tune-cpu", cpu.get());
        }
    }
}

void optimize(LLVMModuleRef module, LLVMTargetMachineRef machine) {
    const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
        LLVMCreatePassBuilderOptions());
    if (LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options.get())) {
        throw std::runtime_error(
            Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
    }
}

/// A failure inside LLVM leaks what it has allocated, so a lack of memory is better found before.
void require_memory_for(std::string_view text) {
    ::operator delete(::operator new((std::size_t{40} << 20) + 32 * text.size()));
}

MemoryBuffer compile(std::string_view text) {
    require_memory_for(text);
    static std::once_flag once;
    std::call_once(once, initialize);

    const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
    LLVMContextSetDiagnosticHandler(context.get(), raise_if_error, nullptr);
    const Module module = parse(context.get(), text);
    const Machine machine = machine_for(module.get());
    tune_for_host(module.get());
    optimize(module.get(), machine.get());

    LLVMMemoryBufferRef object = nullptr;
    check([&](char** message) {
        return LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module.get(), LLVMObjectFile,
                                                   message, &object);
    });
    return MemoryBuffer(object);
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] CompileStatus polyglaze_native_compile(const char* text,
                                                                      std::size_t size,
                                                                      ReceiveBytes receive,
                                                                      void* receiver) {
    try {
        const MemoryBuffer object = compile({text, size});
        receive(receiver, LLVMGetBufferStart(object.get()), LLVMGetBufferSize(object.get()));
        return CompileStatus::compiled;
    } catch (const std::bad_alloc&) {
        return CompileStatus::out_of_memory;
    } catch (const std::exception& error) {
        receive(receiver, error.what(), std::strlen(error.what()));
        return CompileStatus::failed;
    }
}

/// The linker sends the registrations of global destructors here. LLVM's globals are never
/// destroyed, since one thread may still compile while another exits.
int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
    return 0;
}

}  // extern "C"

}  // namespace polyglaze::native
