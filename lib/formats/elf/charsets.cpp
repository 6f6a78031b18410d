#include "elf/charsets.hpp"

#include "elf/read_only_data.hpp"
#include "elf/reader.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

std::optional<std::string> summarise_charsets(const File& file) {
  constexpr std::uint64_t kMaxSize = std::uint64_t{16} << 20;
  if (file.size() > kMaxSize) {
    return std::nullopt;
  }
  const auto object = read_in_place(file, [&]() -> IoResult<std::shared_ptr<const File>> {
    return std::shared_ptr<const File>(std::shared_ptr<const File>(), &file);
  });
  if (!object->is_readable() || !contains(object->symbols().table.strings, "iconv_open")) {
    return std::nullopt;
  }
  const std::string data = read_only_data(file).value_or("");
  // glibc has only ASCII, UTF-8, UCS-2 and UCS-4 built in.
  for (const std::string_view family :
       {"ISO-8859", "ISO8859", "LATIN1", "UTF-16", "UTF16", "UTF-32", "CP125", "WINDOWS-125", "SHIFT_JIS",
        "SJIS", "EUC-", "GB18030", "GB2312", "GBK", "BIG5", "KOI8"}) {
    if (contains(data, family) || contains(data, to_lower(family))) {
      return std::string(family);
    }
  }
  return std::nullopt;
}

}  // namespace

const fs::Summariser& charset_summariser() {
  static const fs::Summariser summariser{"charset", summarise_charsets};
  return summariser;
}

}  // namespace elfcheck::elf
