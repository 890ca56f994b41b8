#include "drivers/native/code/linker.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/fail.hpp"

namespace polyglaze::native {
namespace {

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
    if (offset > bytes.size() || bytes.size() - offset < sizeof(Record)) {
        base::fail(ErrorCode::build_failed, "the compiler's object file is cut short");
    }
    Record record{};
    std::memcpy(&record, bytes.data() + offset, sizeof record);
    return record;
}

/// Replaces `count` bits of a word, from the bit `first` on, by the low bits of `value`.
std::uint32_t with_field(std::uint32_t word, int first, int count, std::uint64_t value) {
    const std::uint32_t mask = ((1U << count) - 1) << first;
    return (word & ~mask) | (static_cast<std::uint32_t>(value << first) & mask);
}

/// Returns the word at the offset `place`, changed to refer to the offset `target`. The two
/// architectures number these relocations differently, so one list serves both.
std::uint32_t relocated(std::uint32_t type, std::uint32_t word, std::uint64_t place,
                        std::uint64_t target) {
    const std::uint64_t pages = (target >> 12) - (place >> 12);
    const std::uint64_t in_page = target & 0xfff;
    switch (type) {
        case R_X86_64_PC32:
        case R_X86_64_PLT32: return static_cast<std::uint32_t>(target - place);
        case R_AARCH64_CALL26:
        case R_AARCH64_JUMP26: return with_field(word, 0, 26, (target - place) >> 2);
        case R_AARCH64_ADR_PREL_PG_HI21:
            return with_field(with_field(word, 29, 2, pages), 5, 19, pages >> 2);
        case R_AARCH64_ADD_ABS_LO12_NC:
        case R_AARCH64_LDST8_ABS_LO12_NC: return with_field(word, 10, 12, in_page);
        case R_AARCH64_LDST16_ABS_LO12_NC: return with_field(word, 10, 12, in_page >> 1);
        case R_AARCH64_LDST32_ABS_LO12_NC: return with_field(word, 10, 12, in_page >> 2);
        case R_AARCH64_LDST64_ABS_LO12_NC: return with_field(word, 10, 12, in_page >> 3);
        case R_AARCH64_LDST128_ABS_LO12_NC: return with_field(word, 10, 12, in_page >> 4);
        default: base::fail(ErrorCode::build_failed, "the code has a relocation of type {}", type);
    }
}

/// One object file, whose sections and global symbols have been added to the linked code.
class ObjectFile {
public:
    ObjectFile(std::string_view bytes, LinkedCode& code) : bytes_(bytes) {
        const auto header = record_at<Elf64_Ehdr>(bytes, 0);
        for (std::size_t i = 0; i < header.e_shnum; ++i) {
            add_section(record_at<Elf64_Shdr>(bytes, header.e_shoff + i * sizeof(Elf64_Shdr)),
                        code);
        }
        for (const Elf64_Sym& symbol : symbols_) {
            if (ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && symbol.st_shndx != SHN_UNDEF) {
                code.symbols.emplace(name_of(symbol), offset_of(symbol, code));
            }
        }
    }

    void relocate(LinkedCode& code) const {
        for (const Elf64_Shdr& section : sections_) {
            if (section.sh_type != SHT_RELA || !is_loaded(sections_.at(section.sh_info))) {
                continue;
            }
            for (const auto& relocation : records_in<Elf64_Rela>(section)) {
                const Elf64_Sym& symbol = symbols_.at(ELF64_R_SYM(relocation.r_info));
                const std::uint64_t place = offsets_.at(section.sh_info) + relocation.r_offset;
                const std::uint32_t word = relocated(
                    ELF64_R_TYPE(relocation.r_info), record_at<std::uint32_t>(code.bytes, place),
                    place, offset_of(symbol, code) + relocation.r_addend);
                std::memcpy(code.bytes.data() + place, &word, sizeof word);
            }
        }
    }

private:
    static bool is_loaded(const Elf64_Shdr& section) { return (section.sh_flags & SHF_ALLOC) != 0; }

    template <class Record>
    std::vector<Record> records_in(const Elf64_Shdr& section) const {
        std::vector<Record> records;
        for (std::uint64_t offset = 0; offset < section.sh_size; offset += sizeof(Record)) {
            records.push_back(record_at<Record>(bytes_, section.sh_offset + offset));
        }
        return records;
    }

    void add_section(const Elf64_Shdr& section, LinkedCode& code) {
        if (is_loaded(section)) {
            if ((section.sh_flags & SHF_WRITE) != 0) {
                base::fail(ErrorCode::build_failed, "the code has writable data");
            }
            const std::uint64_t alignment = std::max<std::uint64_t>(section.sh_addralign, 64);
            code.bytes.resize((code.bytes.size() + alignment - 1) / alignment * alignment);
        } else if (section.sh_type == SHT_SYMTAB) {
            symbols_ = records_in<Elf64_Sym>(section);
            names_section_ = section.sh_link;
        }
        sections_.push_back(section);
        offsets_.push_back(code.bytes.size());
        code.bytes += is_loaded(section) ? bytes_.substr(section.sh_offset, section.sh_size) : "";
    }

    std::string_view name_of(const Elf64_Sym& symbol) const {
        const auto rest = bytes_.substr(sections_.at(names_section_).sh_offset + symbol.st_name);
        return rest.substr(0, rest.find('\0'));
    }

    std::uint64_t offset_of(const Elf64_Sym& symbol, const LinkedCode& code) const {
        return symbol.st_shndx == SHN_UNDEF ? code.offset_of(name_of(symbol))
                                            : offsets_.at(symbol.st_shndx) + symbol.st_value;
    }

    std::string_view bytes_;
    std::vector<Elf64_Shdr> sections_;
    std::vector<std::uint64_t> offsets_;  // Of each section, in the linked code.
    std::vector<Elf64_Sym> symbols_;
    std::size_t names_section_ = 0;
};

}  // namespace

std::uint64_t LinkedCode::offset_of(std::string_view symbol) const {
    const auto found = symbols.find(symbol);
    if (found == symbols.end()) {
        base::fail(ErrorCode::build_failed, "the code needs '{}', which it lacks", symbol);
    }
    return found->second;
}

LinkedCode link(std::span<const std::string> objects) {
    LinkedCode code;
    std::vector<ObjectFile> files;
    for (const std::string& object : objects) {
        files.emplace_back(object, code);
    }
    for (const ObjectFile& file : files) {
        file.relocate(code);
    }
    return code;
}

}  // namespace polyglaze::native
