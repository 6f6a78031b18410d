#include "report/identity.hpp"

#include <algorithm>
#include <array>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "support/text.hpp"

namespace elfcheck::report {

std::string without_versions(std::string_view path) {
  // The length of the hash that auditwheel puts in a library's name.
  constexpr std::size_t kHash = 8;
  constexpr std::array<std::string_view, 11> kBefore{"-",  ".",  "_",  "/",      "/v",  "-v",
                                                     "cp", "cu", "py", "python", "cuda"};
  std::string plain;
  while (!path.empty()) {
    std::size_t length = is_digit(path[0]) ? std::min(path.find_first_not_of("0123456789."), path.size()) : 1;
    length = is_digit(path[0]) ? path.find_last_not_of('.', length - 1) + 1 : length;
    const bool is_hash =
        plain.ends_with('-') && path.find_first_not_of("0123456789abcdef") == kHash && path[kHash] == '.';
    const bool is_version =
        is_digit(path[0]) &&
        (contains(path.substr(0, length), ".") ||
         std::ranges::any_of(kBefore, [&](std::string_view before) { return plain.ends_with(before); }));
    plain += is_hash || is_version ? "#" : path.substr(0, length);
    path.remove_prefix(is_hash ? kHash : length);
  }
  return plain;
}

std::string kind_of(const Finding& finding) {
  // Which library lacks a symbol is often a guess. A library that is asked for by path is the finding's file.
  const std::string library(!finding.symbols.empty()         ? ""
                            : contains(finding.library, "/") ? without_versions(fs::name_of(finding.library))
                                                             : finding.library);
  const bool is_versions_fault = finding.code == "version-not-found" || finding.code == "no-kernel-image";
  return join({finding.code, name_of(finding.severity), library, is_versions_fault ? finding.version : ""},
              "\n");
}

}  // namespace elfcheck::report
