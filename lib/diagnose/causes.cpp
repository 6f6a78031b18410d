#include "diagnose/causes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/scenario.hpp"
#include "diagnose/symbols.hpp"
#include "elf/demangle.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::kNoObject;
using loader::ObjectId;

const elf::Object* read(const Analysis& analysis, const std::string& path) {
  return path.empty() ? nullptr : analysis.store().find(analysis.view(), path);
}

bool would_satisfy(const elf::Object& copy, const Finding& finding) {
  if (finding.symbols.empty()) {
    return defines_version(copy, finding.version);
  }
  return defines(copy, finding.symbols[0]);
}

/// An unversioned reference does not name its library. It is the dependency of which another copy has it.
void infer_provider(const Analysis& analysis, Fault& fault) {
  const Run& run = *fault.run;
  for (const loader::Search& search : run.process->searches()) {
    if (search.requester != fault.object || search.result == kNoObject) {
      continue;
    }
    for (const std::string& copy : usable_copies(analysis, fault, search.name)) {
      if (would_satisfy(*read(analysis, copy), fault.finding)) {
        fault.provider = search.result;
        fault.finding.provider = run.path_of(search.result);
        fault.finding.library = search.name;
        fault.finding.message = replace_all(fault.finding.message, "nothing loaded defines",
                                            fmt::format("the loaded {} lacks", run.name_of(search.result)));
        return;
      }
    }
  }
}

void note_reuse(const Analysis& analysis, Fault& fault) {
  const Run& run = *fault.run;
  const std::string& library = fault.finding.library;
  if (library.empty() || run.object(fault.provider).loaded_by == fault.object) {
    return;
  }
  const std::string own_choice = chosen_path(run.process->probe(library, fault.object, true));
  if (!own_choice.empty() && !analysis.view().same_file(own_choice, fault.finding.provider)) {
    fault.finding.evidence.push_back(
        fmt::format("A process holds one {}, and this one came first. On its own, {} would load {}.", library,
                    run.name_of(fault.object), analysis.view().tidy(own_choice)));
  }
}

void note_framework(Fault& fault) {
  const elf::Object* file = fault.run->object(fault.object).file;
  for (const stack::Framework* framework : fault.run->frameworks) {
    if (file != nullptr && !fs::is_within(fault.finding.object, framework->package->paths[0]) &&
        std::ranges::any_of(file->dynamic.dependencies, [&](const elf::Dependency& needed) {
          return any_glob_matches(framework->recipe->provides, needed.name);
        })) {
      fault.finding.evidence.push_back(
          fmt::format("It is linked against {}, and was most likely built for a release other than {}.",
                      framework->recipe->module, framework->label));
    }
  }
}

void add_file(const Analysis& analysis, Fault& fault, const char* role, const std::string& path,
              ObjectId id) {
  if (!path.empty()) {
    fault.finding.files.push_back(describe_file(analysis, role, path));
    if (id != kNoObject) {
      fault.finding.files.back().chosen_because = why_chosen(analysis, *fault.run, id);
    }
  }
}

void explain_mismatch(const Analysis& analysis, Fault& fault, bool search_symbols) {
  Finding& finding = fault.finding;
  if (fault.run != nullptr && finding.provider.empty() && fault.object != kNoObject) {
    infer_provider(analysis, fault);
  }
  add_file(analysis, fault, "needs it", finding.object, fault.object);
  add_file(analysis, fault, "lacks it", finding.provider, fault.provider);
  for (const std::string& copy : usable_copies(analysis, fault, finding.library)) {
    if (would_satisfy(*read(analysis, copy), finding)) {
      add_file(analysis, fault, "has it", copy, kNoObject);
      break;
    }
  }
  if (fault.object != kNoObject && fault.provider != kNoObject) {
    note_reuse(analysis, fault);
  } else if (fault.object != kNoObject) {
    note_framework(fault);
  }
  if (finding.symbols.empty()) {
    add_version_near_misses(analysis, fault);
  } else if (search_symbols) {
    add_symbol_near_misses(analysis, fault);
  }
}

