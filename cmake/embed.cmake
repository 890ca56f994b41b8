# Writes OUTPUT, which defines what src/base/embedded.hpp declares.
# EMBED lists the files to put into the library. Those and HASH make up the build's id.

set(entries "")
list(SORT EMBED)
foreach(file IN LISTS EMBED)
    file(RELATIVE_PATH path ${ROOT} ${file})
    file(READ ${file} text)
    string(APPEND entries "    {\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()

set(hashes "")
foreach(file IN LISTS EMBED HASH)
    file(SHA1 ${file} hash)
    string(APPEND hashes ${hash})
endforeach()
string(SHA1 id ${hashes})

file(WRITE ${OUTPUT} "#include \"base/embedded.hpp\"

namespace polyglaze::base {

constexpr EmbeddedFile files[] = {
${entries}};

std::span<const EmbeddedFile> embedded_files() { return files; }
std::string_view release() { return \"${RELEASE}\"; }
std::string_view build_id() { return \"${RELEASE}+${id}\"; }

}  // namespace polyglaze::base
")
