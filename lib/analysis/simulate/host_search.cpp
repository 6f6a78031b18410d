#include "simulate/host_search.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "simulate/host_candidates.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

using loader::Problem;
using Lacks = std::vector<Problem>;

constexpr std::size_t kMaxPrograms = 12;
constexpr std::size_t kMaxLibrariesTried = 12;

/// Empty unless all that the load lacks is names that a host could supply.
Lacks lacks_of(const loader::Step& result) {
  Lacks lacks;
  std::ranges::copy_if(result.problems, std::back_inserter(lacks), &Problem::fatal);
  const bool are_names = std::ranges::all_of(lacks, [](const Problem& problem) {
    return problem.kind == Problem::Kind::library_not_found ||
           (problem.kind == Problem::Kind::undefined_symbol && problem.library.empty());
  });
  return result.root != loader::kNoObject && are_names ? lacks : Lacks();
}

std::size_t count_supplied(const elf::Object& file, const Lacks& lacks) {
  return std::ranges::count_if(lacks, [&](const Problem& lack) {
    return lack.symbol.empty() ? file.is_program() && needs(file, lack.library)
                               : facts::defines(file, {lack.symbol});
  });
}

class HostSearch {
 public:
  HostSearch(const Run& alone, const Step& step, Lacks lacks)
      : alone_(alone), facts_(*alone.facts), step_(step), lacks_(std::move(lacks)) {
    std::vector<std::string> symbols;
    std::ranges::transform(lacks_, std::back_inserter(symbols), &Problem::symbol);
    HostCandidates found = host_candidates(facts_, alone.plan.path, symbols);
    candidates_ = std::move(found.files);
    left_out_of_ = std::move(found.left_out_of);
  }

  /// A folder of which a limit left likely files untried; empty if there is none.
  const std::string& left_out_of() const { return left_out_of_; }

  std::optional<Run> find() {
    std::vector<const HostCandidate*> likely = programs();
    if (likely.size() > kMaxPrograms) {
      left_out_of_ = fs::parent_of(likely[kMaxPrograms]->path);
      likely.resize(kMaxPrograms);
    }
    std::optional<Hosted> likeliest;
    for (const HostCandidate* program : likely) {
      Hosted hosted = in_program(*program);
      if (hosted.loads && hosted.has_opener) {
        return finish(std::move(hosted));
      }
      // A program exports names for its plug-ins alone, so what fails there is the real failure.
      if (!likeliest && hosted.has_opener && 2 * count_supplied(*program->file, lacks_) > lacks_.size()) {
        likeliest = std::move(hosted);
      }
    }
    Hosted hosted{alone_};
    add_libraries(hosted, lacks_);
    if (hosted.loads && hosted.has_opener) {
      return finish(std::move(hosted));
    }
    if (likeliest) {
      return finish(*std::move(likeliest));
    }
    return std::nullopt;
  }

 private:
  /// A process just before the step.
  struct Hosted {
    Run run;
    std::vector<std::string> suppliers;
    /// One of them calls dlopen, or needs the library.
    bool has_opener = false;
    bool loads = false;
  };

  /// Those come first that define the most, with the candidates that they link.
  std::vector<const HostCandidate*> programs() const {
    StringMap<std::size_t> by_soname;
    for (const HostCandidate& each : candidates_) {
      if (!each.file->is_program()) {
        by_soname.try_emplace(each.file->dynamic.soname.value_or(std::string(fs::name_of(each.path))),
                              count_supplied(*each.file, lacks_));
      }
    }
    std::multimap<std::size_t, const HostCandidate*, std::greater<>> ranked;
    for (const HostCandidate& each : candidates_) {
      if (!each.file->is_program() || !each.file->interpreter) {
        continue;
      }
      std::size_t supplied = count_supplied(*each.file, lacks_);
      for (const elf::Dependency& needed : each.file->dynamic.dependencies) {
        const auto library = by_soname.find(needed.name);
        supplied += library != by_soname.end() ? library->second : 0;
      }
      if (supplied != 0 || each.is_related) {
        ranked.emplace(supplied, &each);
      }
    }
    std::vector<const HostCandidate*> programs;
    programs.reserve(ranked.size());
    for (const auto& [supplied, program] : ranked) {
      programs.push_back(program);
    }
    return programs;
  }

