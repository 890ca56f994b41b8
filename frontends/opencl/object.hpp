#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"
#include "status.hpp"

// What the objects behind the application's handles have in common. All are safe from any thread.

namespace polyglaze::icd {

const cl_icd_dispatch& dispatch_table();

/// What a handle points to. The loader reads the first field.
struct Header {
    const cl_icd_dispatch* dispatch = &dispatch_table();
    std::atomic<cl_int> tag;
};

/// `invalid` is the error for a handle that is not of this type, and serves as its tag.
template <class Derived, class RawHandle, cl_int invalid>
class Object : Header {
public:
    using Handle = RawHandle;

    static Derived& of(Handle handle, cl_int status = invalid) {
        auto* const header = reinterpret_cast<Header*>(handle);
        require(
            header != nullptr && header->dispatch == &dispatch_table() && header->tag == invalid,
            status);
        return static_cast<Derived&>(static_cast<Object&>(*header));
    }

    Handle handle() const {
        return reinterpret_cast<Handle>(const_cast<Header*>(static_cast<const Header*>(this)));
    }

    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;

protected:
    Object() { tag = invalid; }
    ~Object() { tag = CL_SUCCESS; }
};

/// All of the application's references together are one owner. Other objects and waiting commands
/// are others, which its count does not show.
template <class Derived, class RawHandle, cl_int invalid>
class Counted : public Object<Derived, RawHandle, invalid>,
                public std::enable_shared_from_this<Derived> {
public:
    static void retain(RawHandle handle) { Derived::of(handle).give_out(); }

    static void release(RawHandle handle) {
        Counted& object = Derived::of(handle);
        std::shared_ptr<Derived> last;  // Declared first, so that it outlives the lock.
        const std::scoped_lock lock(object.counting_);
        require(object.references_ > 0, invalid);
        if (--object.references_ == 0) {
            last = std::move(object.self_);
        }
    }

    /// Adds a reference of the application's.
    RawHandle give_out() {
        const std::scoped_lock lock(counting_);
        if (references_++ == 0) {
            self_ = this->shared_from_this();
        }
        return this->handle();
    }

    cl_uint references() const { return std::max(references_.load(), 1U); }

private:
    std::mutex counting_;
    std::atomic<cl_uint> references_ = 0;
    std::shared_ptr<Derived> self_;
};

/// The living objects of one type. A kernel's argument may be any bytes, so it cannot be followed
/// like other handles.
template <class Derived>
class Registry {
public:
    static Registry& instance() {
        static base::Immortal<Registry> registry;
        return *registry;
    }

    void add(const std::shared_ptr<Derived>& object) {
        const std::scoped_lock lock(mutex_);
        objects_.emplace(object->handle(), object);
    }

    void remove(const void* handle) {
        const std::scoped_lock lock(mutex_);
        objects_.erase(handle);
    }

    std::shared_ptr<Derived> find(const void* handle) {
        const std::scoped_lock lock(mutex_);
        const auto found = objects_.find(handle);
        return found == objects_.end() ? nullptr : found->second.lock();
    }

private:
    std::mutex mutex_;
    std::unordered_map<const void*, std::weak_ptr<Derived>> objects_;
};

}  // namespace polyglaze::icd
