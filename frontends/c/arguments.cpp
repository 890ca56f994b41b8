#include "arguments.hpp"

#include "handles.hpp"

namespace polyglaze::c {
namespace {

template <class Handle>
const auto& handle_in(const pgz_argument& argument) {
    return value_of(static_cast<const Handle*>(argument.data), argument.name);
}

std::vector<double> numbers_in(const pgz_argument& argument) {
    const std::span numbers =
        list_of(static_cast<const double*>(argument.data), argument.count, argument.name);
    return {numbers.begin(), numbers.end()};
}

Sampler sampler_in(const pgz_argument& argument) {
    const pgz_sampler bits = argument.sampler;
    if ((bits & ~(PGZ_SAMPLER_LINEAR | PGZ_SAMPLER_ZERO | PGZ_SAMPLER_UNNORMALIZED)) != 0) {
        refuse("{:#x} is not a valid sampler for '{}'", bits, argument.name);
    }
    return {static_cast<Filtering>(bits & PGZ_SAMPLER_LINEAR),
            static_cast<Wrapping>((bits & PGZ_SAMPLER_ZERO) / PGZ_SAMPLER_REPEAT),
            (bits & PGZ_SAMPLER_UNNORMALIZED) == 0};
}

Argument for_filter(const pgz_argument& argument) {
    const char* const name = argument.name;
    switch (argument.kind) {
        case PGZ_ARGUMENT_NUMBER: return {name, argument.number};
        case PGZ_ARGUMENT_NUMBERS: return {name, numbers_in(argument)};
        case PGZ_ARGUMENT_CHOICE:
            return {name, non_null(static_cast<const char*>(argument.data), name)};
        case PGZ_ARGUMENT_IMAGE: return {name, handle_in<pgz_image>(argument)};
        case PGZ_ARGUMENT_VARIABLE: return {name, handle_in<pgz_variable>(argument)};
        default: refuse("'{}' is not a kind of argument that a filter takes", name);
    }
}

KernelArgument for_kernel(const pgz_argument& argument) {
    const char* const name = argument.name;
    switch (argument.kind) {
        case PGZ_ARGUMENT_NUMBER: return {name, argument.number};
        case PGZ_ARGUMENT_NUMBERS: return {name, numbers_in(argument)};
        case PGZ_ARGUMENT_BYTES:
            return {name, Bytes(bytes_of(argument.data, argument.count, name))};
        case PGZ_ARGUMENT_BUFFER: return {name, handle_in<pgz_buffer>(argument)};
        case PGZ_ARGUMENT_TEXTURE:
            return {name, handle_in<pgz_texture>(argument), sampler_in(argument)};
        case PGZ_ARGUMENT_SAMPLER: return {name, sampler_in(argument)};
        case PGZ_ARGUMENT_LOCAL_MEMORY: return {name, LocalMemory{argument.count}};
        default: refuse("'{}' is not a kind of argument that a kernel takes", name);
    }
}

template <class Result>
std::vector<Result> each_of(const pgz_argument* arguments, std::size_t count,
                            Result (*convert)(const pgz_argument&)) {
    std::vector<Result> results;
    results.reserve(count);
    for (const pgz_argument& argument : list_of(arguments, count, "arguments")) {
        non_null(argument.name, "arguments[].name");
        results.push_back(convert(argument));
    }
    return results;
}

}  // namespace

std::vector<Argument> filter_arguments(const pgz_argument* arguments, std::size_t count) {
    return each_of(arguments, count, for_filter);
}

std::vector<KernelArgument> kernel_arguments(const pgz_argument* arguments, std::size_t count) {
    return each_of(arguments, count, for_kernel);
}

}  // namespace polyglaze::c

pgz_argument pgz_arg_number(const char* name, double number) {
    return {.name = name, .kind = PGZ_ARGUMENT_NUMBER, .number = number};
}

pgz_argument pgz_arg_numbers(const char* name, const double* numbers, size_t count) {
    return {.name = name, .kind = PGZ_ARGUMENT_NUMBERS, .data = numbers, .count = count};
}

pgz_argument pgz_arg_choice(const char* name, const char* choice) {
    return {.name = name, .kind = PGZ_ARGUMENT_CHOICE, .data = choice};
}

pgz_argument pgz_arg_image(const char* name, const pgz_image* image) {
    return {.name = name, .kind = PGZ_ARGUMENT_IMAGE, .data = image};
}

pgz_argument pgz_arg_variable(const char* name, const pgz_variable* variable) {
    return {.name = name, .kind = PGZ_ARGUMENT_VARIABLE, .data = variable};
}

pgz_argument pgz_arg_bytes(const char* name, const void* bytes, size_t size) {
    return {.name = name, .kind = PGZ_ARGUMENT_BYTES, .data = bytes, .count = size};
}

pgz_argument pgz_arg_buffer(const char* name, const pgz_buffer* buffer) {
    return {.name = name, .kind = PGZ_ARGUMENT_BUFFER, .data = buffer};
}

pgz_argument pgz_arg_texture(const char* name, const pgz_texture* texture, pgz_sampler sampler) {
    return {.name = name, .kind = PGZ_ARGUMENT_TEXTURE, .sampler = sampler, .data = texture};
}

pgz_argument pgz_arg_sampler(const char* name, pgz_sampler sampler) {
    return {.name = name, .kind = PGZ_ARGUMENT_SAMPLER, .sampler = sampler};
}

pgz_argument pgz_arg_local_memory(const char* name, uint64_t bytes) {
    return {.name = name, .kind = PGZ_ARGUMENT_LOCAL_MEMORY, .count = bytes};
}