  Hosted in_program(const HostCandidate& program) {
    Hosted hosted{alone_, {program.path}};
    Run& run = hosted.run;
    try {
      run.start(loader::Process::exec(*facts_.system, program.path, facts_.settings()));
    } catch (const Failure&) {
      return {alone_};
    }
    // Many leave the call to a library of theirs.
    hosted.has_opener = std::ranges::any_of(run.live_objects(), [&](loader::ObjectId id) {
      return machine_code::imports_function(*run.object(id).file, "dlopen") || is_plug_in(run, id);
    });
    if (run.stopped) {
      return hosted;
    }
    Lacks left = try_step(hosted);
    // A name alone makes no host.
    if (left.size() == lacks_.size() && count_supplied(*program.file, lacks_) == 0) {
      return {alone_};
    }
    add_libraries(hosted, std::move(left));
    return hosted;
  }

  bool is_plug_in(const Run& run, loader::ObjectId id) const {
    return run.object(id).file == facts_.file(alone_.plan.path);
  }

  /// Gives what it still lacks.
  Lacks try_step(Hosted& hosted) const {
    Run trial = hosted.run;
    const loader::Step result = trial.attempt(step_).result;
    if (!result.succeeded) {
      return lacks_of(result);
    }
    // Where a supplier has loaded it already, dlopen binds nothing more.
    Lacks unbound = trial.process->failing_lazy_calls(result.root);
    std::erase_if(unbound, [&](const Problem& problem) { return !is_plug_in(trial, problem.object); });
    hosted.loads = unbound.empty();
    return unbound;
  }

  void add_libraries(Hosted& hosted, Lacks lacks) {
    // One that fails to load may do so once another is there.
    std::vector<const HostCandidate*> failed;
    for (std::size_t tried = 0; !lacks.empty(); ++tried) {
      const auto supplier = std::ranges::find_if(candidates_, [&](const HostCandidate& each) {
        return !each.file->is_program() && !has(hosted.suppliers, each.path) && !has(failed, &each) &&
               count_supplied(*each.file, lacks) != 0;
      });
      if (supplier == candidates_.end()) {
        return;
      }
      if (tried == kMaxLibrariesTried) {
        left_out_of_ = fs::parent_of(supplier->path);
        return;
      }
      Run& run = hosted.run;
      if (const loader::Step result =
              run.attempt({.names = {supplier->path}, .lazy = true, .global = true}).result;
          !result.succeeded) {
        failed.push_back(&*supplier);
        std::ranges::copy(lacks_of(result), std::back_inserter(lacks));
        continue;
      }
      failed.clear();
      hosted.suppliers.push_back(supplier->path);
      hosted.has_opener =
          hosted.has_opener || machine_code::imports_function(*supplier->file, "dlopen") ||
          std::ranges::any_of(run.live_objects(), [&](loader::ObjectId id) { return is_plug_in(run, id); });
      lacks = try_step(hosted);
    }
  }

  /// Unless its code says otherwise. The nearest caller with a name that varies is taken to open the
  /// plug-ins.
  bool may_open_lazily(const Run& run) const {
    for (const loader::ObjectId id : run.live_objects()) {
      std::vector<machine_code::DlopenCall> calls =
          facts_.dlopen_calls(run.object(id).path).value_or(std::vector<machine_code::DlopenCall>(1));
      std::erase_if(calls, [](const machine_code::DlopenCall& call) {
        return !call.name.empty() && !call.is_pattern();
      });
      if (!calls.empty()) {
        return std::ranges::any_of(calls, [](const machine_code::DlopenCall& call) {
          return (call.flags.value_or(0) & RTLD_NOW) == 0;
        });
      }
    }
    return true;
  }

  Run finish(Hosted hosted) const {
    Run& run = hosted.run;
    run.begin_own();
    if (!run.stopped) {
      Step step = step_;
      step.lazy = !hosted.loads && may_open_lazily(run);
      run.execute(std::move(step));
    }
    run.assumptions.push_back(
        fmt::format("A library that lacks names on its own was checked as a plug-in of {}, which has {}.",
                    join(hosted.suppliers, " and "), hosted.loads ? "them" : "most of them"));
    return std::move(run);
  }

  const Run& alone_;
  const Facts& facts_;
  const Step& step_;
  Lacks lacks_;
  std::vector<HostCandidate> candidates_;
  std::string left_out_of_;
};

}  // namespace

FoundHost find_host(const Run& alone, const Step& step, const loader::Step& failed) {
  Lacks lacks = lacks_of(failed);
  if (lacks.empty()) {
    return {};
  }
  HostSearch search(alone, step, std::move(lacks));
  FoundHost found{search.find()};
  if (!found.run && !search.left_out_of().empty()) {
    found.gap = {gaps::Reason::host_limit, search.left_out_of()};
  }
  return found;
}

}  // namespace elfcheck::simulate