void explain_failed_search(const Analysis& analysis, Fault& fault) {
  add_file(analysis, fault, "needs it", fault.finding.object, fault.object);
  if (!fault.finding.provider.empty() && fault.finding.provider != fault.finding.object) {
    add_file(analysis, fault, "refused", fault.finding.provider, kNoObject);
    const std::vector<loader::Attempt>& attempts = fault.run->process->searches()[fault.search].attempts;
    if (!attempts.empty()) {
      fault.finding.files.back().chosen_because = describe_rule(analysis, *fault.run, attempts.back());
    }
  }
  add_library_near_misses(analysis, fault);
}

}  // namespace

InvolvedFile describe_file(const Analysis& analysis, std::string role, const std::string& path) {
  InvolvedFile file{.role = std::move(role),
                    .path = path,
                    .release = analysis.releases->label_of(analysis.view(), path),
                    .owner = analysis.owners->label_of(path)};
  if (analysis.subject.layer_of) {
    const std::string real =
        analysis.view().exists(path)
            ? analysis.view().real_path(path)
            : fs::join_path(analysis.view().real_path(fs::parent_of(path)), fs::name_of(path));
    if (const std::optional<LayerChange> change = analysis.subject.layer_of(real)) {
      file.layer = fmt::format("{} by layer {} ({}){}{}", change->removed ? "removed" : "added",
                               change->layer, change->digest.substr(0, 19),
                               change->created_by.empty() ? "" : ": ", change->created_by);
    }
  }
  return file;
}

std::vector<std::string> usable_copies(const Analysis& analysis, const Fault& fault, std::string_view name) {
  const elf::Object* asker = read(analysis, fault.finding.object);
  std::vector<std::string> copies = analysis.catalog.copies_of(analysis.view(), fs::name_of(name));
  std::erase_if(copies, [&](const std::string& path) {
    const elf::Object* copy = read(analysis, path);
    return copy == nullptr || (asker != nullptr && !asker->header.same_machine(copy->header)) ||
           analysis.releases->is_stub_driver(analysis.view(), path);
  });
  std::ranges::stable_partition(copies, [&](const std::string& path) {
    return analysis.view().same_file(fs::parent_of(path), fs::parent_of(fault.finding.object));
  });
  return copies;
}

void add_causes(const Analysis& analysis, const Scenario& graph, Fault& fault, bool search_symbols) {
  Finding& finding = fault.finding;
  for (MissingSymbol& symbol : finding.symbols) {
    symbol.demangled = elf::demangle(symbol.name);
  }
  if (fault.run != nullptr && (fault.object != kNoObject || fault.provider != kNoObject)) {
    finding.chain = chain_of(*fault.run, graph, fault.object != kNoObject ? fault.object : fault.provider);
  }
  const bool is_about_symbols = !finding.symbols.empty() && finding.code != "static-tls";
  if (is_about_symbols || (fault.is_load_failure && !finding.version.empty())) {
    explain_mismatch(analysis, fault, search_symbols);
  } else if (fault.search != loader::kNoSearch) {
    explain_failed_search(analysis, fault);
  } else if (finding.code == "interpreter-not-found") {
    add_file(analysis, fault, "needs it", finding.object, kNoObject);
    if (InvolvedFile missing = describe_file(analysis, "removed", analysis.view().tidy(finding.library));
        missing.layer.starts_with("removed")) {
      finding.files.push_back(std::move(missing));
    }
  } else {
    if (fault.object != kNoObject) {
      add_file(analysis, fault, "loaded", finding.object, fault.object);
    }
    if (fault.provider != kNoObject && fault.provider != fault.object) {
      add_file(analysis, fault, "loaded", finding.provider, fault.provider);
      for (const std::string& copy : usable_copies(analysis, fault, finding.library)) {
        if (!analysis.view().same_file(copy, finding.provider) && finding.files.size() < 4) {
          add_file(analysis, fault, "not loaded", copy, kNoObject);
        }
      }
    }
  }
}

}  // namespace elfcheck::diagnose
