// What folders of libraries show whatever the load order: lost links, and copies that cannot work together.

#include <algorithm>
#include <map>

#include "facts/lookalike.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using facts::defines;
using facts::Import;

struct Copy {
  std::string path;
  const elf::Object* object = nullptr;
};

using Copies = std::map<std::string, std::vector<Copy>>;

/// One copy of each soname for each folder: the file of that name, or else the one that it was a link to.
Copies find_copies(const Facts& facts) {
  Copies copies;
  for (const std::string& folder : facts.contents->folders) {
    std::map<std::string, Copy> own;
    for (const std::string& path : facts.view().glob(folder, "*.so*")) {
      if (const elf::Object* object = facts.store().find(facts.view(), path);
          object != nullptr && object->is_shared_library()) {
        const std::string soname = object->dynamic.soname.value_or(std::string(fs::name_of(path)));
        if (!own.contains(soname) || fs::name_of(path) == soname) {
          own[soname] = {path, object};
        }
      }
    }
    for (auto& [soname, copy] : own) {
      if (std::ranges::count(copies[soname], copy.object, &Copy::object) == 0) {
        copies[soname].push_back(std::move(copy));
      }
    }
  }
  return copies;
}

/// Whether every copy of some other library that either file needs would answer instead.
bool is_defined_nearby(const Copies& copies, const Copy& user, const Copy& provider,
                       const MissingSymbol& symbol) {
  for (const Copy* asker : {&user, &provider}) {
    for (const elf::Dependency& needed : asker->object->dynamic.dependencies) {
      const auto others = copies.find(needed.name);
      if (others != copies.end() && std::ranges::any_of(others->second, [&](const Copy& other) {
            const bool is_companion =
                others->second.size() == 1 || fs::parent_of(other.path) == fs::parent_of(asker->path);
            return is_companion && other.object->dynamic.soname != provider.object->dynamic.soname &&
                   defines(*other.object, symbol);
          })) {
        return true;
      }
    }
  }
  return false;
}

std::optional<Fault> check_pairing(const Copies& copies, const Copy& user, const std::vector<Import>& imports,
                                   const std::string& soname, const Copy& provider) {
  Fault fault{.code = Code::incompatible_copies,
              .scenario = "any order that loads both",
              .object = user.path,
              .library = soname,
              .provider = provider.path};
  std::string lacking_version;
  for (const Import& import : imports) {
    const auto has_it = [&](const Copy& other) { return defines(*other.object, import.symbol); };
    if ((import.library.empty() || import.library == soname) && !has_it(provider) &&
        std::ranges::any_of(copies.at(soname), has_it) &&
        !is_defined_nearby(copies, user, provider, import.symbol)) {
      fault.symbols.push_back(import.symbol);
      if (lacking_version.empty() && !import.library.empty() &&
          !provider.object->version_definitions.empty() &&
          !facts::defines_version(*provider.object, import.symbol.version)) {
        lacking_version = import.symbol.version;
      }
    }
  }
  if (fault.symbols.empty()) {
    return std::nullopt;
  }
  fault.version = fault.symbols[0].version;
  fault.details = IncompatibleCopies{lacking_version};
  return fault;
}

}  // namespace

void add_broken_links(const Facts& facts, Faults& faults) {
  for (const std::string& folder : facts.view().each_once(facts.contents->folders)) {
    if (const auto links = facts::find_broken_links(facts.view(), facts.store(), folder); !links.empty()) {
      const auto& [path, target] = links.front();
      faults.push_back({.code = Code::broken_link,
                        .object = path,
                        .library = std::string(fs::name_of(path)),
                        .provider = fs::join_path(folder, target),
                        .details = BrokenLinks{links, facts::lookalike_at(facts.view(), path)}});
    }
  }
}

void add_incompatible_copies(const Facts& facts, Faults& faults) {
  const Copies copies = facts.contents->folders.size() > 1 ? find_copies(facts) : Copies();
  for (const auto& entry : copies) {
    for (const Copy& user : entry.second) {
      facts.control.checkpoint();
      std::optional<std::vector<Import>> imports;
      for (const elf::Dependency& needed : user.object->dynamic.dependencies) {
        const auto providers = copies.find(needed.name);
        if (providers == copies.end() || providers->second.size() < 2) {
          continue;
        }
        if (!imports) {
          imports = facts::imports_of(*user.object);
        }
        for (const Copy& provider : providers->second) {
          if (provider.object->header.same_machine(user.object->header)) {
            if (std::optional<Fault> fault = check_pairing(copies, user, *imports, needed.name, provider)) {
              faults.push_back(std::move(*fault));
            }
          }
        }
      }
    }
  }
}

}  // namespace elfcheck::rules
