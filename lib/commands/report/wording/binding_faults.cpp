// Words for files that load together and were not built for each other.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "elf/demangle.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

/// The namespace or the first word that most of them start with, such as "llvm::*" or "png_*".
std::string family_of(const std::vector<std::string>& symbols) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& symbol : symbols) {
    const std::string readable = facts::qualified_name(elf::demangle(symbol));
    const std::string name =
        readable.empty() ? symbol : readable.substr(readable.rfind(' ', readable.find("::")) + 1);
    const std::size_t end =
        contains(name, "::") ? name.find("::") + 2 : name.find('_', name.find_first_not_of('_')) + 1;
    ++counts[end == 0 || symbols.size() == 1 ? name : name.substr(0, end) + "*"];
  }
  return std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

/// A module's name says little without its package's.
std::string name_with_package(const Facts& facts, const Fault& fault, loader::ObjectId id) {
  const installed::Owner* owner = facts.owners->of(fault.run->path_of(id));
  return fault.run->name_of(id) +
         (owner != nullptr && owner->distribution != nullptr ? " of " + owner->name : "");
}

void word_captured(const Facts& facts, const Fault& fault, Finding& finding) {
  using Way = rules::CapturedSymbols::Way;
  const auto& [way, intended, symbols] = fault.as<rules::CapturedSymbols>();
  const std::string user = name_with_package(facts, fault, fault.object_id);
  const std::string captor = name_with_package(facts, fault, fault.provider_id);
  finding.symbol = symbols[0];
  finding.when = "when that code is first used";
  if (way == Way::unique_objects) {
    finding.message =
        fmt::format("{} binds to the locale facets (std::*::id) of the other libstdc++ in {}", user, captor);
    finding.evidence.emplace_back(
        "The loader merges GNU_UNIQUE objects whatever the scopes, but each copy numbers its facets itself. "
        "Streams may then crash, or print no numbers.");
  } else {
    finding.message = fmt::format(
        "{} binds {} ({}) to {}, and not to {}", user,
        symbols.size() == 1 ? "a symbol" : fmt::format("{} symbols", symbols.size()), family_of(symbols),
        captor, intended == fault.object_id ? "its own" : fault.run->name_of(intended));
    finding.evidence.push_back(fmt::format(
        "{} comes first in the {}. Code of two releases then works on the same data, which may crash.",
        fault.run->name_of(fault.provider_id),
        way == Way::global_scope ? "global scope" : "scope of the file that loaded both"));
  }
  if (const rules::Plan& plan = fault.run->plan; plan.kind == rules::Plan::Kind::import_pair) {
    finding.message =
        fmt::format("If {} is imported before {}: {}", plan.modules[0], plan.modules[1], finding.message);
  }
}

void word_other_node(const Fault& fault, Finding& finding) {
  const auto& [addon, node] = fault.as<rules::OtherNode>();
  finding.message = fmt::format("{} was built for NODE_MODULE_VERSION {}, and this Node has {}",
                                fs::name_of(fault.object), addon, node);
  finding.when = "when the addon is required";
  finding.program_message = fmt::format(
      "The module '{}'\nwas compiled against a different Node.js version using\nNODE_MODULE_VERSION {}. "
      "This version of Node.js requires\nNODE_MODULE_VERSION {}.",
      fault.object, addon, node);
  finding.fixes.push_back({"Run npm rebuild with the Node that will load it."});
}

void word_foreign_plug_in(const Facts& facts, const Fault& fault, Finding& finding) {
  const auto& [host, folder] = fault.as<rules::ForeignPlugIn>();
  const installed::Owner* owner = facts.owners->of(fault.object);
  finding.message = fmt::format("{} leads {} to a plug-in{} that is linked against another {}, {}",
                                host->folder_variable, name_with_package(facts, fault, fault.provider_id),
                                owner != nullptr ? " of " + owner->name : "", host->name, fault.library);
  finding.when = "when " + host->name + " starts";
  finding.program_message = replace_all(host->message, "{folder}", folder);
  if (!fault.run->changed_variables.contains(host->folder_variable)) {
    finding.fixes.push_back(
        {"Unset the variable.", command_for(facts, fixes::SetVariable{host->folder_variable})});
    return;
  }
  finding.evidence.emplace_back("An import sets the variable.");
  finding.fixes.push_back(
      {fmt::format("After the imports, run os.environ.pop(\"{}\").", host->folder_variable)});
  for (const recipes::Alternative& other : facts.recipes->alternatives) {
    if (owner != nullptr && other.distribution == owner->name) {
      finding.fixes.push_back({fmt::format("Or use {} in place of {}.", other.instead, owner->name)});
    }
  }
}

}  // namespace

void word_binding_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  switch (fault.code) {
    case Code::captured_symbols:
      return word_captured(facts, fault, finding);
    case Code::other_node:
      return word_other_node(fault, finding);
    case Code::foreign_plug_in:
      return word_foreign_plug_in(facts, fault, finding);
    case Code::broken_pin: {
      const auto& unmet = fault.as<facts::Unmet>();
      finding.message = fmt::format("{} is linked against {} of {}, and was built for {}{}",
                                    fault.run->name_of(fault.object_id), fault.library, unmet.found.label(),
                                    unmet.requirement.name, unmet.requirement.range);
      finding.evidence.emplace_back(
          "All its symbols bind, but the data that they take may have another layout, which can abort or "
          "crash.");
      break;
    }
    default:
      break;
  }
}

}  // namespace elfcheck::report
