#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "drivers/cuda/api.hpp"
#include "process/mock_faults.hpp"

// A mock of libcuda.so.1, NVIDIA's driver. It runs kernels on an interpreter, and is as unhelpful
// as CUDA's rules allow:
//
// - Work runs only when something waits for it, or has polled it before. Only that work runs, with
//   what it depends on, so a missing dependency gives a wrong result.
// - Freeing memory waits for nothing, and no device address is used twice. Work that touches freed
//   memory, or goes beyond an allocation, loses its context and says why on standard error.
// - The host cannot read a device address, and new memory holds garbage.
//
// It has two devices. The environment can change that, and make it misbehave:
//
//   MOCK_CUDA_DEVICES=N         offers N devices
//   MOCK_CUDA_ARCHITECTURE=N    reports sm_N, in place of sm_90
//   MOCK_CUDA_VERSION=N         reports that version of the driver, in place of 12080
//   MOCK_CUDA_KEEP_MODULES=DIR  writes each module that is loaded to a file in that folder
//   MOCK_CUDA_FAULTS=1          reports at the exit how many objects of each kind are left; and
//                               revives a lost context when it is retained, so that a sweep goes on
//   MOCK_LIE_ON_LAST_DEVICE=1   changes what is read from the last device
//
// It also obeys process/mock_misbehavior.hpp, and its first device fails as `MockFaults` says.
// controls.hpp has what tests can ask it.

/// Starts the definition of one of the driver's functions.
#define MOCK_CUDA_FUNCTION extern "C" [[gnu::visibility("default")]] Status

namespace polyglaze::test::mock_cuda {

using cuda::Address;
using cuda::Status;
using Call = MockFaults::Call;

// The results that the driver under test does not tell apart.
inline constexpr Status invalid_device{101};
inline constexpr Status invalid_context{201};
inline constexpr Status invalid_ptx{218};
inline constexpr Status invalid_handle{400};
inline constexpr Status illegal_state{401};
inline constexpr Status peer_access_already_enabled{704};
inline constexpr Status not_permitted{800};
inline constexpr Status capture_unsupported{900};
inline constexpr Status capture_invalidated{901};
inline constexpr Status capture_merge{902};
inline constexpr Status capture_unjoined{904};
inline constexpr Status capture_isolation{905};
inline constexpr Status capture_implicit{906};
inline constexpr Status captured_event{907};

/// Ends a call with a status. If work raises it, the context is lost.
struct Failure {
    Status status;
};

inline void require(bool condition, Status otherwise = Status::invalid_value) {
    if (!condition) {
        throw Failure{otherwise};
    }
}

/// A device's primary context.
struct Context {
    int device = 0;
    int references = 0;

    /// What every call returns after a fault, until the last reference is released.
    Status sticky_error = Status::success;

    std::set<int> peers;  ///< The devices whose memory its kernels may access.
};

/// Raises `invalid_device` if there is no such device.
Context& context_of(int device);

int device_count();
int architecture();

/// The calling thread's context, which may be lost.
Context& current_context();

/// Starts a call that works in the current context. It fails if that is lost, or if `MockFaults`
/// says so. Returns whether the call must instead seem to succeed, and its work fail.
bool begin_call(Call kind = Call::any);

/// Runs the body of one of the driver's functions, while no other thread runs one.
Status guarded(const std::function<void()>& body);

/// The numbers that `mock_cuda_count` gives.
std::int64_t& counter(std::string_view name);

/// The live objects of one kind. A handle is never used twice.
template <class Object>
class Handles {
public:
    explicit Handles(std::string_view name) : count_(counter(name)) {}

    template <class Handle>
    void add(Handle* handle, std::shared_ptr<Object> object) {
        *handle = reinterpret_cast<Handle>(next_ += 16);  // NOLINT(*-int-to-ptr)
        objects_[*handle] = std::move(object);
        ++count_;
    }

    const std::shared_ptr<Object>& at(const void* handle) const {
        require(objects_.contains(handle), invalid_handle);
        return objects_.at(handle);
    }

    void remove(const void* handle) {
        require(objects_.erase(handle) == 1, invalid_handle);
        --count_;
    }

private:
    std::map<const void*, std::shared_ptr<Object>> objects_;
    std::uintptr_t next_ = 0x1000;
    std::int64_t& count_;
};

}  // namespace polyglaze::test::mock_cuda
