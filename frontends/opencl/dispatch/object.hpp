#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"
#include "dispatch/status.hpp"

// The base classes of the objects behind the application's handles. All such objects are safe from
// any thread.

namespace polyglaze::icd {

const cl_icd_dispatch& dispatch_table();

/// What a handle points to. The ICD loader finds our functions through the first field.
struct Header {
    const cl_icd_dispatch* dispatch = &dispatch_table();
    std::atomic<cl_int> tag;
};

/// Converts between an object and its handle. `invalid` is the error for a handle that is not of
/// this type, and also serves as the type's tag.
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

/// An object that the application retains and releases. All of the application's references
/// together hold one `shared_ptr`. Other objects and waiting commands hold their own, which the
/// reference count does not show.
template <class Derived, class RawHandle, cl_int invalid>
class RefCounted : public Object<Derived, RawHandle, invalid>,
                   public std::enable_shared_from_this<Derived> {
public:
    static void retain(RawHandle handle) { Derived::of(handle).retain_handle(); }

    static void release(RawHandle handle) {
        RefCounted& object = Derived::of(handle);
        std::shared_ptr<Derived> last;  // Declared first, so that it outlives the lock.
        const std::scoped_lock lock(object.count_mutex_);
        require(object.references_ > 0, invalid);
        if (--object.references_ == 0) {
            last = std::move(object.self_);
        }
    }

    /// Adds a reference for the application, and returns the handle.
    RawHandle retain_handle() {
        const std::scoped_lock lock(count_mutex_);
        if (references_++ == 0) {
            self_ = this->shared_from_this();
        }
        return this->handle();
    }

    cl_uint references() const { return std::max(references_.load(), 1U); }

private:
    std::mutex count_mutex_;
    std::atomic<cl_uint> references_ = 0;
    std::shared_ptr<Derived> self_;
};

/// The live objects of one type, by handle. A kernel's argument may be any bytes, so it is looked
/// up here instead of being dereferenced as other handles are.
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
