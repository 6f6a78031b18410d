#include "why/why.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "causes/scenario.hpp"
#include "elf/demangle.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "report/wording/findings.hpp"
#include "report/wording/runs.hpp"
#include "support/failure.hpp"
#include "why/python_names.hpp"

namespace elfcheck::commands {
namespace {

using loader::kNoObject;
using loader::ObjectId;
using simulate::Run;

/// "libcudnn" and "libcudnn.so" stand for any version, and a glob for whatever it matches.
bool names_library(const std::string& query, std::string_view request) {
  const std::string_view name = fs::name_of(request);
  return request == query || glob_matches(query, name) || name.starts_with(query + ".") ||
         name.starts_with("lib" + query + ".so");
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

class Inquiry {
 public:
  Inquiry(const Facts& facts, std::string query) : facts_(facts), query_(std::move(query)) {}

  void add_searches(const Run& run) {
    for (const loader::Search& search : run.process->searches()) {
      const bool is_path = contains(query_, "/") && search.result != kNoObject &&
                           facts_.view().same_file(query_, run.path_of(search.result));
      if ((is_path || names_library(query_, search.name)) &&
          is_new({search.name, run.path_of(search.requester), run.path_of(search.result)})) {
        lookups_.push_back(report::lookup_of(facts_, run, search));
      }
    }
  }

  void add_references(const Run& run) {
    for (const std::string& symbol : symbols_in(run)) {
      bool is_asked_for = false;
      for (ObjectId id = 0; id < run.process->objects().size(); ++id) {
        for (const loader::Binding& binding : run.object(id).file != nullptr
                                                  ? run.process->bindings(id, symbol)
                                                  : std::vector<loader::Binding>()) {
          is_asked_for = true;
          if (is_new({symbol, binding.version, run.path_of(id), run.path_of(binding.provider)})) {
            lookups_.push_back(symbol_lookup(run, binding, causes::chain_of(run, id)));
          }
        }
      }
      if (!is_asked_for && is_new({symbol})) {
        lookups_.push_back(symbol_lookup(run, {.symbol = symbol}, {}));
      }
    }
  }

  /// What the program would get if it asked now.
  void add_probe(const Run& run) {
    Lookup lookup = report::lookup_of(facts_, run, run.process->probe(query_, loader::kProgram));
    lookup.chain.clear();
    lookups_.push_back(std::move(lookup));
  }

  std::vector<Lookup>& lookups() { return lookups_; }

 private:
  bool is_new(const std::vector<std::string>& parts) { return seen_.insert(join(parts, "\n")).second; }

  const std::vector<std::string>& symbols_in(const elf::Object& object) {
    const auto [entry, inserted] = symbols_by_file_.try_emplace(&object);
    if (inserted) {
      const std::string name = query_.substr(0, query_.find('@'));
      entry->second = facts::symbols_named(object, facts::qualified_name(name), false);
      // With parameters, it is that overload alone.
      std::erase_if(entry->second, [&](const std::string& symbol) {
        return contains(name, "(") && without_spaces(elf::demangle(symbol)) != without_spaces(name);
      });
      // A name that only looks like C++ may be a symbol as it stands.
      if (entry->second.empty() && facts::qualified_name(name) != name) {
        entry->second = facts::symbols_named(object, name, false);
      }
    }
    return entry->second;
  }

  std::vector<std::string> symbols_in(const Run& run) {
    std::vector<std::string> symbols;
    for (const loader::LoadedObject& object : run.process->objects()) {
      if (object.file != nullptr) {
        for (const std::string& symbol : symbols_in(*object.file)) {
          add_once(symbols, symbol);
        }
      }
    }
    return symbols;
  }

  Lookup symbol_lookup(const Run& run, const loader::Binding& binding, std::vector<std::string> chain) const {
    Lookup lookup{.scenario = run.scenario_name(binding.object != kNoObject && run.use_begins &&
                                                binding.object >= run.use_begins->objects),
                  .name = binding.symbol,
                  .is_symbol = true,
                  .demangled = elf::demangle(binding.symbol),
                  .version = binding.version,
                  .chain = std::move(chain),
                  .result = run.path_of(binding.provider)};
    const MissingSymbol wanted{.name = binding.symbol, .version = binding.version};
    StringSet listed;
    for (ObjectId id = 0; id < run.process->objects().size(); ++id) {
      const elf::Object* file = run.object(id).file;
      const std::string path = run.path_of(id);
      if (file == nullptr || !listed.insert(path).second) {
        continue;
      }
      const Rule via = run.object(id).via;
      const std::vector<std::string> versions = facts::versions_defined(*file, binding.symbol);
      if (path == lookup.result) {
        lookup.candidates.push_back(
            report::candidate(path, via, Candidate::Result::chosen, "the first in scope to define it"));
      } else if (!versions.empty()) {
        lookup.candidates.push_back(report::candidate(
            path, via, binding.object == kNoObject ? Candidate::Result::skipped : Candidate::Result::lost,
            binding.object == kNoObject      ? "defines it"
            : !facts::defines(*file, wanted) ? "defines it under version " + join(versions, ", ")
            : lookup.result.empty()          ? "defines it, but is not in the asker's scope"
                                             : "defines it too, later or in another scope"));
      } else if (lookup.result.empty()) {
        add_unloaded_copies(run, id, wanted, lookup);
      }
    }
    if (lookup.candidates.empty() && binding.object != kNoObject && binding.version.empty()) {
      const rules::Fault fault = rules::in_run(
          run, {.code = Code::undefined_symbol, .symbols = {wanted}, .object_id = binding.object});
      for (const causes::Suspect& suspect : causes::rank_suspects(facts_, fault, true)) {
        lookup.candidates.push_back(report::candidate(run.path_of(suspect.id), run.object(suspect.id).via,
                                                      Candidate::Result::absent,
                                                      report::describe_suspect(suspect)));
      }
    }
    return lookup;
  }

  void add_unloaded_copies(const Run& run, ObjectId id, const MissingSymbol& wanted, Lookup& lookup) const {
    bool is_listed = false;
    for (const std::string& path : facts_.catalog->copies_of(facts_.view(), run.name_of(id))) {
      if (const elf::Object* copy = facts_.store().find(facts_.view(), path);
          copy != nullptr && facts::defines(*copy, wanted)) {
        if (!std::exchange(is_listed, true)) {
          lookup.candidates.push_back(
              report::candidate(run.path_of(id), run.object(id).via, Candidate::Result::absent,
                                "loaded, and lacks it: " + report::why_chosen(facts_, run, id)));
        }
        lookup.candidates.push_back(report::candidate(path, std::nullopt, Candidate::Result::lost,
                                                      "defines it, but the other copy was loaded"));
      }
    }
  }

  const Facts& facts_;
  std::string query_;
  StringSet seen_;
  std::map<const elf::Object*, std::vector<std::string>> symbols_by_file_;
  std::vector<Lookup> lookups_;
};

}  // namespace

Report why(const std::string& name, const Facts& facts) {
  if (name.empty()) {
    throw Failure("why: the name is empty");
  }
  const Outcome outcome = run_scenarios(facts, simulate::plan_scenarios(facts));
  std::vector<const Run*> runs;
  for (const auto& [run, faults, gaps_of_rules] : outcome.runs) {
    if (run->process && !run->process->is_static() && run->plan.kind != simulate::Plan::Kind::import_pair) {
      runs.push_back(run.get());
    }
  }
  Inquiry inquiry(outcome.facts, name);
  for (const Run* run : runs) {
    inquiry.add_searches(*run);
  }
  Report report{.command = "why"};
  state_extent(outcome, report);
  const bool is_library = !inquiry.lookups().empty() || is_library_name(name);
  for (const Run* run : is_library ? std::vector<const Run*>() : runs) {
    facts.control.checkpoint();
    inquiry.add_references(*run);
  }
  if (inquiry.lookups().empty() && !is_library) {
    inquiry.lookups() = look_up_python_name(name, outcome.facts, runs);
    if (!inquiry.lookups().empty() && inquiry.lookups()[0].name != name) {
      report.remarks.push_back(
          fmt::format("No import that was checked misses {}. This is the module that it would be in.", name));
    }
  }
  if (inquiry.lookups().empty() && is_library && !runs.empty()) {
    report.remarks.push_back(
        fmt::format("Nothing asks for {}. This is what the program would get if it did.", name));
    inquiry.add_probe(*runs[0]);
  } else if (inquiry.lookups().empty()) {
    report.remarks.push_back(
        fmt::format("No loaded file asks for or defines a library or symbol called {}.", name));
  }
  report.lookups = std::move(inquiry.lookups());
  return report;
}

}  // namespace elfcheck::commands
