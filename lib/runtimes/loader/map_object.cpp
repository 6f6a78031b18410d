#include "loader/map_object.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <utility>

#include "fs/path.hpp"
#include "loader/messages.hpp"
#include "loader/search.hpp"
#include "support/failure.hpp"

namespace elfcheck::loader {
namespace {

bool names_interpreter(const State& state, std::string_view name) {
  if (!state.traits().musl) {
    return name == state.loader->path() || name == state.loader->file().dynamic.soname;
  }
  // musl is one file, which answers to every library that POSIX names.
  for (const std::string_view prefix :
       {"libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."}) {
    if (name.starts_with(prefix)) {
      return true;
    }
  }
  return name == state.loader->path();
}

// musl will not have a second C library in the process, under whatever name.
bool is_c_library(const State& state, const elf::Object& file) {
  if (&file == &state.loader->file()) {
    return true;
  }
  const elf::SymbolTable& table = file.symbols().table;
  return table.definition_of("__libc_start_main") != nullptr && table.definition_of("stdin") != nullptr;
}

class Mapper {
 public:
  Mapper(State& state, const std::string& name, ObjectId requester, Search::Cause cause)
      : state_(state),
        musl_(state.traits().musl),
        id_(static_cast<SearchId>(state.searches.size())),
        search_(state.searches.emplace_back(Search{name, cause, requester, state.step})) {}

  Mapped run(bool noload) {
    if (names_interpreter(state_, search_.name)) {
      return use_interpreter();
    }
    if (const auto known = state_.names.find(search_.name); known != state_.names.end()) {
      known->second.recorded = true;
      return reuse(known->second.object);
    }
    if (!musl_ && search_.name == state_.traits().machine->vdso) {
      return assume();
    }
    Found found = search_files(state_, search_.name, search_.requester, search_.cause);
    keep_trace(found);
    if (found.objection) {
      return refuse(*found.objection, noload);
    }
    if (found.file == nullptr) {
      return !noload && any_glob_matches(state_.settings->assumed_libraries, search_.name)
                 ? assume()
                 : miss(found, noload);
    }
    if (const auto same = state_.by_file.find(found.file); same != state_.by_file.end()) {
      add_alias(same->second);
      return reuse(same->second);
    }
    if (noload) {
      return musl_ ? miss(found, noload) : Mapped{};
    }
    if (const auto objection = judge_mapping(state_, *found.file)) {
      search_.attempts.back().outcome = Attempt::Outcome::fatal;
      search_.attempts.back().reason = objection->reason;
      return refuse(*objection, noload);
    }
    return musl_ && is_c_library(state_, *found.file) ? use_interpreter() : load(*found.file);
  }

 private:
  void keep_trace(Found& found) {
    search_.attempts = std::move(found.attempts);
    state_.last_error = found.error;
    state_.known_absent.insert(found.newly_absent.begin(), found.newly_absent.end());
    state_.attempts += search_.attempts.size() + found.untraced;
    if (state_.attempts > kMaxAttempts) {
      throw Failure(fmt::format("{}: its searches try more paths than the limit of {}",
                                state_.objects[kProgram].path, kMaxAttempts));
    }
    if (found.depends_on_cpu && state_.settings->cpu.empty()) {
      add_once(state_.assumptions,
               fmt::format("The processor is taken to be {}, which decides among glibc-hwcaps folders.",
                           cpu_name(state_.cpu_level)));
    }
  }

  Mapped reuse(ObjectId id) {
    search_.result = id;
    search_.reused = true;
    return {id};
  }

  ObjectId add(std::string path, const elf::Object* file, Via via) {
    // An opened object does not inherit its caller's RPATH, and musl's preloads inherit none.
    ObjectId parent = search_.requester;
    if (search_.cause == Search::Cause::dlopen) {
      parent = musl_ ? kProgram : kNoObject;
    } else if (search_.cause == Search::Cause::preload && musl_) {
      parent = kNoObject;
    }
    std::string origin = musl_ ? std::string(fs::parent_of(path)) : origin_of(state_.system->view(), path);
    search_.result = state_.add_object({search_.name, std::move(path), file, via, search_.requester, id_},
                                       parent, std::move(origin));
    return search_.result;
  }

  Mapped use_interpreter() {
    if (state_.interpreter != kNoObject) {
      return reuse(state_.interpreter);
    }
    const elf::Object& file = state_.loader->file();
    state_.interpreter = add(state_.loader->path(), &file, Via::interpreter);
    if (!musl_) {
      state_.add_name(state_.loader->path(), state_.interpreter, true);
      state_.add_name(file.dynamic.soname.value_or(state_.loader->path()), state_.interpreter, true);
    }
    return {state_.interpreter};
  }

