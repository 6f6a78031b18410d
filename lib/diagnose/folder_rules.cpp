// What folders of libraries show whatever the load order: lost links, and copies that cannot work together.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "diagnose/fault.hpp"
#include "diagnose/symbols.hpp"
#include "fs/path.hpp"
#include "stack/lookalike.hpp"

namespace elfcheck::diagnose {
namespace {

struct Copy {
  std::string path;
  const elf::Object* object = nullptr;
};

using Copies = std::map<std::string, std::vector<Copy>>;

/// One copy of each soname for each folder: the file of that name, or else the one that it was a link to.
Copies find_copies(const Analysis& analysis) {
  Copies copies;
  for (const std::string& folder : analysis.folders) {
    std::map<std::string, Copy> own;
    for (const std::string& path : analysis.view().glob(folder, "*.so*")) {
      if (const elf::Object* object = analysis.store().find(analysis.view(), path);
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
  Finding finding{.code = "incompatible-copies",
                  .severity = Severity::warning,
                  .scenario = "any order that loads both",
                  .when = "if one process loads both",
                  .object = user.path,
                  .library = soname,
                  .provider = provider.path};
  std::string lacking_version;
  for (const Import& import : imports) {
    const auto has_it = [&](const Copy& other) { return defines(*other.object, import.symbol); };
    if ((import.library.empty() || import.library == soname) && !has_it(provider) &&
        std::ranges::any_of(copies.at(soname), has_it) &&
        !is_defined_nearby(copies, user, provider, import.symbol)) {
      finding.symbols.push_back(import.symbol);
      if (lacking_version.empty() && !import.library.empty() &&
          !provider.object->version_definitions.empty() &&
          !defines_version(*provider.object, import.symbol.version)) {
        lacking_version = import.symbol.version;
      }
    }
  }
  if (finding.symbols.empty()) {
    return std::nullopt;
  }
  finding.symbol = finding.symbols[0].name;
  finding.version = finding.symbols[0].version;
  finding.message = fmt::format("{} cannot work with {}, which lacks {} of the symbols that it needs",
                                user.path, provider.path, finding.symbols.size());
  finding.loader_message = !lacking_version.empty()
                               ? fmt::format("{}: version `{}' not found (required by {})", provider.path,
                                             lacking_version, user.path)
                               : fmt::format("{}: undefined symbol: {}{}", user.path, finding.symbol,
                                             finding.version.empty() ? "" : ", version " + finding.version);
  return make_fault(nullptr, std::move(finding));
}

}  // namespace

Faults broken_link_faults(const Analysis& analysis, const World& world) {
  Faults faults;
  for (const std::string& folder : analysis.folders) {
    const std::vector<stack::BrokenLink> links =
        stack::find_broken_links(world.view(), analysis.store(), folder);
    if (links.empty()) {
      continue;
    }
    const stack::BrokenLink& first = links.front();
    Finding finding{
        .code = "broken-link",
        .severity = Severity::warning,
        .message = first.occupied
                       ? fmt::format("{} should be a symlink to {}, and is {}", first.path, first.target,
                                     stack::describe_lookalike(world.view(), first.path))
                       : fmt::format("The symlink {} to {} was lost, as happens when a folder is copied",
                                     first.path, first.target),
        .when = "when something asks for that name",
        .object = first.path,
        .library = std::string(fs::name_of(first.path)),
        .provider = fs::join_path(folder, first.target)};
    std::vector<std::string> others;
    for (std::size_t i = 1; i < links.size(); ++i) {
      others.emplace_back(fs::name_of(links[i].path));
    }
    if (!others.empty()) {
      finding.evidence.push_back("The same has happened to " + join(others, ", ") + ".");
    }
    faults.push_back(make_fault(nullptr, std::move(finding)));
  }
  return faults;
}

Faults pairing_faults(const Analysis& analysis) {
  const Copies copies = analysis.folders.size() > 1 ? find_copies(analysis) : Copies();
  Faults faults;
  for (const auto& entry : copies) {
    for (const Copy& user : entry.second) {
      analysis.control.checkpoint();
      std::optional<std::vector<Import>> imports;
      for (const elf::Dependency& needed : user.object->dynamic.dependencies) {
        const auto providers = copies.find(needed.name);
        if (providers == copies.end() || providers->second.size() < 2) {
          continue;
        }
        if (!imports) {
          imports = imports_of(*user.object);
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
  return faults;
}

}  // namespace elfcheck::diagnose
