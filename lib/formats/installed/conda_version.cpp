// conda's order of versions, and its ranges.
#include <algorithm>

#include "installed/requirement.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::installed {
namespace {

/// A run of digits or of other characters. A missing one counts as zero.
struct Atom {
  enum class Rank { dev, word, number, post };
  Rank rank = Rank::number;
  unsigned long number = 0;
  std::string word;

  auto operator<=>(const Atom&) const = default;
};

using Component = std::vector<Atom>;
using Components = std::vector<Component>;

Components parse_components(std::string_view text) {
  Components components;
  // OpenSSL's 1.1.1_ keeps its underscore, to sort before 1.1.1a.
  const bool ends_in_underscore = text.ends_with('_');
  for (std::string_view piece : split(text.substr(0, text.size() - (ends_in_underscore ? 1 : 0)), "._-")) {
    Component& atoms = components.emplace_back(piece.empty() || is_digit(piece[0]) ? 0 : 1);
    while (!piece.empty()) {
      const bool is_number = is_digit(piece[0]);
      const std::string_view run = piece.substr(
          0, is_number ? piece.find_first_not_of("0123456789") : piece.find_first_of("0123456789"));
      piece.remove_prefix(run.size());
      atoms.push_back(is_number       ? Atom{.number = Release(run)[0]}
                      : run == "dev"  ? Atom{Atom::Rank::dev}
                      : run == "post" ? Atom{Atom::Rank::post}
                                      : Atom{Atom::Rank::word, 0, std::string(run)});
    }
  }
  if (ends_in_underscore && !components.empty()) {
    components.back().push_back({Atom::Rank::word, 0, "_"});
  }
  return components;
}

Atom atom_at(const Components& components, std::size_t component, std::size_t index) {
  return component < components.size() && index < components[component].size() ? components[component][index]
                                                                               : Atom();
}

std::strong_ordering compare(const Components& left, const Components& right, std::size_t count) {
  for (std::size_t i = 0; i < std::min(count, std::max(left.size(), right.size())); ++i) {
    for (std::size_t k = 0;
         (i < left.size() && k < left[i].size()) || (i < right.size() && k < right[i].size()); ++k) {
      if (const std::strong_ordering order = atom_at(left, i, k) <=> atom_at(right, i, k);
          std::is_neq(order)) {
        return order;
      }
    }
  }
  return std::strong_ordering::equal;
}

struct CondaVersion {
  explicit CondaVersion(std::string_view written) {
    const std::string text = to_lower(written);
    const std::size_t plus = std::min(text.find('+'), text.size());
    main = parse_components((contains(text, "!") ? "" : "0.") + replace_all(text.substr(0, plus), "!", "."));
    local = parse_components(text.substr(std::min(plus + 1, text.size())));
  }

  std::strong_ordering order_beside(const CondaVersion& other) const {
    const std::strong_ordering order = compare(main, other.main, SIZE_MAX);
    return std::is_neq(order) ? order : compare(local, other.local, SIZE_MAX);
  }

  bool starts_with(const Components& prefix) const {
    const std::size_t last = prefix.size() - 1;
    for (std::size_t k = 0; k < prefix[last].size(); ++k) {
      const Atom own = atom_at(main, last, k);
      const Atom& wanted = prefix[last][k];
      const bool is_cut_word = k + 1 == prefix[last].size() && wanted.rank == Atom::Rank::word;
      if (is_cut_word ? !own.word.starts_with(wanted.word) : own != wanted) {
        return false;
      }
    }
    return std::is_eq(compare(main, prefix, last));
  }

  Components main;
  Components local;
};

std::optional<bool> meets(const CondaVersion& version, std::string_view clause) {
  const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const bool is_prefix = clause.ends_with('*');
  const std::string_view text = trim(clause.substr(sign.size()), ".*");
  if (text.empty() || text.find_first_of("*()^$") != std::string_view::npos) {
    return clause == "*" ? std::optional(true) : std::nullopt;
  }
  const CondaVersion bound(text);
  const std::strong_ordering order = version.order_beside(bound);
  if (sign == "=" || (is_prefix && (sign.empty() || sign == "!="))) {
    return version.starts_with(bound.main) == (sign != "!=");
  }
  if (sign == "~=") {
    return std::is_gteq(order) && version.starts_with({bound.main.begin(), bound.main.end() - 1});
  }
  return sign == "!=" ? std::is_neq(order)
                      : contains(sign.empty() ? "=" : sign, std::is_lt(order)   ? "<"
                                                            : std::is_gt(order) ? ">"
                                                                                : "=");
}

}  // namespace

std::optional<bool> is_in_conda_range(std::string_view version, std::string_view build,
                                      std::string_view range) {
  const std::string_view versions = range.substr(0, range.find(' '));
  if (const std::string_view builds = trim(range.substr(versions.size()));
      !builds.empty() && !glob_matches(builds, build)) {
    return false;
  }
  const CondaVersion parsed(version);
  std::optional<bool> any = versions.empty();
  for (const std::string_view alternative : split(versions, "|")) {
    std::optional<bool> all = true;
    for (const std::string_view clause : split(alternative, ",")) {
      const std::optional<bool> one = meets(parsed, clause);
      all = all == false || one == true ? all : one;
    }
    any = any == true || all == false ? any : all;
  }
  return contains(versions, "(") ? std::nullopt : any;
}

}  // namespace elfcheck::installed
