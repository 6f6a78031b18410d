// Words for what is wrong with files, folders and metadata.
#include <fmt/core.h>

#include "fs/path.hpp"
#include "report/wording/findings.hpp"
#include "report/wording/gaps.hpp"

namespace elfcheck::report {
namespace {

void word_broken_links(const rules::BrokenLinks& broken, Finding& finding) {
  const auto& [path, target] = broken.links.front();
  finding.message =
      broken.occupant
          ? fmt::format("{} should be a symlink to {}, and is {}", path, target, to_string(*broken.occupant))
          : fmt::format("The symlink {} to {} was lost, as happens when a folder is copied", path, target);
  finding.when = "when something asks for that name";
  std::vector<std::string> others;
  for (std::size_t i = 1; i < broken.links.size(); ++i) {
    others.emplace_back(fs::name_of(broken.links[i].path));
  }
  if (!others.empty()) {
    finding.evidence.push_back("The same has happened to " + join(others, ", ") + ".");
  }
}

void word_incompatible_copies(const Fault& fault, Finding& finding) {
  const std::string& lacking = fault.as<rules::IncompatibleCopies>().lacking_version;
  finding.message = fmt::format("{} cannot work with {}, which lacks {} of the symbols that it needs",
                                fault.object, fault.provider, fault.symbols.size());
  finding.when = "if one process loads both";
  finding.loader_message =
      !lacking.empty()
          ? fmt::format("{}: version `{}' not found (required by {})", fault.provider, lacking, fault.object)
          : fmt::format("{}: undefined symbol: {}{}", fault.object, finding.symbol,
                        fault.version.empty() ? "" : ", version " + fault.version);
}

void word_dead_scripts(const facts::DeadScripts& scripts, Finding& finding) {
  const std::size_t others = scripts.paths.size() - 1;
  finding.message = fmt::format("{}{} cannot start, as the interpreter {} is gone", scripts.paths[0],
                                others > 0 ? fmt::format(" and {} more", others) : "", scripts.interpreter);
  if (scripts.is_named) {
    finding.fixes.push_back({"Install that interpreter, or correct the path at the top of the script."});
    return;
  }
  finding.evidence.emplace_back("Its scripts keep the old path when an environment is moved or copied.");
  finding.fixes.push_back({"Move the environment back, or make it anew in this place."});
}

}  // namespace

void word_file_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  if (const auto* scripts = std::get_if<facts::DeadScripts>(&fault.details)) {
    word_dead_scripts(*scripts, finding);
    return;
  }
  if (const auto* cut = std::get_if<rules::CutShort>(&fault.details)) {
    finding.message = describe_gap(cut->gap);
    finding.evidence.emplace_back("The scenario was cut short there, so it may still fail.");
    finding.leaves_question_open = cut->is_asked_for;
    if (cut->gap.line != 0) {
      finding.source_file = cut->gap.file;
      finding.source_line = cut->gap.line;
    }
    return;
  }
  if (const auto* unusable = std::get_if<facts::Unusable>(&fault.details)) {
    finding.message = unusable->path + " " + unusable->cause;
    return;
  }
  switch (fault.code) {
    case Code::not_analysed:
      finding.message = fault.run->skipped;
      break;
    case Code::static_program:
      finding.message = fault.object + " is a static program, so nothing is loaded for it";
      break;
    case Code::broken_link:
      return word_broken_links(fault.as<rules::BrokenLinks>(), finding);
    case Code::incompatible_copies:
      return word_incompatible_copies(fault, finding);
    case Code::duplicate_soname:
      finding.message = fmt::format("One process loads two files with the soname {}", fault.library);
      finding.evidence.emplace_back("Each keeps its own state, and their initialisers run twice.");
      break;
    case Code::declared_library_missing: {
      const auto& note = fault.as<elf::DlopenNote>();
      finding.message =
          fmt::format("{} {} {}{}, which it will not find", fault.run->name_of(fault.object_id),
                      note.priority == elf::DlopenNote::Priority::required ? "requires" : "recommends",
                      join(note.sonames, " or "), note.feature.empty() ? "" : " for " + note.feature);
      finding.when = "when it opens that library";
      break;
    }
    case Code::damaged_metadata:
      finding.message = fault.object + (fault.shown_as ? " cannot start: " : " could not be used: ") +
                        fault.as<installed::Defect>().cause;
      if (fault.shown_as) {
        finding.fixes.push_back({"Install that Python again, or make the venv anew with one that is there."});
      }
      break;
    case Code::other_python:
      finding.message =
          fault.run != nullptr
              ? finding.message
              : fmt::format("{} has extension modules only for another Python, which Python {} will not see",
                            fault.as<rules::OtherPython>().package,
                            fault.as<rules::OtherPython>().python.text());
      break;
    case Code::duplicate_runtime: {
      const auto [earlier, later] = std::minmax(fault.object_id, fault.provider_id);
      const recipes::ExclusiveRule& rule = *facts.recipes->exclusive_of(fault.run->name_of(later));
      finding.message = fmt::format("One process loads two {}s, {} and {}", rule.name,
                                    fault.run->name_of(earlier), fault.run->name_of(later));
      finding.evidence.push_back(rule.consequence);
      break;
    }
    case Code::stale_link:
      finding.message =
          fmt::format("{} still leads to release {}, although {} lies beside it", fault.object,
                      fault.as<rules::TwoReleases>().object.text(), fs::name_of(fault.provider));
      break;
    case Code::header_mismatch:
      finding.message = fmt::format("{} says {}, but the library that loads, {}, is {}", fault.object,
                                    fault.as<rules::TwoReleases>().object.text(), fault.provider,
                                    fault.as<rules::TwoReleases>().provider.first(3).text());
      finding.fixes.push_back({"Install the header and the libraries from one archive."});
      break;
    case Code::unreadable_library:
      finding.message = fmt::format("{} has mode {:o}, so the loader passes over it for other users",
                                    fault.object, fault.as<rules::UnreadableLibrary>().mode & 0777U);
      break;
    case Code::stale_cache: {
      const auto& folder = fault.as<loader::ConfiguredDirectory>();
      finding.message = fmt::format("{} lists {}, but ldconfig has not been run since {} was put there",
                                    folder.listed_in, folder.directory, fault.library);
      break;
    }
    default:
      break;
  }
}

}  // namespace elfcheck::report
