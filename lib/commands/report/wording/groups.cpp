// Words for the root of several findings, and for what was asked.
#include <fmt/format.h>

#include <algorithm>

#include "fixes/shell.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

using RootKind = causes::Root::Kind;

/// The folder, with the release that the findings show to lie in it.
std::string with_release(const std::string& folder, const causes::Family& family, const Report& report) {
  for (const std::size_t member : family.members) {
    for (const InvolvedFile& file : report.findings[member].files) {
      if (!file.release.empty() && file.path.substr(0, file.path.rfind('/')) == folder) {
        return fmt::format("{} ({})", folder, file.release);
      }
    }
  }
  return folder;
}

std::string describe_root(const causes::Family& family, const Report& report) {
  const auto& [kind, name, path, other] = family.root;
  switch (kind) {
    case RootKind::preload:
      return path + " is preloaded";
    case RootKind::gutted:
      return "Files of " + name + " are gone";
    case RootKind::conflict:
      return fmt::format("{} and {} install the same files", name, other);
    case RootKind::unmet:
      return name.empty() ? other + " is required and not installed"
                          : name + " is not the release that is required";
    case RootKind::lost_links:
      return path + " has lost its symlinks";
    case RootKind::mixture:
      return fmt::format("{} from {} and from {} cannot be mixed",
                         name.empty() ? "Libraries" : "Parts of " + name, with_release(path, family, report),
                         with_release(other, family, report));
    case RootKind::intruding_folder:
      return path + " is on LD_LIBRARY_PATH, and its copies win";
    case RootKind::unsearched_folder:
      return "The loader does not search " + path;
    case RootKind::lacking_file:
      return path + " is not the copy that other files were built for";
    case RootKind::missing_library:
      return name + " is not found";
    case RootKind::driver:
      return "The NVIDIA driver is too old";
    case RootKind::gpu:
      break;
  }
  return "The target was not built for " + name;
}

/// Where no change will do: the command that most of the members have, partial fixes aside.
void choose_advice(const causes::Family& family, const Report& report, Group& group) {
  StringMap<std::size_t> counts;
  for (const std::size_t member : family.members) {
    for (const Fix& fix : report.findings[member].fixes) {
      if (fix.command.empty() || (!fix.verified && !fix.leaves.empty())) {
        continue;
      }
      if (const std::size_t count = ++counts[fix.command]; count > group.fix_ends) {
        group.fix = fix;
        group.fix_ends = count;
      }
    }
  }
}

/// Null if the change is verified for each of the causes that it ends.
const fixes::Attempt* partial_attempt_of(const fixes::Change& change, const std::vector<std::size_t>& ended,
                                         const fixes::Fixes& fixes) {
  for (const std::size_t cause : ended) {
    for (const fixes::Attempt& attempt : fixes.by_cause[cause]) {
      if (attempt.change.get() == &change && attempt.verdict == fixes::Attempt::Verdict::partial) {
        return &attempt;
      }
    }
  }
  return nullptr;
}

Group group_of(const Facts& facts, const causes::Family& family, const fixes::Fixes& fixes,
               const Report& report) {
  Group group{describe_root(family, report)};
  const auto [change, ended] = fixes::best_change(fixes, family.members);
  const fixes::Attempt* partial = change ? partial_attempt_of(*change, ended, fixes) : nullptr;
  const auto has_remedy = [&](std::size_t member) {
    return member < fixes.remedies.size() && !fixes.remedies[member].empty();
  };
  const auto has_release = [&](std::size_t member) {
    return member < fixes.supposed.size() && !fixes.supposed[member].empty() &&
           fixes.supposed[member].back().failure.empty();
  };
  // A partial fix is known to leave the scenario failing, which a change of packages may not.
  if (!change || std::ranges::all_of(family.members, has_release) ||
      (partial != nullptr && std::ranges::any_of(family.members, has_remedy))) {
    choose_advice(family, report, group);
    return group;
  }
  group.fix = fix_of(facts, *change);
  group.fix->verified = partial == nullptr;
  group.fix->leaves = partial != nullptr ? describe_what_is_left(*partial) : "";
  group.fix_ends = ended.size();
  return group;
}

}  // namespace

void add_groups(const Facts& facts, const std::vector<causes::Family>& families, const fixes::Fixes& fixes,
                Report& report) {
  for (const causes::Family& family : families) {
    std::ranges::for_each(family.members,
                          [&](std::size_t member) { report.findings[member].group = report.groups.size(); });
    report.groups.push_back(group_of(facts, family, fixes, report));
  }
}

std::vector<std::string> spell_options(const Options& options) {
  std::vector<std::string> spelt;
  const auto add = [&](const char* name, const std::string& value) {
    spelt.push_back(fmt::format("--{} {}", name, fixes::shell_word(value)));
  };
  for (const auto& [name, value] : {std::pair("root", options.root),
                                    {"driver", options.driver},
                                    {"cpu", options.cpu},
                                    {"platform", options.platform},
                                    {"tag", options.tag},
                                    {"baseline", options.baseline}}) {
    if (!value.empty()) {
      add(name, value);
    }
  }
  for (const auto& [name, value] :
       {std::pair("library-path", options.library_path), {"preload", options.preload}}) {
    if (value) {
      add(name, *value);
    }
  }
  for (const auto& [name, values] : {std::pair("import", options.imports),
                                     {"gpu", options.gpus},
                                     {"recipe", options.recipe_files},
                                     {"find-links", options.find_links},
                                     {"ignore", options.ignore}}) {
    for (const std::string& value : values) {
      add(name, value);
    }
  }
  for (const Dlopen& call : options.dlopen) {
    add("dlopen", fmt::format("{}{}{}{}{}{}", call.name, call.lazy ? ",lazy" : "",
                              call.global ? ",global" : "", call.deepbind ? ",deepbind" : "",
                              call.noload ? ",noload" : "", call.from.empty() ? "" : ",from=" + call.from));
  }
  for (const auto& [name, is_set] : {std::pair("--all", options.all),
                                     {"--secure", options.secure},
                                     {"--no-recipes", !options.built_in_recipes}}) {
    if (is_set) {
      spelt.emplace_back(name);
    }
  }
  return spelt;
}

}  // namespace elfcheck::report
