#include "capture/likely_questions.hpp"

#include <algorithm>
#include <set>

#include "fs/path.hpp"
#include "inventory/inventory.hpp"
#include "support/failure.hpp"

namespace elfcheck::capture {
namespace {

using target::Question;

constexpr std::size_t kMaxFoldersTried = 40;

/// A question that the target refuses is recorded up to the refusal, which its snapshot then repeats.
template <typename Work>
void ask(const Work& work) {
  try {
    work();
  } catch (const Failure&) {
    return;
  } catch (const Unanswerable&) {
    return;
  }
}

/// Reads each copy of each library that is asked for, and what those copies would ask for in turn.
class Copies {
 public:
  explicit Copies(const Facts& facts) : facts_(facts) {}

  void add_name(std::string_view name) {
    if (names_.emplace(fs::name_of(name)).second) {
      const auto copies = facts_.catalog->by_name().find(fs::name_of(name));
      if (copies != facts_.catalog->by_name().end()) {
        std::ranges::for_each(copies->second, [&](const std::string& path) { add_file(path); });
      }
    }
  }

  void add_file(const std::string& path) {
    if (paths_.insert(path).second) {
      pending_.push_back(path);
    }
  }

  /// Gives the folders that hold a copy which is none of `loaded`.
  std::set<std::string> read_all(const std::set<const elf::Object*>& loaded) {
    std::set<std::string> folders;
    while (!pending_.empty()) {
      const std::vector<std::string> paths = std::exchange(pending_, {});
      std::vector<std::vector<std::string>> wanted(paths.size());
      facts_.control.for_each(paths.size(), [&](std::size_t i) { ask([&] { wanted[i] = read(paths[i]); }); });
      for (std::size_t i = 0; i < paths.size(); ++i) {
        std::ranges::for_each(wanted[i], [&](const std::string& name) { add_name(name); });
        if (names_.contains(fs::name_of(paths[i])) && !loaded.contains(facts_.file(paths[i]))) {
          folders.emplace(fs::parent_of(paths[i]));
        }
      }
    }
    return folders;
  }

 private:
  std::vector<std::string> read(const std::string& path) const {
    facts::lookalike_at(facts_.view(), path);
    const elf::Object* file = facts_.file(path);
    if (file == nullptr) {
      return {};
    }
    file->symbols();
    facts_.hides(path, "");
    facts_.kernels(path);
    facts_.static_runtime(path);
    facts_.releases->is_stub_driver(facts_.view(), path);
    facts_.releases->in_header(facts_.view(), path);
    causes::describe_file(facts_, causes::Involved::Part::has, path);
    std::vector<std::string> names;
    std::ranges::transform(file->dynamic.dependencies, std::back_inserter(names), &elf::Dependency::name);
    for (const machine_code::DlopenCall& call :
         facts_.dlopen_calls(path).value_or(std::vector<machine_code::DlopenCall>())) {
      names.push_back(call.name);
    }
    return names;
  }

