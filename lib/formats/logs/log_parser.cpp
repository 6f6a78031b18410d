#include "logs/log_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "fs/path.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::logs {
namespace {

// The error that ended the program tends to be among the last.
constexpr std::size_t kFirstErrors = 20;
constexpr std::size_t kLastErrors = 30;
constexpr std::size_t kMaxFrames = 60;

using Span = LogText::Span;
using InOrder = std::multimap<std::size_t, LoggedError>;

/// Names the program of each error that directly follows the loader's own lead-in.
void add_programs(const LogText& text, InOrder& errors) {
  for (const char* lead_in :
       {"error while loading shared libraries:", "symbol lookup error:", "relocation error:"}) {
    for (Span span : text.find_all(lead_in)) {
      const auto next = errors.lower_bound(span.end);
      const std::string file = text.name_after(span.end, ':');
      if (next != errors.end() && (file == next->second.object || file == next->second.library) &&
          text.follows_colon(span.begin)) {
        next->second.program = text.name_before(span.begin);
      }
    }
  }
}

/// A traceback's frames go to the error in its last line, which is the first line to name an exception.
void add_frames(const LogText& text, InOrder& errors) {
  std::map<std::size_t, std::string> marks;
  for (Span span : text.find_all("file \"")) {
    marks[span.begin] = text.name_after(span.end, '"');
  }
  for (Span span : text.find_all(": in <module>")) {
    const std::size_t at = span.begin;
    text.name_before(span.begin);  // pytest's line number.
    marks[at] = text.name_before(span.begin);
  }
  for (const Span span : text.find_all("traceback (most recent call last)")) {
    marks[span.begin] = "";
  }
  const std::vector<Span> exceptions = text.find_all("error:");
  std::vector<std::string> frames;
  for (auto mark = marks.begin(); mark != marks.end(); ++mark) {
    if (mark->second.empty()) {
      frames.clear();
    }
    if (mark->second.ends_with(".py")) {
      if (frames.size() == kMaxFrames) {
        frames.erase(frames.begin());
      }
      frames.push_back(mark->second);
    }
    const auto exception = std::ranges::lower_bound(exceptions, mark->first, {}, &Span::begin);
    const auto next = std::next(mark);
    if (exception != exceptions.end() && (next == marks.end() || next->first > exception->begin)) {
      if (const auto error = errors.lower_bound(exception->begin);
          error != errors.end() && text.same_line(exception->begin, error->first)) {
        error->second.frames = frames;
      }
      frames.clear();
    }
  }
}

/// Hosts put the plug-in's path before the loader's words, or as Ruby does, after them.
std::string opened_at(const LogText& text, std::size_t position, const LoggedError& error) {
  if (error.code != Code::library_not_found || !error.object.empty() || !error.program.empty() ||
      contains(error.library, "/")) {
    return {};
  }
  std::vector<std::string> paths = text.paths_before(position);
  if (text.skip(position, "cannot open shared object file: no such file or directory - /")) {
    paths = {text.name_after(--position)};
  }
  const auto found = std::ranges::find_if(paths, [&](const std::string& path) {
    return path != error.library && (is_library_name(fs::name_of(path)) || path.ends_with(".node"));
  });
  return found != paths.end() ? *found : "";
}

InOrder find_errors(const LogText& text, const Messages& more, bool& has_gap) {
  InOrder errors;
  const auto occurrences = [&](std::string_view phrase) {
    std::vector<Span> spans = text.find_all(phrase);
    has_gap = has_gap || spans.size() == LogText::kMaxOccurrences;
    return spans;
  };
  for (const Messages& messages : {loader_messages(), python_messages(), use_messages(), more}) {
    for (const Pattern& pattern : messages.patterns) {
      for (const Span span : occurrences(pattern.phrase)) {
        if (LoggedError error = pattern.read(text, span); error.code) {
          errors.emplace(span.begin, std::move(error));
        }
      }
    }
    for (const Phrase& phrase : messages.phrases) {
      for (const Span span : occurrences(phrase.phrase)) {
        LoggedError error{
            .code = phrase.code, .meaning = std::string(phrase.meaning), .is_symptom = phrase.is_symptom};
        if (phrase.file != nullptr) {
          error.*phrase.file = file_before(text, span.begin);
        }
        errors.emplace(span.begin, std::move(error));
      }
    }
  }
  return errors;
}

}  // namespace

std::string file_before(const LogText& log, std::size_t position) {
  const bool is_introduced = log.follows_colon(position);
  std::string name = log.name_before(position);
  return is_introduced && (contains(name, ".so") || contains(name, "/")) ? name : "";
}

LoggedError missing_library(std::string library, std::string object) {
  std::string meaning = fmt::format("The loader did not find {} in any folder that it searches", library);
  return {.code = contains(library, ".so") ? std::optional(Code::library_not_found) : std::nullopt,
          .object = std::move(object),
          .library = std::move(library),
          .meaning = std::move(meaning)};
}

ParsedLog parse_log(std::string_view log, const Messages& more) {
  const LogText text(log);
  ParsedLog parsed;
  InOrder in_order = find_errors(text, more, parsed.has_gap);
  if (in_order.empty()) {
    return parsed;
  }
  add_programs(text, in_order);
  add_frames(text, in_order);

  std::vector<LoggedError> distinct;
  std::vector<std::size_t> first_seen;
  std::vector<std::size_t> last_seen;
  StringMap<std::size_t> indexes;
  for (auto& [position, error] : in_order) {
    const std::string asker =
        error.object.empty() && !error.frames.empty() ? error.frames.back() : error.object;
    const auto [index, is_new] =
        indexes.try_emplace(join({error.symbol, error.meaning, error.library, asker}, "\n"), distinct.size());
    if (is_new) {
      distinct.push_back(std::move(error));
      first_seen.push_back(position);
      last_seen.push_back(position);
    } else {
      ++distinct[index->second].count;
      last_seen[index->second] = position;
    }
  }
  std::vector<std::size_t> latest = last_seen;
  std::ranges::sort(latest, std::greater());
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    if (i < kFirstErrors || latest.size() <= kLastErrors || last_seen[i] >= latest[kLastErrors - 1]) {
      distinct[i].opened = opened_at(text, first_seen[i], distinct[i]);
      parsed.errors.push_back(std::move(distinct[i]));
    } else {
      ++parsed.left_out;
    }
  }
  return parsed;
}

}  // namespace elfcheck::logs
