// A reference without a version does not name its library, so the file's dependencies are ranked.
#include <elf.h>

#include <algorithm>

#include "causes/causes.hpp"
#include "facts/symbols.hpp"

namespace elfcheck::causes {
namespace {

using Confidence = Suspect::Confidence;

constexpr std::size_t kMaxSuspects = 3;

/// How much of a name tells whose it is: a C++ name's first scope, or a C name's first word.
std::size_t telling_size(std::string_view name) {
  constexpr std::size_t kLeastWord = 3;
  if (name.starts_with("_Z")) {
    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const Release length(name.substr(digits));
    return digits + length.text().size() + length[0];
  }
  const std::size_t start = std::min(name.find_first_not_of('_'), name.size());
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::size_t end = std::min(start + kLeastWord, name.size());
  for (; end < name.size() && name[end] != '_' && is_lower(name[end]) == is_lower(name[end - 1]); ++end) {
  }
  return std::max(end + (end < name.size() && name[end] == '_' ? 1 : 0), start + kLeastWord);
}

/// The file's own symbol that starts most like `name`, with the size of what they share.
std::pair<std::size_t, std::string_view> closest_symbol(const elf::Object& file, std::string_view name) {
  std::pair<std::size_t, std::string_view> best;
  const elf::SymbolTable& table = file.symbols().table;
  for (std::uint32_t i = 0; i < table.symbols.size(); ++i) {
    if (table.symbols[i].is_defined() && table.symbols[i].binding() == STB_GLOBAL) {
      const char* other = table.name_of(i);
      std::size_t shared = 0;
      for (; shared < name.size() && other[shared] == name[shared]; ++shared) {
      }
      best = shared > best.first ? std::pair(shared, std::string_view(other)) : best;
    }
  }
  return best;
}

}  // namespace

std::string copy_that_has_it(const Facts& facts, const Fault& fault, const std::string& library) {
  for (const std::string& copy : usable_copies(facts, fault.object, library)) {
    const elf::Object& file = *facts.file(copy);
    if (fault.symbols.empty() ? facts::defines_version(file, fault.version)
                              : facts::defines(file, fault.symbols[0])) {
      return copy;
    }
  }
  return {};
}

std::vector<Suspect> rank_suspects(const Facts& facts, const Fault& fault, bool search_symbols) {
  const simulate::Run& run = *fault.run;
  const std::string name = search_symbols && !fault.symbols.empty() ? fault.symbols[0].name : "";
  const std::vector<facts::Unmet> unmet =
      facts::unmet_requirements(facts, facts::installed_with(facts, fault.object));
  std::vector<Suspect> suspects;
  std::vector<std::size_t> shares;
  for (const loader::Search& search : run.process->searches()) {
    if (search.requester != fault.object_id || search.result == loader::kNoObject ||
        search.cause == loader::Search::Cause::dlopen || run.object(search.result).file == nullptr) {
      continue;
    }
    const facts::Installed owner =
        unmet.empty() ? facts::Installed() : facts::installed_with(facts, run.path_of(search.result));
    const auto [shared, twin] = name.empty() ? std::pair<std::size_t, std::string_view>()
                                             : closest_symbol(*run.object(search.result).file, name);
    shares.push_back(shared >= telling_size(name) ? shared : 0);
    suspects.push_back(
        {.id = search.result,
         .library = search.name,
         .copy = copy_that_has_it(facts, fault, search.name),
         .like_named = std::string(shares.back() > 0 ? twin : ""),
         .is_out_of_range = owner && std::ranges::count(unmet, owner, &facts::Unmet::found) != 0});
  }
  const std::size_t most = shares.empty() ? 0 : std::ranges::max(shares);
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    Suspect& suspect = suspects[i];
    const bool is_closest = most > 0 && shares[i] == most;
    suspect.like_named = is_closest ? suspect.like_named : "";
    suspect.confidence = !suspect.copy.empty() ? Confidence::certain
                         : is_closest && (suspect.is_out_of_range || std::ranges::count(shares, most) == 1)
                             ? Confidence::likely
                             : Confidence::possible;
  }
  std::erase_if(suspects, [](const Suspect& each) {
    return each.copy.empty() && each.like_named.empty() && !each.is_out_of_range;
  });
  std::ranges::stable_sort(suspects, std::greater<>(), [](const Suspect& each) {
    return std::pair(each.confidence, !each.like_named.empty());
  });
  suspects.resize(
      std::min(suspects.size(),
               !suspects.empty() && suspects[0].confidence != Confidence::possible ? 1 : kMaxSuspects));
  return suspects;
}

}  // namespace elfcheck::causes