  const Facts& facts_;
  StringSet names_;
  StringSet paths_;
  std::vector<std::string> pending_;
};

/// Gives the folders that would change what is loaded if they were on the search path.
std::set<std::string> read_copies(const commands::Outcome& outcome) {
  std::vector<std::string> folders;
  std::set<const elf::Object*> loaded;
  std::vector<std::string> names;
  std::vector<std::string> paths;
  for (const rules::Judged& judged : outcome.runs) {
    if (const simulate::Run& run = *judged.run; run.process) {
      std::ranges::transform(run.process->searches(), std::back_inserter(names), &loader::Search::name);
      for (loader::ObjectId id = 0; id < run.process->objects().size(); ++id) {
        if (run.object(id).file != nullptr && loaded.insert(run.object(id).file).second) {
          add_once(folders, std::string(fs::parent_of(paths.emplace_back(run.path_of(id)))));
        }
      }
    }
  }
  for (const Python& python : outcome.facts.contents->pythons) {
    for (const std::string& library : python.packages.libraries) {
      add_once(folders, std::string(fs::parent_of(paths.emplace_back(library))));
    }
  }
  const Facts facts = facts::with_folders(outcome.facts, folders);
  Copies copies(facts);
  std::ranges::for_each(names, [&](const std::string& name) { copies.add_name(name); });
  std::ranges::for_each(paths, [&](const std::string& path) { copies.add_file(path); });

  // Any of these may be put on the search path, where the loader and the search for fixes look around in it.
  std::set<std::string> seen(folders.begin(), folders.end());
  for (const auto& [name, named] : facts.catalog->by_name()) {
    for (const std::string& path : named) {
      seen.emplace(fs::parent_of(path));
      facts.view().exists(path);
    }
  }
  for (const std::string& folder : seen) {
    facts.view().glob(folder, "glibc-hwcaps/*/*");
    cuda::find_toolkits(facts.view(), facts.subject.variables, {folder});
  }
  return copies.read_all(loaded);
}

void ask_of(Subject subject, const Options& options, const Facts& first) {
  const Control& control = first.control;
  target::apply_start(subject, options);
  const Facts facts = facts::gather(subject, options, control, &first);
  ask([&] { commands::check(facts); });
  ask([&] { commands::inventory(facts); });
  std::set<std::string> rivals = read_copies(commands::run_scenarios(facts, simulate::plan_scenarios(facts)));
  std::vector<std::string> search_paths{""};
  std::copy_n(rivals.begin(), std::min(rivals.size(), kMaxFoldersTried), std::back_inserter(search_paths));
  for (const std::string& search_path : search_paths) {
    Subject changed = subject;
    changed.variables["LD_LIBRARY_PATH"] = search_path;
    changed.variables.erase("LD_PRELOAD");
    ask([&] { commands::check(facts::gather(changed, options, control, &facts)); });
  }
}

void ask_each_import(Subject subject, const Options& options, const Facts& first) {
  const Control& control = first.control;
  target::apply_start(subject, options);
  const Facts facts = facts::gather(subject, options, control, &first);
  const std::vector<std::string> modules = modules_to_import(facts);
  control.for_each(modules.size(), [&](std::size_t i) {
    Facts one = facts;
    one.imports = {modules[i]};
    ask([&] { commands::check(one); });
  });
}

}  // namespace

std::vector<std::string> modules_to_import(const Facts& facts) {
  std::set<std::string> modules;
  for (const Python& python : facts.contents->pythons) {
    std::vector<std::string> sites = python.environment.site_folders;
    // Of the user's project, a snapshot of one script holds only the files that the script imports.
    const bool has_all = python.checks_all_packages || facts.options.with_own_source;
    std::erase_if(sites, [&](const std::string& site) {
      return !has_all && has(python.environment.added_folders, site);
    });
    for (const python::Package& package : python.packages.importable) {
      if (has_all || (!package.paths.empty() && has(sites, fs::parent_of(package.paths[0])))) {
        modules.insert(package.name);
      }
    }
    // Packages without native code are not among those.
    for (const std::string& folder : sites) {
      for (const char* pattern : {"*.py", "*/__init__.py"}) {
        for (const std::string& path : facts.view().glob(folder, pattern)) {
          const std::string inside = path.substr(folder.size() + 1);
          modules.insert(inside.substr(0, inside.find_first_of("./")));
        }
      }
    }
  }
  return {modules.begin(), modules.end()};
}

void ask_likely_questions(const target::RecordedTarget& recorded, const Facts& first) {
  // Whoever opens the snapshot may want the findings and the fixes that its maker left out.
  Options fullest = recorded.options;
  fullest.ignore.clear();
  fullest.find_fixes = true;
  fullest.read_all_code = true;
  const Subject& own = recorded.subjects.at(target::question_in(fullest));
  std::vector<Options> variants{fullest};
  if (fullest.gpus.empty()) {
    // What a missing GPU library means depends on this, and so does the evidence that is sought.
    variants.emplace_back(fullest).gpus = {"3.0"};
  }
  if (own.place == Subject::Place::image && fullest.driver.empty()) {
    // Any driver brings in the GPU runtime, and its rules.
    variants.emplace_back(fullest).driver = "1";
  }
  for (const Options& options : variants) {
    ask([&] { ask_of(own, options, first); });
    Options plain = options;
    plain.imports.clear();
    plain.dlopen.clear();
    if (const auto found = recorded.subjects.find(Question::plain);
        found != recorded.subjects.end() && !options.imports.empty()) {
      ask([&] { ask_of(found->second, plain, first); });
    }
    if (const auto found = recorded.subjects.find(Question::imports); found != recorded.subjects.end()) {
      ask([&] { ask_each_import(found->second, plain, first); });
    }
  }
  // So that a path from another machine, as in a log, is known to be absent.
  (void)own.files->list("/");
}

}  // namespace elfcheck::capture
