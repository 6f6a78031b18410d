#include "logs/log_text.hpp"

#include <algorithm>
#include <deque>

#include "elf/demangle.hpp"
#include "logs/cleaning.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::logs {
namespace {

constexpr std::size_t kMaxToken = 4096;

// No terminal or mail program wraps sooner.
constexpr std::size_t kLeastWidth = 40;

bool is_space(char c) { return c == ' ' || c == '\n'; }
bool is_symbol_character(char c) { return is_identifier_character(c) || c == '$'; }
bool is_name_character(char c) { return is_identifier_character(c) || contains("./-+@~$", {&c, 1}); }

bool is_whole_library_name(std::string_view name) {
  return name.ends_with(".so") || (contains(name, ".so.") && is_digit(name.back()));
}

}  // namespace

LogText::LogText(std::string_view bytes) {
  if (bytes.size() > kMaxSize) {
    throw Failure("the log is larger than the limit of 256 MiB; give the part around the error");
  }
  text_ = clean(bytes);
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (const char c = text_[i]; !is_space(c)) {
      squeezed_ += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
      places_.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

std::vector<LogText::Span> LogText::find_all(std::string_view phrase) const {
  const std::string needle = replace_all(phrase, " ", "");
  std::vector<Span> spans;
  std::deque<Span> last;
  for (std::size_t at = squeezed_.find(needle); at != std::string::npos;
       at = squeezed_.find(needle, at + needle.size())) {
    last.push_back({places_[at], places_[at + needle.size() - 1] + std::size_t{1}});
    if (last.size() > kMaxOccurrences / 2) {
      spans.resize(std::min(spans.size() + 1, kMaxOccurrences / 2), last.front());
      last.pop_front();
    }
  }
  spans.insert(spans.end(), last.begin(), last.end());
  return spans;
}

bool LogText::skip(std::size_t& position, std::string_view phrase, std::size_t slack) const {
  const std::string needle = replace_all(phrase, " ", "");
  const auto from = static_cast<std::size_t>(std::ranges::lower_bound(places_, position) - places_.begin());
  const std::size_t at = std::string_view(squeezed_).substr(from, needle.size() + slack).find(needle);
  if (at != std::string_view::npos) {
    position = places_[from + at + needle.size() - 1] + std::size_t{1};
  }
  return at != std::string_view::npos;
}

std::size_t LogText::next_visible(std::size_t position) const {
  const auto next = std::ranges::lower_bound(places_, position);
  return next == places_.end() ? text_.size() : *next;
}

std::string_view LogText::run_at(std::size_t position, bool (*belongs)(char)) const {
  const std::string_view rest = std::string_view(text_).substr(position, kMaxToken);
  return rest.substr(0, std::find_if_not(rest.begin(), rest.end(), belongs) - rest.begin());
}

bool LogText::ends_line(std::size_t position) const {
  const std::string_view gap =
      std::string_view(text_).substr(position, std::min(next_visible(position) - position, kMaxToken));
  return next_visible(position) == text_.size() || contains(gap, "\n");
}

std::size_t LogText::line_start(std::size_t position) const {
  const std::size_t from = position - std::min(position, kMaxToken);
  return from + (std::string_view(text_).substr(from, position - from).rfind('\n') + 1);
}

std::size_t LogText::width_at(std::size_t position) const {
  const std::string_view rest = std::string_view(text_).substr(position, kMaxToken);
  return position - line_start(position) + std::min(rest.find('\n'), rest.size());
}

/// The message has filled a line before the one that ends here, and this one is as wide.
bool LogText::is_wrapped_again(std::size_t end, std::size_t message) const {
  const std::size_t start = line_start(end);
  return message < start && end - start >= kLeastWidth && width_at(start - 1) == end - start;
}

std::string LogText::possible_rest(std::size_t position) const {
  return std::string(ends_line(position) ? run_at(next_visible(position), is_symbol_character) : "");
}

bool LogText::follows_colon(std::size_t position) const {
  const auto next = std::ranges::lower_bound(places_, position);
  return next != places_.begin() && text_[*std::prev(next)] == ':';
}

std::string LogText::symbol_after(std::size_t& position) const {
  const std::size_t message = position - 1;
  position = next_visible(position);
  std::string symbol(run_at(position, is_symbol_character));
  position += symbol.size();
  const bool is_mangled = symbol.starts_with("_Z");
  // Later lines belong to it if they lead up to its version, make a mangled name whole, or follow a full
  // line.
  std::string longer = symbol;
  bool is_whole = !is_mangled || !ends_line(position) || !elf::demangle(symbol).empty();
  for (std::size_t end = position; longer.size() < kMaxToken && !possible_rest(end).empty();) {
    const bool is_full = is_wrapped_again(end, message);
    const std::string piece = possible_rest(end);
    longer += piece;
    end = next_visible(end) + piece.size();
    std::size_t after = end;
    const bool reaches_version = skip(after, ", version");
    const bool demangles = is_mangled && !elf::demangle(longer).empty();
    if (reaches_version || (demangles && !is_whole) ||
        (is_full && ends_line(end) && (demangles || !is_mangled))) {
      symbol = longer;
      position = end;
      is_whole = true;
    }
    if (reaches_version || width_at(end) < kLeastWidth) {
      break;
    }
  }
  return symbol;
}

std::string LogText::name_after(std::size_t& position, char closer) const {
  position = next_visible(position);
  position += position < text_.size() && contains("`'\"", {&text_[position], 1}) ? 1 : 0;
  position = next_visible(position);
  std::string name(run_at(position, is_name_character));
  position += name.size();
  std::string longer = name;
  for (std::size_t end = position;
       !name.empty() && longer.size() < kMaxToken && ends_line(end) && width_at(end) >= kLeastWidth;) {
    const std::string_view piece = run_at(next_visible(end), is_name_character);
    if (piece.empty()) {
      break;
    }
    longer += piece;
    end = next_visible(end) + piece.size();
    const bool is_closed =
        closer != '\0' && next_visible(end) < text_.size() && text_[next_visible(end)] == closer;
    const bool completes = longer.starts_with("lib") && is_whole_library_name(longer) &&
                           (!is_whole_library_name(name) || (piece[0] == '.' && is_digit(piece.back())));
    if (is_closed || completes) {
      name = longer;
      position = end;
    }
  }
  return std::string(trim(name, ".").empty() ? "" : name.substr(0, name.find_last_not_of('.') + 1));
}

/// `position` is where `name` starts, at the start of a line.
bool LogText::began_on_line_before(const std::string& name, std::size_t position) const {
  const std::size_t start = line_start(position - 1);
  const std::string_view line = std::string_view(text_).substr(start, position - 1 - start);
  const std::string_view last = line.substr(line.rfind(' ') + 1);
  const std::string_view lead_in = line.substr(0, line.size() - last.size());
  const bool could_be_cut = line.size() >= std::max(kLeastWidth, width_at(position)) &&
                            (lead_in.empty() || lead_in.ends_with(": ")) &&
                            (contains(last, "/") || std::string_view("lib").starts_with(last.substr(0, 3))) &&
                            !(is_whole_library_name(last) && contains(name, ".so"));
  const bool stands_alone = name.starts_with('/') || name.starts_with("./") ||
                            (name.starts_with("lib") && !contains(name, "/") && is_whole_library_name(name));
  return could_be_cut && (!stands_alone || line.size() == width_at(position));
}

std::string LogText::name_before(std::size_t& position) const {
  const auto back_over = [&](auto belongs) {
    for (std::size_t count = 0; position > 0 && count < kMaxToken && belongs(text_[position - 1]); ++count) {
      --position;
    }
  };
  back_over([](char c) { return is_space(c) || c == ':' || c == '\''; });
  std::string name;
  while (name.size() < kMaxToken) {
    const std::size_t end = position;
    back_over(is_name_character);
    name.insert(0, text_, position, end - position);
    if (position < 2 || text_[position - 1] != '\n' || !is_name_character(text_[position - 2]) ||
        !began_on_line_before(name, position)) {
      break;
    }
    --position;
  }
  return name;
}

std::vector<std::string> LogText::paths_before(std::size_t position) const {
  std::size_t start = line_start(position);
  // R quotes the file, and gives the reason on the next line.
  if (std::string_view(text_).substr(0, start).ends_with("':\n")) {
    start = line_start(start - 1);
  }
  std::vector<std::string> paths;
  for (std::size_t at = start; at < position; ++at) {
    const std::string_view name = run_at(at, is_name_character);
    // Variables on a command line, such as LD_PRELOAD, are not what it opens.
    if ((name.starts_with('/') || name.ends_with(".so")) &&
        (at == start || contains(" '\"(`", {&text_[at - 1], 1}))) {
      // A full stop may end its sentence.
      paths.emplace_back(name.substr(0, name.find_last_not_of('.') + 1));
    }
    at += name.size();
  }
  std::ranges::reverse(paths);
  return paths;
}

std::string LogText::release_after(std::size_t& position) const {
  const bool is_tuple = skip(position, "(");
  std::string release;
  for (position = next_visible(position); position < text_.size() && release.size() < 32; ++position) {
    const char c = text_[position];
    if (is_digit(c) || c == '.' || (is_tuple && c == ',')) {
      release += c == ',' ? '.' : c;
    } else if (!is_space(c) ||
               (!is_tuple && (c == ' ' || std::ranges::count(release, '.') > 2 ||
                              (std::ranges::count(release, '.') == 2 && is_digit(release.back()))))) {
      break;
    }
  }
  return std::string(trim(release, "."));
}

}  // namespace elfcheck::logs
