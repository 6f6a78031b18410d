#include "installed/requirement.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "installed/distribution.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::installed {
namespace {

using Number = unsigned long;
constexpr Number kLast = std::numeric_limits<Number>::max();

struct Version {
  Number epoch = 0;
  Release release;
  /// The stage, from 1 for alpha, and its number.
  std::optional<std::pair<Number, Number>> pre;
  std::optional<Number> post;
  std::optional<Number> dev;
  std::string local;

  bool is_early() const { return pre || dev; }
  auto base() const { return std::pair(epoch, release); }
  auto key() const {
    return std::tuple(epoch, release, pre.value_or(std::pair(dev && !post ? 0 : kLast, Number{0})), post,
                      dev.value_or(kLast));
  }
};

Number take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return Release(digits)[0];
}

/// One of the words with its number, each of which may follow a separator.
std::optional<Number> take_part(std::string_view& text, std::initializer_list<std::string_view> words) {
  const auto past_separator = [](std::string_view rest) {
    return rest.substr(rest.find_first_of("._-") == 0 ? 1 : 0);
  };
  for (const std::string_view word : words) {
    if (past_separator(text).starts_with(word)) {
      text = past_separator(text).substr(word.size());
      const std::string_view rest = past_separator(text);
      text = !rest.empty() && is_digit(rest[0]) ? rest : text;
      return take_number(text);
    }
  }
  return std::nullopt;
}

std::optional<Version> parse_version(std::string_view written) {
  const std::string lower = to_lower(trim(written));
  std::string_view text = std::string_view(lower).substr(0, lower.find('+'));
  Version version{.local = replace_all(replace_all(lower.substr(text.size()), "-", "."), "_", ".")};
  text.remove_prefix(text.starts_with('v') ? 1 : 0);
  if (contains(text, "!")) {
    version.epoch = take_number(text);
    text.remove_prefix(text.starts_with('!') ? 1 : 0);
  }
  version.release = Release(text);
  text.remove_prefix(version.release.text().size());
  if (const auto alpha = take_part(text, {"alpha", "a"})) {
    version.pre = {1, *alpha};
  } else if (const auto beta = take_part(text, {"beta", "b"})) {
    version.pre = {2, *beta};
  } else if (const auto candidate = take_part(text, {"preview", "pre", "rc", "c"})) {
    version.pre = {3, *candidate};
  }
  version.post = text.size() > 1 && text[0] == '-' && is_digit(text[1])
                     ? take_part(text, {""})
                     : take_part(text, {"post", "rev", "r"});
  version.dev = take_part(text, {"dev"});
  return version.release && text.empty() ? std::optional(version) : std::nullopt;
}

bool starts_alike(const Version& version, const Version& prefix, std::size_t count) {
  return version.epoch == prefix.epoch && version.release.first(count) == prefix.release.first(count);
}

std::optional<bool> meets(const Version& version, std::string_view clause) {
  const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const bool is_prefix = clause.ends_with(".*");
  const std::optional<Version> bound =
      parse_version(clause.substr(sign.size(), clause.size() - sign.size() - (is_prefix ? 2 : 0)));
  if (!bound || (is_prefix && sign != "==" && sign != "!=")) {
    return std::nullopt;
  }
  const auto order = version.key() <=> bound->key();
  const bool has_same_base = version.base() == bound->base();
  if (sign == "==" || sign == "!=") {
    return (sign == "==") ==
           (is_prefix ? starts_alike(version, *bound, bound->release.size())
                      : std::is_eq(order) && (bound->local.empty() || bound->local == version.local));
  }
  if (sign == "~=" && bound->release.size() > 1) {
    return std::is_gteq(order) && starts_alike(version, *bound, bound->release.size() - 1);
  }
  if (sign == "<") {
    const bool is_its_preview = has_same_base && version.is_early() && !bound->is_early();
    return std::is_lt(order) && !is_its_preview;
  }
  if (sign == ">") {
    const bool is_its_rebuild = has_same_base && ((version.post && !bound->post) || !version.local.empty());
    return std::is_gt(order) && !is_its_rebuild;
  }
  return sign == "<=" || sign == ">="
             ? std::optional(sign == "<=" ? std::is_lteq(order) : std::is_gteq(order))
             : std::nullopt;
}

}  // namespace

Requirement parse_requirement(std::string_view line) {
  std::string rest(line.substr(0, line.find_first_of(";@")));
  std::erase_if(rest, [](char c) { return c == ' ' || c == '\t' || c == '(' || c == ')'; });
  Requirement requirement{required_name(rest)};
  rest.erase(0, requirement.name.size());
  if (const std::size_t end = rest.find(']'); rest.starts_with('[') && end != std::string::npos) {
    std::ranges::transform(split(std::string_view(rest).substr(1, end - 1), ","),
                           std::back_inserter(requirement.extras), canonical_name);
    rest.erase(0, end + 1);
  }
  requirement.range = rest;
  requirement.names_url = line.find('@') < line.find(';');
  return requirement;
}

Requirement parse_conda_dependency(std::string_view line) {
  const std::string_view name = line.substr(0, line.find_first_of(" <>=!~"));
  return {std::string(name), std::string(trim(line.substr(name.size())))};
}

bool is_preferred(std::string_view version, std::string_view other) {
  const auto rank = [](std::string_view text) {
    const Version parsed = parse_version(text).value_or(Version());
    return std::tuple(!parsed.is_early(), parsed.key(), parsed.local);
  };
  return rank(version) > rank(other);
}

std::string pinned_version(std::string_view range) {
  return range.starts_with("==") && range.find_first_of("*,") == std::string_view::npos
             ? std::string(trim(range, "="))
             : "";
}

std::optional<bool> is_in_range(std::string_view version, std::string_view range) {
  const std::optional<Version> parsed = parse_version(version);
  std::optional<bool> all = true;
  for (const std::string_view clause : split(range, ",")) {
    const std::optional<bool> one = clause.starts_with("===")
                                        ? to_lower(clause.substr(3)) == to_lower(version)
                                    : parsed ? meets(*parsed, clause)
                                             : std::nullopt;
    all = all == false || one == true ? all : one;
  }
  return all;
}

}  // namespace elfcheck::installed
