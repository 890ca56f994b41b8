#include "compute/native/native_kernel.hpp"

#include <algorithm>

#include "base/plain_fields.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compute/native/includes.hpp"
#include "compute/native/native_call.hpp"
#include "compute/transfers.hpp"

namespace polyglaze::compute {
namespace {

using Language = NativeSource::Language;

/// The API whose drivers take a language.
struct NativeApi {
    hal::CodeFormat format;
    std::string_view name;
};

NativeApi api_for(Language language) {
    switch (language) {
        case Language::glsl: return {hal::CodeFormat::glsl, "GL"};
        case Language::ptx: return {hal::CodeFormat::ptx, "CUDA"};
        default: return {hal::CodeFormat::opencl_c, "OpenCL"};
    }
}

void require_language(const NativeSource& source, const hal::Description& device) {
    require_buffers(device);
    if (const NativeApi api = api_for(source.language); !device.accepts(api.format)) {
        base::fail(ErrorCode::unsupported, "the kernel is written for {}", api.name);
    }
}

Includes includes_of(const NativeSource& source) {
    const bool has_preprocessor =
        source.language == Language::opencl_c || source.language == Language::glsl;
    return {has_preprocessor ? source.bytes : "", source.options};
}

std::unique_ptr<hal::Program> build_native(const NativeSource& source, const Includes& includes,
                                           runtime::Device& device) {
    if (source.language != Language::opencl_binary) {
        return device.driver().build({.format = device.info().code.format,
                                      .bytes = source.bytes,
                                      .entry_point = source.entry_point,
                                      .options = source.options + includes.options(),
                                      .is_native = true});
    }
    const hal::CodeFormat format = hal::format_of_binary(source.bytes);
    if (!device.info().accepts(format)) {
        base::fail(ErrorCode::unsupported, "the driver does not take SPIR");
    }
    return device.driver().build(
        {format, source.bytes, {}, source.entry_point, source.options, true});
}

/// The kernel's parameters, as the first driver to build it reported them. Every later driver must
/// report the same.
class Reflections {
public:
    const Kernel::Interface* kernel_interface() const { return known_; }

    void add(const std::vector<KernelParameter>& parameters, const GroupSize& group_size,
             bool has_positions) {
        const std::scoped_lock lock(mutex_);
        if (!interface_) {
            std::vector<compiler::Formal> formals;
            for (const KernelParameter& parameter : parameters) {
                formals.push_back({parameter});
                if (has_positions) {
                    formals.back().parameter.aliases = {std::to_string(formals.size() - 1)};
                }
            }
            known_ = &interface_.emplace(std::move(formals), group_size);
        }
        const auto is_alike = [](const KernelParameter& a, const KernelParameter& b) {
            return a.name == b.name && a.kind == b.kind;
        };
        if (!std::ranges::equal(parameters, interface_->parameters, is_alike) ||
            group_size != interface_->group_size) {
            base::fail(ErrorCode::unsupported,
                       "it has other parameters than on the device that it was first built for; "
                       "make a Kernel for each");
        }
    }

private:
    std::mutex mutex_;
    std::optional<Kernel::Interface> interface_;
    std::atomic<const Kernel::Interface*> known_ = nullptr;
};

/// Builds the kernel, or loads it from the cache. A program that is loaded from its binary may no
/// longer know its parameters, so they are cached in its metadata.
NativeBuild load_native(runtime::Cache& cache, const runtime::DevicePtr& device,
                        const NativeSource& source, const Includes& includes,
                        const std::string& identity, Reflections& reflections) {
    require_language(source, device->info());
    const auto build = [&] {
        std::unique_ptr<hal::Program> built = build_native(source, includes, *device);
        const hal::Reflection found = built->reflect();
        // If a header has changed since the kernel was made, the binary does not match its key.
        const bool is_for_disk = source.language != Language::opencl_binary &&
                                 includes.fingerprint &&
                                 includes.fingerprint == includes_of(source).fingerprint;
        return FreshProgram{std::move(built), source.entry_point, "",
                            base::pack(found.parameters, found.group_size, found.shared_bytes),
                            is_for_disk};
    };
    NativeBuild native{load_program(cache, device, identity, build).program};
    base::Unpacker metadata(native.program->metadata);
    const auto parameters = metadata.next<std::vector<KernelParameter>>();
    reflections.add(parameters, metadata.next<GroupSize>(), source.language != Language::glsl);
    native.shared_bytes = metadata.next<std::uint64_t>();
    return native;
}

/// Returns the kernel's identity in the cache. If it is not known what the source includes, the
/// identity is unique, so that the kernel is built anew.
std::string identity_of(const NativeSource& source, const Includes& includes) {
    static std::atomic<std::uint64_t> unique_number = 0;
    return base::pack(std::string_view("native"), source.language, source.bytes, source.entry_point,
                      source.options, includes.fingerprint.value_or(""),
                      includes.fingerprint ? 0 : ++unique_number);
}

class NativeKernel final : public Kernel {
public:
    NativeKernel(runtime::Cache& cache, NativeSource source, std::string name)
        : Kernel(std::move(name), NativeSource::is_for_opencl(source.language)
                                      ? Splitting::global_ids_only
                                      : Splitting::never),
          language_(source.language) {
        const Includes includes = includes_of(source);
        const std::string identity = identity_of(source, includes);
        auto load = [&cache, source = std::move(source), includes, identity,
                     reflections = reflections_](const runtime::DevicePtr& device) {
            return load_native(cache, device, source, includes, identity, *reflections);
        };
        builds_ = std::make_shared<KernelBuilds>(base::digest(identity), std::move(load));
    }

    const Interface* kernel_interface() const override { return reflections_->kernel_interface(); }

    bool is_written_for(const hal::Description& device) const override {
        return device.has_buffers && device.accepts(api_for(language_).format);
    }

    std::shared_ptr<KernelBuilds> default_builds() const override { return builds_; }

    std::shared_ptr<const Call> bind(std::span<const Argument* const> arguments,
                                     Operands& operands) const override {
        auto call = std::make_shared<NativeCall>(kernel_interface()->parameters, arguments,
                                                 operands, language_);
        call->builds = builds_;
        return call;
    }

    std::string binary(const runtime::DevicePtr& device) const override {
        if (!NativeSource::is_for_opencl(language_)) {
            return Kernel::binary(device);
        }
        const runtime::Device::Use use(*device, runtime::Device::Use::By::task);
        std::string bytes =
            std::get<NativeBuild>(*builds_->on(device)).program->built->get().binary();
        if (bytes.empty()) {
            base::fail(ErrorCode::unsupported, "the driver of {} gives no binaries",
                       device->info().id);
        }
        return bytes;
    }

private:
    Language language_;
    std::shared_ptr<Reflections> reflections_ = std::make_shared<Reflections>();
    std::shared_ptr<KernelBuilds> builds_;
};

}  // namespace

KernelPtr load_native_kernel(runtime::Cache& cache, NativeSource source, std::string name) {
    if (source.language != Language::opencl_binary) {
        source.bytes = compiler::plain_source(source.bytes, name);
    } else if (source.bytes.empty()) {
        base::fail(ErrorCode::invalid_argument, "{}: the binary is empty", name);
    }
    return std::make_shared<NativeKernel>(cache, std::move(source), std::move(name));
}

}  // namespace polyglaze::compute
