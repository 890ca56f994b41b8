#include "cuda_application.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace polyglaze::test {
namespace {

/// Calls a function of the driver. The arguments must have the sizes of its parameters.
template <class... Arguments>
int try_call(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    void* const function = library != nullptr ? dlsym(library, name) : nullptr;
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                               : -1;
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
    if (const int status = try_call(name, arguments...); status != 0) {
        throw std::runtime_error(std::string(name) + " failed with " + std::to_string(status));
    }
}

/// Calls a function whose first parameter receives the object.
template <class... Arguments>
CudaObject make(const char* create, const char* destroy, Arguments... arguments) {
    void* object = nullptr;
    call(create, &object, arguments...);
    return {object, [destroy](void* made) { EXPECT_EQ(try_call(destroy, made), 0) << destroy; }};
}

CudaObject allocate(std::size_t bytes) {
    return make("cuMemAlloc_v2", "cuMemFree_v2", bytes);
}

}  // namespace

CudaApplication::CudaApplication(int ordinal) : ordinal_(ordinal) {
    void* context = nullptr;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, ordinal);
    call("cuCtxSetCurrent", context);
}

CudaApplication::~CudaApplication() {
    try_call("cuCtxSynchronize");
    scratch_.reset();
    scratch_on_device_.reset();
    try_call("cuCtxSetCurrent", nullptr);
    try_call("cuDevicePrimaryCtxRelease_v2", ordinal_);
}

CudaObject CudaApplication::make_stream() {
    constexpr unsigned non_blocking = 1;
    return make("cuStreamCreate", "cuStreamDestroy_v2", non_blocking);
}

CudaObject CudaApplication::upload(const Bitmap& pixels) {
    CudaObject memory = allocate(pixels.bytes().size());
    const CudaObject stream = make_stream();
    copy(memory.get(), pixels.bytes().data(), pixels.bytes().size(), stream.get());
    call("cuStreamSynchronize", stream.get());
    return memory;
}

Bitmap CudaApplication::download(const void* address, Bitmap shape, void* stream) {
    copy(shape.storage().data(), address, shape.storage().size(), stream);
    call("cuStreamSynchronize", stream);
    return shape;
}

void CudaApplication::copy(void* to, const void* from, std::size_t bytes, void* stream) {
    call("cuMemcpyAsync", to, from, bytes, stream);
}

/// The mock puts off all work until somebody waits for it, so it needs no more than one copy.
void CudaApplication::keep_busy(void* stream) {
    constexpr std::size_t bytes = 4 << 20;
    const bool is_mock = cuda_device(ordinal_).info().name.find("Mock") != std::string::npos;
    if (!scratch_) {
        scratch_ = make("cuMemHostAlloc", "cuMemFreeHost", bytes, 0U);
        scratch_on_device_ = allocate(bytes);
    }
    for (int count = 0; count < (is_mock ? 1 : 200); ++count) {
        copy(scratch_on_device_.get(), scratch_.get(), bytes, stream);
    }
}

CudaObject capture_graph(const CudaObject& stream, const std::function<void()>& queue_work) {
    constexpr int global_mode = 0;
    call("cuStreamBeginCapture_v2", stream.get(), global_mode);
    queue_work();
    void* captured = nullptr;
    call("cuStreamEndCapture", stream.get(), &captured);
    const CudaObject graph(captured, [](void* made) { try_call("cuGraphDestroy", made); });
    return make("cuGraphInstantiateWithFlags", "cuGraphExecDestroy", captured, std::uint64_t{0});
}

void CudaApplication::launch(const CudaObject& graph, void* stream) {
    call("cuGraphLaunch", graph.get(), stream);
}

void* CudaApplication::current_context() {
    void* context = nullptr;
    call("cuCtxGetCurrent", &context);
    return context;
}

}  // namespace polyglaze::test
