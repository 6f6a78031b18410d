// A reference without a version does not name its library, so the file's dependencies are ranked.
#include <elf.h>

#include <algorithm>

#include "causes/causes.hpp"
#include "facts/symbols.hpp"

namespace elfcheck::causes {
namespace {

using Confidence = Suspect::Confidence;

constexpr std::size_t kMaxSuspects = 3;

void mark_only_dependency(const Fault& fault, std::vector<Suspect>& suspects) {
  const auto is_own = [](const Suspect& each) {
    return !any_glob_matches({"libc.*", "libm.so*", "libdl.so*", "libpthread.so*", "librt.so*", "ld-*",
                              "libgcc_s.so*", "libstdc++.so*"},
                             each.library);
  };
  if (fault.symbols.empty() || std::ranges::count_if(suspects, is_own) != 1) {
    return;
  }
  Suspect& only = *std::ranges::find_if(suspects, is_own);
  only.is_only = only.copy.empty() && only.like_named.empty();
  // The linker has seen a program's symbols in its dependencies. A library may expect them of its host.
  if (only.is_only && fault.object_id == loader::kProgram) {
    only.confidence = Confidence::likely;
  }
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
                                             : facts::closest_symbol(*run.object(search.result).file, name);
    shares.push_back(shared >= facts::telling_size(name) ? shared : 0);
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
  mark_only_dependency(fault, suspects);
  std::erase_if(suspects, [](const Suspect& each) {
    return each.copy.empty() && each.like_named.empty() && !each.is_out_of_range && !each.is_only;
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
