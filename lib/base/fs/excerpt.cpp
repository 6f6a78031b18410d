#include "fs/excerpt.hpp"

#include <algorithm>

namespace elfcheck::fs {
namespace {

IoResult<std::string> read_within_limit(const View& view, std::string_view path, const Excerpt& wanted,
                                        std::size_t limit) {
  const auto file = view.open(path);
  if (!file) {
    return file.error();
  }
  if ((*file)->size() > limit) {
    return std::errc::file_too_large;
  }
  return excerpt_of(**file, wanted);
}

std::string without_comments(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split(text, "\n")) {
    const std::string_view code = line.substr(0, line.find('#'));
    // A carriage return stays, as ld.so takes it for a part of the name.
    if (const std::string_view words = trim(code, " \t"); !words.empty()) {
      kept.append(words).push_back('\n');
    }
  }
  return kept;
}

}  // namespace

IoResult<std::string> excerpt_of(const File& file, const Excerpt& wanted) {
  const auto* recorded = dynamic_cast<const SnapshotFile*>(&file);
  return recorded != nullptr ? recorded->excerpt(wanted) : wanted.take(file);
}

IoResult<std::string> read_excerpt(const View& view, std::string_view path, std::string kind,
                                   const std::function<std::string(std::string_view text)>& reduce,
                                   std::size_t limit) {
  const auto take = [&](const File& file) -> IoResult<std::string> {
    const IoResult<std::string> text = read_range(file, 0, limit);
    if (!text) {
      return text.error();
    }
    return reduce(*text);
  };
  return read_within_limit(view, path, {std::move(kind), take}, limit);
}

IoResult<std::string> read_public(const View& view, std::string_view path, std::size_t limit) {
  return read_within_limit(view, path,
                           {"whole", [&](const File& file) { return read_range(file, 0, limit); }}, limit);
}

IoResult<std::string> read_without_comments(const View& view, std::string_view path, std::size_t limit) {
  return read_excerpt(view, path, "without-comments", without_comments, limit);
}

std::string lines_starting_with(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  std::string kept;
  for (const std::string_view line : trimmed_lines(text)) {
    if (std::ranges::any_of(prefixes, [&](std::string_view prefix) { return line.starts_with(prefix); })) {
      kept.append(line).push_back('\n');
    }
  }
  return kept;
}

}  // namespace elfcheck::fs
