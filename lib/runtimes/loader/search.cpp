#include "loader/search.hpp"

#include <elf.h>

#include <utility>

#include "loader/path_list.hpp"

namespace elfcheck::loader {
namespace {

constexpr std::uint32_t kSetUserId = 04000;

// Each try_ method returns true once the search is over, for better or worse.
class Searcher {
 public:
  Searcher(const State& state, const std::string& name, ObjectId requester, Search::Cause cause)
      : state_(state), traits_(state.traits()), name_(name), requester_(requester), cause_(cause) {}

  Found run() && {
    found_.error = traits_.musl ? std::errc::no_such_file_or_directory : state_.last_error;
    if (contains(name_, "/")) {
      const auto path = traits_.musl ? name_ : expand_tokens(state_, requester_, name_);
      try_file(path.value_or(""), Via::path);
    } else if (traits_.musl) {
      try_musl_places();
    } else {
      try_glibc_places();
    }
    return std::move(found_);
  }

 private:
  bool try_glibc_places() {
    const elf::Object* file = state_.objects[requester_].file;
    const bool has_runpath = file != nullptr && file->dynamic.runpath;
    const bool no_defaults = file != nullptr && (file->dynamic.flags_1 & DF_1_NODEFLIB) != 0;
    return (!has_runpath && try_rpath_chain(requester_, true)) ||
           try_list(state_.library_path.get(), Via::library_path) ||
           try_list(state_.links[requester_].runpath.get(), Via::runpath, requester_) ||
           (!is_secure_preload() && try_cache(no_defaults)) ||
           (!no_defaults && try_list(&state_.loader->default_directories(), Via::default_directory));
  }

  bool try_musl_places() {
    // musl's dlopen does not know its caller, and a preload has no requester.
    const ObjectId first = cause_ == Search::Cause::dlopen ? kProgram : requester_;
    return try_list(state_.library_path.get(), Via::library_path) ||
           (cause_ != Search::Cause::preload && try_rpath_chain(first, false)) ||
           try_list(&state_.loader->default_directories(), Via::default_directory);
  }

  bool try_rpath_chain(ObjectId first, bool end_with_program) {
    for (ObjectId owner = first; owner != kNoObject; owner = state_.links[owner].rpath_ancestor) {
      if (try_rpath(owner)) {
        return true;
      }
      end_with_program = end_with_program && owner != kProgram;
    }
    return end_with_program && try_rpath(kProgram);
  }

  bool try_rpath(ObjectId owner) {
    const Directories* directories = state_.links[owner].rpath.get();
    return directories != nullptr &&
           try_list(directories, state_.objects[owner].file->dynamic.runpath ? Via::runpath : Via::rpath,
                    owner);
  }

  bool try_cache(bool no_defaults) {
    const Cache::Choice& choice = state_.loader->cached(name_, state_.cpu_level);
    found_.depends_on_cpu = found_.depends_on_cpu || choice.depends_on_cpu;
    if (state_.loader->cache().size() == 0 && !state_.known_absent.contains(nullptr)) {
      found_.newly_absent.push_back(nullptr);
      found_.error = std::errc::no_such_file_or_directory;
    }
    if (choice.path.empty()) {
      found_.attempts.push_back({.via = Via::cache});
      return false;
    }
    if (no_defaults && is_beneath_default_directory(traits_, choice.path)) {
      found_.attempts.push_back({Via::cache, kNoObject, std::string(choice.path), Attempt::Outcome::skipped,
                                 "the requester is linked with -z nodefaultlib"});
      return false;
    }
    return try_file(std::string(choice.path), Via::cache);
  }

  bool try_list(const Directories* directories, Via via, ObjectId owner = kNoObject) {
    if (directories == nullptr) {
      return false;
    }
    for (const Directory* directory : *directories) {
      if (!directory->exists && directory->prefix.starts_with('/') && !traits_.musl) {
        pass_over(*directory, via, owner);
        continue;
      }
      if (is_past_tracing() && directory->subfolders.empty() &&
          state_.system->view().surely_lacks(directory->prefix, name_)) {
        ++found_.untraced;
        found_.error = std::errc::no_such_file_or_directory;
        continue;
      }
      if (try_subfolders(*directory, via, owner) || try_file(directory->prefix + name_, via, owner)) {
        return true;
      }
      if (!is_ordinary_miss()) {
        Attempt& attempt = found_.attempts.back();
        attempt.outcome = traits_.musl ? Attempt::Outcome::fatal : Attempt::Outcome::skipped;
        attempt.reason = describe(found_.error) + ", which ends the search of this list";
        return traits_.musl;
      }
    }
    return false;
  }

