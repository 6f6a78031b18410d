#include "installed/origin.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "fs/excerpt.hpp"
#include "support/failure.hpp"

namespace elfcheck::installed {
namespace {

constexpr std::size_t kMaxSize = std::size_t{1} << 20;
constexpr std::string_view kLocalMark = "local ";
constexpr std::string_view kEditableMark = "editable ";

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape = text.size() >= 3 && text[0] == '%' &&
                           std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

/// One of the marks and a path; empty for any other origin.
std::string local_path_in(std::string_view text) {
  const auto direct_url = nlohmann::json::parse(text, nullptr, false);
  // Of a repository, the working tree need not be the commit that was installed.
  if (!direct_url.contains("url") || !direct_url["url"].is_string() || direct_url.contains("vcs_info") ||
      direct_url.contains("subdirectory")) {
    return {};
  }
  constexpr std::string_view kScheme = "file://";
  const std::string url = direct_url["url"];
  if (!url.starts_with("file:///")) {
    return {};
  }
  const bool is_editable = direct_url.contains("dir_info") && direct_url["dir_info"].contains("editable") &&
                           direct_url["dir_info"]["editable"] == true;
  return std::string(is_editable ? kEditableMark : kLocalMark) +
         percent_decoded(url.substr(0, url.find_first_of("?#")).substr(kScheme.size()));
}

Origin read_direct_url(const fs::View& view, const std::string& path) {
  const auto text = fs::read_excerpt(view, path, "direct-url", local_path_in, kMaxSize);
  if (!text) {
    return {text.error() == std::errc::no_such_file_or_directory ? Origin::Kind::index
                                                                 : Origin::Kind::elsewhere};
  }
  if (text->starts_with(kLocalMark)) {
    return {Origin::Kind::local, text->substr(kLocalMark.size())};
  }
  if (text->starts_with(kEditableMark)) {
    return {Origin::Kind::editable, text->substr(kEditableMark.size())};
  }
  return {Origin::Kind::elsewhere};
}

}  // namespace

Origin read_origin(const fs::View& view, const std::string& dist_info, std::string_view record) {
  if (const auto origin = if_known([&] { return read_direct_url(view, dist_info + "/direct_url.json"); },
                                   std::optional<Origin>())) {
    return *origin;
  }
  // Snapshots before format 3 lack the file, but RECORD tells whether there was one.
  return {contains(record, "-info/direct_url.json,") ? Origin::Kind::elsewhere : Origin::Kind::index};
}

}  // namespace elfcheck::installed
