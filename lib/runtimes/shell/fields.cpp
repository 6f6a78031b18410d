#include "shell/fields.hpp"

#include <utility>

#include "shell/patterns.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxBraceWork = 20'000;

bool is_sign(const Part& part, char sign) {
  return part.kind == Part::Kind::text && !part.is_quoted && part.text == std::string{sign};
}

/// With each unquoted brace and comma as a part of its own.
Word split_at_braces(const Word& word) {
  Word pieces;
  for (const Part& part : word) {
    if (part.kind != Part::Kind::text || part.is_quoted) {
      pieces.push_back(part);
      continue;
    }
    for (std::string_view rest = part.text; !rest.empty(); rest.remove_prefix(pieces.back().text.size())) {
      pieces.push_back(
          {.text = std::string(rest.substr(0, std::max<std::size_t>(rest.find_first_of("{,}"), 1)))});
    }
  }
  return pieces;
}

std::vector<Word> counted(std::string_view range) {
  const std::size_t dots = range.find("..");
  const auto first = integer_in(range.substr(0, dots));
  const auto last = dots == std::string_view::npos ? std::nullopt : integer_in(range.substr(dots + 2));
  constexpr std::int64_t kLargest = 1000;
  if (dots == std::string_view::npos) {
    return {};
  }
  if (!first || !last || std::min(*first, *last) < 0 || std::max(*first, *last) > kLargest ||
      (range[0] == '0' && dots > 1)) {
    return {{{.text = unknown()}}};
  }
  std::vector<Word> words;
  for (std::int64_t step = 0; step <= std::abs(*last - *first); ++step) {
    words.push_back({{.text = std::to_string(*first + (*last < *first ? -step : step))}});
  }
  return words;
}

/// The words that the first braces make; none if it has no braces that expand.
std::vector<Word> expand_first_braces(const Word& word, std::size_t& work) {
  for (auto open = word.begin(); open != word.end() && work < kMaxBraceWork; ++open) {
    std::vector<Word> choices(1);
    auto close = open + 1;
    for (int depth = 0; is_sign(*open, '{') && close != word.end() && (depth > 0 || !is_sign(*close, '}'));
         ++close, ++work) {
      depth += is_sign(*close, '{') ? 1 : is_sign(*close, '}') ? -1 : 0;
      if (depth == 0 && is_sign(*close, ',')) {
        choices.emplace_back();
      } else {
        choices.back().push_back(*close);
      }
    }
    if (choices.size() == 1) {
      choices = counted(plain_text(choices[0]));
    }
    if (close == word.end() || choices.empty()) {
      continue;
    }
    for (Word& choice : choices) {
      work += word.size();
      if (work < kMaxBraceWork) {
        choice.insert(choice.begin(), word.begin(), open);
        choice.insert(choice.end(), close + 1, word.end());
      }
    }
    return choices;
  }
  return {};
}

}  // namespace

void Fields::add(std::string_view text, bool is_quoted) {
  current_.text += text;
  current_.pattern += is_quoted ? escaped(text) : std::string(text);
  is_started_ = is_started_ || is_quoted || !text.empty();
  follows_blank_ = follows_blank_ && !is_started_;
}

void Fields::add_result(std::string_view text, bool is_quoted) {
  if (is_quoted || !separators_) {
    add(text, is_quoted);
    return;
  }
  if (!is_known(*separators_) && !text.empty()) {
    add(unknown(), false);
    return;
  }
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(*separators_), text.size());
    add(text.substr(0, end), false);
    if (end < text.size()) {
      const bool is_blank = contains(" \t\n", text.substr(end, 1));
      const bool ends_field = is_started_;
      is_started_ = is_started_ || (!is_blank && !follows_blank_);
      end_field();
      follows_blank_ = is_blank && (ends_field || follows_blank_);
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void Fields::end_field() {
  if (std::exchange(is_started_, false)) {
    done_.push_back(std::exchange(current_, {}));
  }
}

std::vector<Field> Fields::take() {
  end_field();
  return std::move(done_);
}

std::optional<std::vector<Word>> expand_braces(const Word& word) {
  if (std::ranges::none_of(word, [](const Part& part) {
        return part.kind == Part::Kind::text && !part.is_quoted && contains(part.text, "{");
      })) {
    return std::vector<Word>(1, word);
  }
  std::vector<Word> done;
  std::size_t work = 0;
  for (std::vector<Word> pending{split_at_braces(word)}; !pending.empty() && work < kMaxBraceWork;) {
    Word next = std::move(pending.back());
    pending.pop_back();
    const std::vector<Word> choices = expand_first_braces(next, work);
    pending.insert(pending.end(), choices.rbegin(), choices.rend());
    if (choices.empty()) {
      done.push_back(std::move(next));
    }
  }
  return work < kMaxBraceWork ? std::optional(done) : std::nullopt;
}

}  // namespace elfcheck::shell