  bool is_past_tracing() const { return state_.attempts > kMaxTracedAttempts && !found_.attempts.empty(); }

  // glibc remembers this of absolute entries only, as the working directory may change.
  void pass_over(const Directory& directory, Via via, ObjectId owner) {
    if (is_past_tracing()) {
      ++found_.untraced;
    } else {
      found_.attempts.push_back({via, owner, directory.prefix + name_});
    }
    if (!state_.known_absent.contains(&directory)) {
      found_.newly_absent.push_back(&directory);
      found_.error = directory.error;
    }
  }

  bool try_subfolders(const Directory& directory, Via via, ObjectId owner) {
    for (const Subfolder& subfolder : directory.subfolders) {
      std::string path = directory.prefix + subfolder.path + name_;
      if (!state_.system->view().exists(path)) {
        continue;
      }
      found_.depends_on_cpu = found_.depends_on_cpu || subfolder.level > 1;
      if (subfolder.level > state_.cpu_level) {
        found_.attempts.push_back({via, owner, std::move(path), Attempt::Outcome::skipped,
                                   "for " + cpu_name(subfolder.level) + " processors"});
      } else if (try_file(std::move(path), via, owner)) {
        return true;
      }
    }
    return false;
  }

  bool is_ordinary_miss() const {
    const std::errc error = found_.error;
    if (error == std::errc::no_such_file_or_directory || error == std::errc::permission_denied) {
      return true;
    }
    if (traits_.musl) {
      return error == std::errc::not_a_directory || error == std::errc::filename_too_long;
    }
    return error == std::errc::not_a_directory && traits_.passes_over_non_directories;
  }

  bool is_secure_preload() const { return state_.settings->secure && cause_ == Search::Cause::preload; }

  std::optional<Objection> judge(const fs::Node& node, Via via) {
    if (node.status.type == FileType::directory) {
      return Objection{
          .reason = "cannot read file data", .error = std::errc::is_a_directory, .names_path = true};
    }
    if (node.status.type != FileType::regular) {
      return Objection{.kind = Problem::Kind::damaged_file, .reason = "a FIFO, socket or device, not a file"};
    }
    const auto file = state_.system->store().open(state_.system->view(), node);
    if (!file) {
      return Objection{.reason = "cannot be opened", .error = file.error(), .skip = true};
    }
    if (auto objection = judge_header(traits_, **file)) {
      return objection;
    }
    if (is_secure_preload() && via != Via::path && (node.status.mode & kSetUserId) == 0) {
      return Objection{.reason = "a privileged program preloads only set-user-ID libraries", .skip = true};
    }
    found_.file = *file;
    return std::nullopt;
  }

  bool try_file(std::string path, Via via, ObjectId owner = kNoObject) {
    const auto node = state_.system->view().resolve(path);
    Attempt& attempt = found_.attempts.emplace_back(Attempt{via, owner, std::move(path)});
    if (!node) {
      found_.error = node.error();
      return false;
    }
    found_.error = {};
    const std::optional<Objection> objection = judge(*node, via);
    if (!objection) {
      attempt.outcome = Attempt::Outcome::chosen;
      return true;
    }
    attempt.reason = objection->reason;
    if (!objection->skip) {
      attempt.outcome = Attempt::Outcome::fatal;
      found_.objection = objection;
      return true;
    }
    attempt.outcome = Attempt::Outcome::skipped;
    found_.error = objection->error == std::errc{} ? std::errc::no_such_file_or_directory : objection->error;
    found_.saw_wrong_class = found_.saw_wrong_class || objection->wrong_class;
    return false;
  }

  const State& state_;
  const Traits& traits_;
  const std::string& name_;
  ObjectId requester_;
  Search::Cause cause_;
  Found found_;
};

}  // namespace

Found search_files(const State& state, const std::string& name, ObjectId requester, Search::Cause cause) {
  return Searcher(state, name, requester, cause).run();
}

}  // namespace elfcheck::loader