  Mapped assume() {
    const ObjectId id = add(search_.name, nullptr, Via::assumed);
    state_.add_name(search_.name, id, true);
    return {id};
  }

  void add_alias(ObjectId id) {
    if (!musl_) {
      state_.add_name(search_.name, id, true);
    } else if (!contains(search_.name, "/") && !std::exchange(state_.links[id].has_short_name, true)) {
      state_.add_name(fs::name_of(state_.objects[id].path), id, true);
    }
  }

  Mapped load(const elf::Object& file) {
    const Attempt& chosen = search_.attempts.back();
    const ObjectId id = add(chosen.path, &file, chosen.via);
    state_.by_file.emplace(&file, id);
    add_alias(id);
    if (!musl_) {
      state_.add_name(chosen.path, id, true);
      if (file.dynamic.soname && file.dynamic.soname != search_.name) {
        state_.add_name(*file.dynamic.soname, id, false);
      }
      state_.stack_is_executable =
          state_.stack_is_executable || wants_executable_stack(*state_.traits().machine, file);
    }
    return {id};
  }

  std::string musl_message(std::errc error, bool noload) const {
    if (noload) {
      return fmt::format("Library {} is not already loaded", search_.name);
    }
    std::string message =
        fmt::format("Error loading shared library {}: {}", search_.name, error_text(state_, error));
    if (search_.cause == Search::Cause::needed) {
      message += fmt::format(" (needed by {})", state_.name_of(search_.requester));
    }
    return message;
  }

  std::string glibc_message(std::string_view object, std::string_view reason, std::errc error) const {
    return glibc_error(state_, object,
                       error == std::errc{} ? std::string(reason)
                                            : fmt::format("{}: {}", reason, error_text(state_, error)));
  }

  Problem problem(Problem::Kind kind, std::string_view reason) const {
    return {.kind = kind,
            .reason = std::string(reason),
            .object = search_.requester,
            .library = search_.name,
            .search = id_};
  }

  Mapped miss(const Found& found, bool noload) {
    const bool wide = state_.traits().machine->elf_class == ELFCLASS64;
    const std::string_view wrong_class = wide ? "wrong ELF class: ELFCLASS32" : "wrong ELF class: ELFCLASS64";
    Problem missing = problem(Problem::Kind::library_not_found,
                              found.saw_wrong_class ? wrong_class : "cannot open shared object file");
    missing.message = musl_ ? musl_message(found.error, noload)
                            : glibc_message(search_.name, missing.reason,
                                            found.saw_wrong_class ? std::errc{} : found.error);
    if (!state_.tracing || musl_ || search_.cause == Search::Cause::preload) {
      return {.problem = std::move(missing)};
    }
    const ObjectId placeholder = add(search_.name, nullptr, Via::path);
    state_.links[placeholder].is_placeholder = true;
    return {placeholder, std::move(missing)};
  }

  Mapped refuse(const Objection& objection, bool noload) const {
    Problem refused = problem(objection.kind, objection.reason);
    refused.path = search_.attempts.back().path;
    if (objection.kind != Problem::Kind::damaged_file) {
      refused.message = musl_ ? musl_message(objection.error, noload)
                              : glibc_message(objection.names_path ? refused.path : search_.name,
                                              objection.reason, objection.error);
    }
    return {.problem = std::move(refused)};
  }

  State& state_;
  bool musl_;
  SearchId id_;
  Search& search_;
};

}  // namespace

Mapped map_object(State& state, const std::string& name, ObjectId requester, Search::Cause cause,
                  bool noload) {
  return Mapper(state, name, requester, cause).run(noload);
}

Search probe_object(const State& state, const std::string& name, ObjectId caller, bool ignore_loaded) {
  Search search{name, Search::Cause::dlopen, caller, state.step + 1};
  if (const auto known = state.names.find(name); !ignore_loaded && known != state.names.end()) {
    search.result = known->second.object;
  } else if (!ignore_loaded && names_interpreter(state, name) && state.interpreter != kNoObject) {
    search.result = state.interpreter;
  } else {
    Found found = search_files(state, name, caller, search.cause);
    search.attempts = std::move(found.attempts);
    if (const auto same = state.by_file.find(found.file); same != state.by_file.end()) {
      search.result = same->second;
    } else if (const auto objection =
                   found.file == nullptr ? std::nullopt : judge_mapping(state, *found.file)) {
      search.attempts.back().outcome = Attempt::Outcome::fatal;
      search.attempts.back().reason = objection->reason;
    }
  }
  search.reused = search.result != kNoObject;
  return search;
}

}  // namespace elfcheck::loader
