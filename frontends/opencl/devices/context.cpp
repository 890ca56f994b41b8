#include "devices/context.hpp"

#include <set>

#include "devices/platform.hpp"
#include "dispatch/entry.hpp"
#include "os/environment.hpp"
#include "polyglaze/cl_polyglaze.h"

namespace polyglaze::icd {
namespace {

struct PolicyName {
    Policy policy;
    cl_context_properties number;
    std::string_view word;
};

constexpr std::array<PolicyName, 3> policy_names{
    {{Policy::balanced, CL_POLICY_BALANCED_POLYGLAZE, "balanced"},
     {Policy::greedy, CL_POLICY_GREEDY_POLYGLAZE, "greedy"},
     {Policy::in_turn, CL_POLICY_IN_TURN_POLYGLAZE, "in-turn"}}};

template <class Key>
Policy policy_with(Key key, Key PolicyName::*field) {
    const auto* found = std::ranges::find(policy_names, key, field);
    require(found != policy_names.end(), CL_INVALID_PROPERTY);
    return found->policy;
}

std::vector<const Device*> distinct_devices(std::span<const cl_device_id> handles) {
    std::vector<const Device*> devices;
    for (cl_device_id handle : handles) {
        if (const Device* device = &Device::of(handle); std::ranges::count(devices, device) == 0) {
            devices.push_back(device);
        }
    }
    return devices;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count,
                          const cl_device_id* handles, Context::Notify notify, void* user_data) {
    require(count > 0 && handles != nullptr, CL_INVALID_VALUE);
    require_callback_for(user_data, notify);
    std::vector<const Device*> devices = distinct_devices({handles, count});
    return std::make_shared<Context>(properties, std::move(devices), notify, user_data)
        ->retain_handle();
}

cl_context create_context_of_type(const cl_context_properties* properties, cl_device_type type,
                                  Context::Notify notify, void* user_data) {
    require_callback_for(user_data, notify);
    std::vector<const Device*> devices = platform().devices_of_type(type);
    return std::make_shared<Context>(properties, std::move(devices), notify, user_data)
        ->retain_handle();
}

InfoValue context_info(cl_context handle, cl_context_info what) {
    const Context& context = Context::of(handle);
    switch (what) {
        case CL_CONTEXT_REFERENCE_COUNT: return InfoValue::of<cl_uint>(context.references());
        case CL_CONTEXT_NUM_DEVICES: return InfoValue::of<cl_uint>(context.devices().size());
        case CL_CONTEXT_DEVICES: return handles_of(context.devices());
        case CL_CONTEXT_PROPERTIES:
            return InfoValue::array<cl_context_properties>(context.properties());
        default: fail_with(CL_INVALID_VALUE);
    }
}

}  // namespace

Context::Context(const cl_context_properties* properties, std::vector<const Device*> devices,
                 Notify notify, void* user_data)
    : devices_(std::move(devices)), notify_(notify), user_data_(user_data) {
    if (const auto word = os::environment("POLYGLAZE_OPENCL_POLICY")) {
        policy_ = policy_with(std::string_view(*word), &PolicyName::word);
    }
    if (properties != nullptr) {
        read_properties(properties);
    }
    if (devices_.size() > 1 && std::ranges::none_of(devices_, &Device::is_virtual)) {
        RealDevices members;
        for (const Device* device : devices_) {
            members.push_back(device->members().front());
        }
        std::ranges::stable_sort(members, {}, [](const runtime::DevicePtr& member) {
            return runtime::speed_rank(member->info());
        });
        queue_devices_.push_back(&combined_device_.emplace(members, members));
    }
    std::set<runtime::Device*> real_devices;
    for (const Device* device : devices_) {
        for (const runtime::DevicePtr& member : device->members()) {
            if (real_devices.insert(member.get()).second) {
                device_uses_.emplace_back(*member);
            }
        }
    }
}

void Context::read_properties(const cl_context_properties* properties) {
    std::set<cl_context_properties> seen;
    for (; properties[0] != 0; properties += 2) {
        const cl_context_properties name = properties[0];
        const cl_context_properties value = properties[1];
        require(seen.insert(name).second, CL_INVALID_PROPERTY);
        if (name == CL_CONTEXT_PLATFORM) {
            require(value == reinterpret_cast<cl_context_properties>(platform().handle()),
                    CL_INVALID_PLATFORM);
        } else if (name == CL_CONTEXT_POLICY_POLYGLAZE) {
            policy_ = policy_with(value, &PolicyName::number);
        } else {
            const bool is_boolean = value == CL_TRUE || value == CL_FALSE;
            require(name == CL_CONTEXT_INTEROP_USER_SYNC && is_boolean, CL_INVALID_PROPERTY);
        }
        properties_.insert(properties_.end(), {name, value});
    }
    properties_.push_back(0);
}

const Device& Context::device(cl_device_id handle) const {
    const auto found = std::ranges::find(devices_, handle, &Device::handle);
    require(found != devices_.end(), CL_INVALID_DEVICE);
    return **found;
}

std::vector<const Device*> Context::devices(cl_uint count, const cl_device_id* handles) const {
    require_list(count, handles);
    std::vector<const Device*> named = distinct_devices({handles, count});
    for (const Device* one : named) {
        device(one->handle());
    }
    return named;
}

const Device& Context::scheduled_device() const {
    const auto found = std::ranges::find_if(queue_devices_, &Device::is_virtual);
    return found != queue_devices_.end() ? **found : *queue_devices_.front();
}

void Context::report(const std::exception_ptr& error) const {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& cause) {
        if (notify_ != nullptr) {
            notify_(cause.what(), nullptr, 0, user_data_);
        }
    }
}

void add_context_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateContext, create_context);
    POLYGLAZE_DISPATCH(clCreateContextFromType, create_context_of_type);
    POLYGLAZE_DISPATCH(clRetainContext, Context::retain);
    POLYGLAZE_DISPATCH(clReleaseContext, Context::release);
    POLYGLAZE_DISPATCH(clGetContextInfo, context_info);
}

}  // namespace polyglaze::icd
