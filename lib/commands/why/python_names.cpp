#include "why/python_names.hpp"

#include <algorithm>

#include "report/wording/runs.hpp"

namespace elfcheck::commands {
namespace {

std::optional<Lookup> failed_import(const std::string& dotted, const python::LinkError& error) {
  const bool is_name = error.kind == python::LinkError::Kind::name;
  if ((!is_name && error.kind != python::LinkError::Kind::module) ||
      dotted != (is_name ? error.module + "." + error.name : error.module)) {
    return std::nullopt;
  }
  Lookup lookup{.name = dotted, .is_symbol = is_name, .chain = {error.user.file}};
  if (!error.provider.empty()) {
    const std::string instead = !error.like_name.empty()  ? ", and has " + error.like_name
                                : !error.new_home.empty() ? ", while " + error.new_home + " has it"
                                                          : "";
    lookup.candidates.push_back(
        report::candidate(error.provider, std::nullopt, Candidate::Result::absent, "lacks it" + instead));
  }
  return lookup;
}

/// Of the longest leading part that is a module, with the copies that it hides.
std::optional<Lookup> file_of_module(const std::string& dotted, const Python& python) {
  std::optional<Lookup> lookup;
  std::vector<std::string> folders = python.environment.search_path;
  std::string module;
  for (const std::string_view part : split(dotted, ".")) {
    const std::optional<python::FoundModule> found = python.modules->find(folders, std::string(part));
    if (!found || (found->file.empty() && found->folders.empty())) {
      break;
    }
    module += (module.empty() ? "" : ".") + std::string(part);
    const std::string chosen = found->file.empty() ? found->folders[0] : found->file;
    std::vector<Candidate> hidden =
        lookup ? std::vector(lookup->candidates.begin() + 1, lookup->candidates.end())
               : std::vector<Candidate>();
    lookup = Lookup{.scenario = "import " + module,
                    .name = module,
                    .candidates = {report::candidate(chosen, std::nullopt, Candidate::Result::chosen,
                                                     "the first on Python's path")},
                    .result = chosen};
    std::ranges::move(hidden, std::back_inserter(lookup->candidates));
    for (const std::string& folder : folders) {
      if (const auto other = python.modules->find({folder}, std::string(part));
          other && !other->file.empty() && other->file != chosen) {
        lookup->candidates.push_back(
            report::candidate(other->file, std::nullopt, Candidate::Result::lost, "later on Python's path"));
      }
    }
    folders = found->folders;
  }
  return lookup;
}

}  // namespace

std::vector<Lookup> look_up_python_name(const std::string& dotted, const Facts& facts,
                                        const std::vector<const simulate::Run*>& runs) {
  std::vector<Lookup> lookups;
  StringSet askers;
  for (const simulate::Run* run : runs) {
    for (const simulate::Event& event : run->events) {
      std::optional<Lookup> lookup =
          event.link_error ? failed_import(dotted, *event.link_error) : std::nullopt;
      if (lookup && askers.insert(lookup->chain[0]).second) {
        lookup->scenario = run->plan.name;
        lookups.push_back(*std::move(lookup));
      }
    }
  }
  for (const Python& python : facts.contents->pythons) {
    if (std::optional<Lookup> lookup =
            askers.empty() && python.modules ? file_of_module(dotted, python) : std::nullopt) {
      lookups.push_back(*std::move(lookup));
    }
  }
  return lookups;
}

}  // namespace elfcheck::commands
