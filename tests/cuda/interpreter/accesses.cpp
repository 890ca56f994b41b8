// Loads, stores, atomic operations and fences.

#include <cstring>

#include "numbers.hpp"
#include "warp.hpp"

namespace polyglaze::test::ptx {
namespace {

Space space_of(const Syntax& syntax) {
    constexpr auto spaces =
        std::to_array<std::pair<std::string_view, Space>>({{"global", Space::global},
                                                           {"const", Space::global},
                                                           {"shared", Space::shared},
                                                           {"local", Space::local},
                                                           {"param", Space::param}});
    for (const auto& [name, space] : spaces) {
        if (syntax.has(name)) {
            return space;
        }
    }
    return Space::generic;
}

/// The place in memory that an instruction accesses.
struct Place {
    Place(const Syntax& syntax, std::size_t operand, std::size_t count)
        : space(space_of(syntax)),
          base(syntax[operand]),
          offset(syntax.operand(operand).offset),
          bytes(count * syntax.type().bits / 8) {}

    std::byte* in(Warp& warp, unsigned lane) const {
        return warp.locate(space, warp[base][lane] + offset, bytes, lane);
    }

    Space space;
    Register base;
    std::uint64_t offset;
    std::size_t bytes;
};

template <class Element>
Operation transfer_of(const Syntax& syntax) {
    const bool loads = syntax.name == "ld";
    const std::vector<Register>& data = syntax.operand(loads ? 0 : 1).elements;
    const Place place(syntax, loads ? 1 : 0, data.size());
    return [=, type = syntax.type()](Warp& warp, Lanes lanes) {
        for_each_lane(lanes, [&](unsigned lane) {
            std::byte* bytes = place.in(warp, lane);
            for (const Register held : data) {
                auto element = static_cast<Element>(warp[held][lane]);
                if (loads) {
                    std::memcpy(&element, bytes, sizeof element);
                    warp[held][lane] = type.read(element);
                } else {
                    std::memcpy(bytes, &element, sizeof element);
                }
                bytes += sizeof element;
            }
        });
    };
}

Operation decode_transfer(const Syntax& syntax) {
    switch (syntax.type().bits) {
        case 8: return transfer_of<std::uint8_t>(syntax);
        case 16: return transfer_of<std::uint16_t>(syntax);
        case 32: return transfer_of<std::uint32_t>(syntax);
        case 64: return transfer_of<std::uint64_t>(syntax);
        default: return {};
    }
}

Bits atomic_sum(Type type, Bits old, Bits b, Bits /*c*/) {
    if (!type.is_real()) {
        return old + b;
    }
    return type.bits == 64
               ? bits_from(real_from<double>(old) + real_from<double>(b))
               : flushed(bits_from(real_from<float>(flushed(old)) + real_from<float>(flushed(b))));
}

/// Gives the new contents from the old ones and the instruction's operands.
using Update = Bits (*)(Type, Bits old, Bits b, Bits c);

Update update_of(const Syntax& syntax) {
    constexpr auto updates = std::to_array<std::pair<std::string_view, Update>>({
        {"add", atomic_sum},
        {"min", [](Type type, Bits old, Bits b, Bits) { return is_less(type, old, b) ? old : b; }},
        {"max", [](Type type, Bits old, Bits b, Bits) { return is_less(type, old, b) ? b : old; }},
        {"and", [](Type, Bits old, Bits b, Bits) { return old & b; }},
        {"or", [](Type, Bits old, Bits b, Bits) { return old | b; }},
        {"xor", [](Type, Bits old, Bits b, Bits) { return old ^ b; }},
        {"exch", [](Type, Bits, Bits b, Bits) { return b; }},
        {"cas", [](Type, Bits old, Bits b, Bits c) { return old == b ? c : old; }},
    });
    for (const auto& [name, update] : updates) {
        if (syntax.has(name)) {
            return update;
        }
    }
    throw SyntaxError("the interpreter has no such atomic operation");
}

/// `red` is `atom` without a result.
Operation decode_atomic(const Syntax& syntax) {
    const std::size_t address = syntax.name == "atom" ? 1 : 0;
    const Place place(syntax, address, 1);
    const Register result = syntax[0];
    const Register b = syntax[address + 1];
    const Register c = syntax.has("cas") ? syntax[address + 2] : b;
    return [=, type = syntax.type(), update = update_of(syntax)](Warp& warp, Lanes lanes) {
        for_each_lane(lanes, [&](unsigned lane) {
            std::byte* const bytes = place.in(warp, lane);
            Bits old = 0;
            std::memcpy(&old, bytes, place.bytes);
            const Bits updated =
                update(type, type.read(old), type.read(warp[b][lane]), type.read(warp[c][lane]));
            std::memcpy(bytes, &updated, place.bytes);
            if (address > 0) {
                warp[result][lane] = old;
            }
        });
    };
}

}  // namespace

Operation decode_access(const Syntax& syntax) {
    const std::string_view name = syntax.name;
    if (name == "ld" || name == "st") {
        return decode_transfer(syntax);
    }
    if (name == "atom" || name == "red") {
        return decode_atomic(syntax);
    }
    if (name == "cvta") {
        const Bits window = window_of(space_of(syntax));
        return lanewise<1>(syntax, [shift = syntax.has("to") ? 0 - window : window](Bits address) {
            return address + shift;
        });
    }
    if (name == "membar" || name == "fence") {
        return [](Warp&, Lanes) {};  // Every access takes effect at once.
    }
    if (name == "trap") {
        return [](Warp&, Lanes) { throw Fault(Fault::Kind::illegal_instruction, "a trap"); };
    }
    return {};
}

}  // namespace polyglaze::test::ptx
