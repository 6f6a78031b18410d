// For one library or symbol: who asks, what was tried, which copy won and which lost.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "diagnose/commands.hpp"
#include "diagnose/outcome.hpp"
#include "diagnose/scenario.hpp"
#include "diagnose/symbols.hpp"
#include "elf/demangle.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::kNoObject;
using loader::ObjectId;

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
  Inquiry(const Analysis& analysis, std::string query) : analysis_(analysis), query_(std::move(query)) {}

  void add_searches(const Run& run) {
    std::optional<Scenario> graph;
    for (const loader::Search& search : run.process->searches()) {
      const bool is_path = contains(query_, "/") && search.result != kNoObject &&
                           analysis_.view().same_file(query_, run.path_of(search.result));
      if ((is_path || names_library(query_, search.name)) &&
          is_new({search.name, run.path_of(search.requester), run.path_of(search.result)})) {
        if (!graph) {
          graph = graph_of(run, true);
        }
        lookups_.push_back(lookup_of(analysis_, run, *graph, search));
      }
    }
  }

  void add_references(const Run& run) {
    for (const std::string& symbol : symbols_in(run)) {
      const Scenario graph = graph_of(run, true);
      bool is_asked_for = false;
      for (ObjectId id = 0; id < run.process->objects().size(); ++id) {
        for (const loader::Binding& binding : run.object(id).file != nullptr
                                                  ? run.process->bindings(id, symbol)
                                                  : std::vector<loader::Binding>()) {
          is_asked_for = true;
          if (is_new({symbol, binding.version, run.path_of(id), run.path_of(binding.provider)})) {
            lookups_.push_back(symbol_lookup(run, binding, chain_of(run, graph, id)));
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
    Lookup lookup = lookup_of(analysis_, run, Scenario(), run.process->probe(query_, loader::kProgram));
    lookups_.push_back(std::move(lookup));
  }

  std::vector<Lookup>& lookups() { return lookups_; }

 private:
  bool is_new(const std::vector<std::string>& parts) { return seen_.insert(join(parts, "\n")).second; }

  const std::vector<std::string>& symbols_in(const elf::Object& object) {
    const auto [entry, inserted] = symbols_by_file_.try_emplace(&object);
    if (inserted) {
      const std::string name = query_.substr(0, query_.find('@'));
      entry->second = symbols_named(object, qualified_name(name), false);
      // With parameters, it is that overload alone.
      std::erase_if(entry->second, [&](const std::string& symbol) {
        return contains(name, "(") && without_spaces(elf::demangle(symbol)) != without_spaces(name);
      });
      // A name that only looks like C++ may be a symbol as it stands.
      if (entry->second.empty() && qualified_name(name) != name) {
        entry->second = symbols_named(object, name, false);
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
      const std::string via(to_string(run.object(id).via));
      const std::vector<std::string> versions = versions_defined(*file, binding.symbol);
      if (path == lookup.result) {
        lookup.candidates.push_back({path, via, "chosen", "the first in scope to define it"});
      } else if (!versions.empty()) {
        lookup.candidates.push_back({path, via, binding.object == kNoObject ? "skipped" : "lost",
                                     binding.object == kNoObject ? "defines it"
                                     : !defines(*file, wanted)
                                         ? "defines it under version " + join(versions, ", ")
                                     : lookup.result.empty() ? "defines it, but is not in the asker's scope"
                                                             : "defines it too, later or in another scope"});
      } else if (lookup.result.empty()) {
        add_unloaded_copies(run, id, wanted, lookup);
      }
    }
    return lookup;
  }

  void add_unloaded_copies(const Run& run, ObjectId id, const MissingSymbol& wanted, Lookup& lookup) const {
    bool is_listed = false;
    for (const std::string& path : analysis_.catalog.copies_of(analysis_.view(), run.name_of(id))) {
      if (const elf::Object* copy = analysis_.store().find(analysis_.view(), path);
          copy != nullptr && defines(*copy, wanted)) {
        if (!std::exchange(is_listed, true)) {
          lookup.candidates.push_back({run.path_of(id), std::string(to_string(run.object(id).via)), "absent",
                                       "loaded, and lacks it: " + why_chosen(analysis_, run, id)});
        }
        lookup.candidates.push_back({path, "", "lost", "defines it, but the other copy was loaded"});
      }
    }
  }

  const Analysis& analysis_;
  std::string query_;
  StringSet seen_;
  std::map<const elf::Object*, std::vector<std::string>> symbols_by_file_;
  std::vector<Lookup> lookups_;
};

}  // namespace

Report why(const std::string& name, const Subject& subject, const Options& options, const Control& control) {
  if (name.empty()) {
    throw Failure("why: the name is empty");
  }
  Analysis analysis(subject, options, control);
  const Outcome outcome(analysis);
  std::vector<const Run*> runs;
  for (const Run& run : outcome.runs) {
    if (run.process && !run.process->is_static() && run.plan->kind != Plan::Kind::import_pair) {
      runs.push_back(&run);
    }
  }
  Inquiry inquiry(analysis, name);
  for (const Run* run : runs) {
    inquiry.add_searches(*run);
  }
  Report report{.command = "why", .assumptions = report_of(analysis, outcome).assumptions};
  const bool is_library = !inquiry.lookups().empty() || stack::is_library_name(name);
  for (const Run* run : is_library ? std::vector<const Run*>() : runs) {
    control.checkpoint();
    inquiry.add_references(*run);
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

}  // namespace elfcheck::diagnose
