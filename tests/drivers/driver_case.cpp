#include "driver_case.hpp"

#include "drivers/gl/driver.hpp"
#include "drivers/registry.hpp"
#include "os/files.hpp"
#include "os/shared_library.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::test {
namespace {

/// It follows hal/cpu_kernel.hpp.
constexpr const char* double_and_add_in_llvm_ir = R"(
    define i64 @polyglaze_scratch_bytes(ptr %words) { ret i64 0 }
    define void @polyglaze_main(ptr %buffers, ptr %words, ptr %groups, ptr %scratch) {
    entry:
        %data = load ptr, ptr %buffers
        %value = load i32, ptr %words
        %range = load [4 x i32], ptr %groups
        %first = extractvalue [4 x i32] %range, 0
        %count = extractvalue [4 x i32] %range, 3
        %end = add i32 %first, %count
        br label %group
    group:
        %x = phi i32 [%first, %entry], [%next, %group]
        %place = getelementptr i32, ptr %data, i32 %x
        %old = load i32, ptr %place
        %doubled = mul i32 %old, 2
        %new = add i32 %doubled, %value
        store i32 %new, ptr %place
        %next = add i32 %x, 1
        %is_last = icmp eq i32 %next, %end
        br i1 %is_last, label %exit, label %group
    exit:
        ret void
    })";

constexpr const char* double_and_add_in_ptx = R"(
    .version 6.0
    .target sm_50
    .address_size 64
    .visible .entry run(.param .u64 words, .param .u32 value) {
        .reg .b32 %group, %word, %value;
        .reg .b64 %address, %offset;
        ld.param.u64 %address, [words];
        ld.param.u32 %value, [value];
        mov.u32 %group, %ctaid.x;
        mul.wide.u32 %offset, %group, 4;
        add.u64 %address, %address, %offset;
        ld.global.u32 %word, [%address];
        mad.lo.u32 %word, %word, 2, %value;
        st.global.u32 [%address], %word;
        ret;
    })";

std::vector<DeviceUnderTest> find_devices() {
    std::vector<DeviceUnderTest> devices;
    for (const drivers::Driver& driver : drivers::registry()) {
        drivers::Sources all;
        if (driver.candidates) {
            std::ranges::transform(driver.candidates({}), std::inserter(all, all.end()),
                                   &drivers::Candidate::source);
        }
        for (const hal::Adapter& adapter : driver.discover({}, all).adapters) {
            devices.push_back({adapter});
            if (adapter.info.code.format == hal::CodeFormat::glsl) {
                devices.push_back({adapter, true});
            }
        }
    }
    return devices;
}

}  // namespace

std::string spirv_beside_program(const std::string& name) {
    return os::read_file(os::module_folder() / (name + ".spv"), 1 << 20);
}

gl::ContextRecipe working_recipe(bool es) {
    const auto egl = std::make_shared<const gl::Egl>();
    for (EGLDisplay display : egl->device_displays()) {
        try {
            const gl::CurrentContext trial({egl, display, es});
            return {egl, display, es};
        } catch (const Error&) {
            // The next device may have a driver.
        }
    }
    return {egl, egl->surfaceless_display(), es};
}

std::vector<DeviceUnderTest> devices_where(
    const std::function<bool(const DeviceUnderTest&)>& keep) {
    static const std::vector<DeviceUnderTest> all = find_devices();
    std::vector<DeviceUnderTest> kept;
    std::ranges::copy_if(all, std::back_inserter(kept), keep);
    return kept;
}

DriverCase::DriverCase() {
    hal::Adapter adapter = GetParam().adapter;
    if (GetParam().adopts_gl) {
        const gl::ContextRecipe recipe = working_recipe(adapter.info.code.es);
        const gl::Loader loader = recipe.egl->loader();
        gl_context.emplace(recipe);
        gl.emplace(loader);
        const auto dispatch = adapter.info.has_buffers ? GlDispatch::compute : GlDispatch::fragment;
        adapter = drivers::adopt(gl::ExternalContext{loader, dispatch}).at(0);
    }
    info = adapter.info;
    device = adapter.open();
}

std::unique_ptr<hal::Program> DriverCase::build_double_and_add() const {
    using Kind = hal::ArgumentLayout::Kind;
    hal::ProgramSource source{
        .format = info.code.format,
        .layout = {{{Kind::buffer, hal::Access::read_write}, {Kind::value, hal::Access::read, 4}}},
        .entry_point = "run"};
    if (info.code.format == hal::CodeFormat::glsl) {
        source.bytes = std::string(info.code.es ? "#version 310 es" : "#version 430") + R"(
            layout(local_size_x = 1) in;
            layout(std430, binding = 0) buffer Words { uint words[]; };
            layout(location = 1) uniform uint value;
            void main() { words[gl_WorkGroupID.x] = 2u * words[gl_WorkGroupID.x] + value; })";
    } else if (info.code.format == hal::CodeFormat::spirv) {
        source.bytes = spirv_beside_program("double_and_add");
    } else if (info.code.format == hal::CodeFormat::ptx) {
        source.bytes = double_and_add_in_ptx;
    } else if (info.code.format == hal::CodeFormat::llvm_ir) {
        const bool is_arm = info.code.instructions == hal::InstructionSet::neon;
        source.bytes = std::string("target triple = \"") + (is_arm ? "aarch64" : "x86_64") +
                       "-unknown-linux-gnu\"" + double_and_add_in_llvm_ir;
    } else {
        source.bytes = R"(
            kernel void run(global uint* words, uint value) {
                words[get_group_id(0)] = 2 * words[get_group_id(0)] + value;
            })";
    }
    return device->build(source);
}

std::unique_ptr<hal::Memory> DriverCase::buffer_with(const Words& words) const {
    std::unique_ptr<hal::Memory> buffer = device->allocate(sizeof words);
    device->upload(*buffer, bytes_of(words), all_words, {})->wait();
    return buffer;
}

Words DriverCase::contents_of(hal::Memory& buffer, hal::After after) const {
    Words words{};
    device->download(bytes_of(words), buffer, all_words, after)->wait();
    return words;
}

}  // namespace polyglaze::test
