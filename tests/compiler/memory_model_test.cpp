// What a kernel says about the order of its accesses. A CPU's strong order would hide any loss of
// that, so these tests read the IR.

#include <gmock/gmock.h>

#include <string>

#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/ir/printer.hpp"
#include "compiler/lower/lower.hpp"

namespace polyglaze::test {
namespace {

/// The kernel has one buffer, with a `flag` and a `message`, and a `shared` number.
std::string ir_of_accesses(const std::string& heading, const std::string& body) {
    const std::string source =
        "#version 450\n#extension GL_KHR_memory_scope_semantics : require\n" + heading +
        " buffer B { uint flag; uint message; }; shared uint near; void main() {" + body + "}";
    const compiler::KernelModule module = compiler::compile_kernel({source}, "test");
    return ir::print(
        compiler::lower_kernel(module.binary, module.signature, {.choices = {{}}}, {}));
}

TEST(MemoryModel, AnAtomicThatReleasesOrAcquiresHasAFenceOnThatSide) {
    const std::string order = "gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics";
    const std::string release = ir_of_accesses("", "atomicStore(flag, 1u, " + order + "Release);");
    EXPECT_LT(release.rfind("fence all"), release.find("atomic"));

    const std::string acquire = ir_of_accesses("", "atomicLoad(flag, " + order + "Acquire);");
    EXPECT_THAT(acquire, testing::HasSubstr("fence all"));
    EXPECT_GT(acquire.find("fence all"), acquire.find("atomic"));

    EXPECT_THAT(ir_of_accesses("", "atomicAdd(flag, 1u);"), Not(testing::HasSubstr("fence")));
}

TEST(MemoryModel, VulkansMarksOnAccessesMakeABufferCoherent) {
    const std::string pragma = "#pragma use_vulkan_memory_model\n";
    const std::string body = "near = flag; barrier(); message = near;";
    for (const char* qualifier : {"coherent", "volatile", "nonprivate"}) {
        EXPECT_THAT(ir_of_accesses(pragma + qualifier, body), testing::HasSubstr("coherent"));
    }
    EXPECT_THAT(ir_of_accesses(pragma, body), Not(testing::HasSubstr("coherent")));
}

}  // namespace
}  // namespace polyglaze::test
