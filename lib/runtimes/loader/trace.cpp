#include "loader/trace.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "loader/bindings.hpp"
#include "loader/steps.hpp"

namespace elfcheck::loader {
namespace {

/// A name must not start a line of its own.
std::string one_line(std::string_view text) { return replace_all(text, "\n", "\\x0a"); }

void add_line(std::string& text, const State& state, std::string_view name, std::string_view path) {
  text.append("\t").append(one_line(name));
  if (name != path || (state.traits().musl && name != state.loader->path())) {
    text.append(" => ").append(one_line(path));
  }
  text.append(state.traits().machine->elf_class == ELFCLASS64 ? " (0x0000000000000000)\n"
                                                              : " (0x00000000)\n");
}

// Where the loader has no words of its own, ldd would crash or fail to start.
void add_message(std::string& text, const Problem& problem) {
  if (!problem.message.empty()) {
    text.append(one_line(problem.message)).append("\n");
  } else if (problem.fatal) {
    text.append(one_line(problem.path.empty() ? problem.library : problem.path))
        .append(": " + problem.reason + "\n");
  }
}

bool is_listed_as_missing(const State& state, const Problem& problem) {
  return problem.kind == Problem::Kind::library_not_found && problem.search != kNoSearch &&
         !state.traits().musl;
}

// glibc goes on past what is missing, but not past what it refuses.
bool ends_the_trace(const State& state, const Problem& problem) {
  return problem.fatal && !state.traits().musl &&
         (problem.search != kNoSearch || problem.kind == Problem::Kind::assertion ||
          problem.kind == Problem::Kind::bad_library);
}

void list_as_glibc(std::string& text, const State& state) {
  if (state.objects[kProgram].file->dynamic.dependencies.empty()) {
    text += "\tstatically linked\n";
    return;
  }
  const std::string_view vdso = state.traits().machine->vdso;
  add_line(text, state, vdso, vdso);
  for (const ObjectId id : std::span(state.list).subspan(1)) {
    const LoadedObject& object = state.objects[id];
    if (state.links[id].is_placeholder) {
      text.append("\t").append(one_line(object.name)).append(" => not found\n");
    } else {
      add_line(text, state, id == state.interpreter ? object.path : object.name, object.path);
    }
  }
}

void list_as_musl(std::string& text, const State& state) {
  add_line(text, state, state.loader->path(), state.loader->path());
  for (const ObjectId id : std::span(state.list).subspan(1)) {
    add_line(text, state, state.objects[id].name, state.objects[id].path);
  }
}

/// glibc relocates the program alone, and takes as many objects from its list as the program has DT_NEEDED
/// entries.
Listing list_unused(State& state, const std::string& text) {
  // In this mode the loader keeps quiet about undefined symbols.
  relocate_at_start_up(state);
  std::set<ObjectId> used{state.interpreter};
  std::ranges::transform(find_bindings(state, kProgram, {}), std::inserter(used, used.end()),
                         &Binding::provider);
  const auto needed = std::ranges::count(state.objects[kProgram].file->dynamic.dependencies, DT_NEEDED,
                                         &elf::Dependency::tag);
  std::string unused;
  for (const ObjectId id :
       std::span(state.list).subspan(1, std::min<std::size_t>(needed, state.list.size() - 1))) {
    const LoadedObject& object = state.objects[id];
    unused += used.contains(id)
                  ? ""
                  : "\t" + one_line(state.links[id].is_placeholder ? object.name : object.path) + "\n";
  }
  return {text + (unused.empty() ? "" : "Unused direct dependencies:\n" + unused), unused.empty()};
}

std::string versions_needed(const State& state) {
  std::string text;
  for (const ObjectId id : state.list) {
    const elf::Object* file = state.objects[id].file;
    if (file == nullptr || file->version_needs.empty()) {
      continue;
    }
    text += "\t" + one_line(state.objects[id].path) + ":\n";
    for (const elf::VersionNeed& need : file->version_needs) {
      const auto provider = std::ranges::find_if(state.objects, [&](const LoadedObject& other) {
        return other.file != nullptr && (other.name == need.file || other.file->dynamic.soname == need.file);
      });
      for (const elf::Version& version : need.versions) {
        const bool is_there =
            provider != state.objects.end() &&
            std::ranges::count(provider->file->version_definitions, version.name, &elf::Version::name) != 0;
        text += "\t\t" +
                one_line(fmt::format("{} ({}) {}=> {}", need.file, version.name,
                                     (version.flags & VER_FLG_WEAK) != 0 ? "[WEAK] " : "",
                                     is_there ? provider->path : "not found")) +
                "\n";
      }
    }
  }
  return text.empty() ? text : "\n\tVersion information:\n" + text;
}

Listing list_unstartable(const State& state) {
  if (state.is_static) {
    const bool dynamic = state.objects[kProgram].file->dynamic.present;
    return {dynamic ? "\tstatically linked\n" : "\tnot a dynamic executable\n", true, dynamic};
  }
  Listing listing{.complete = false};
  const Problem& problem = state.start_up.problems.front();
  if (problem.kind == Problem::Kind::interpreter_not_found ||
      problem.kind == Problem::Kind::interpreter_is_stub) {
    listing.text = "\t" + one_line(problem.library) + " => not found\n";
  } else {
    add_message(listing.text, problem);
  }
  return listing;
}

}  // namespace

Listing trace_loaded_objects(const System& system, const std::string& path, const Settings& given,
                             const LddMode& mode) {
  Settings settings = given;
  settings.bind_now = mode.function_relocations || mode.unused;
  const auto file = system.store().open(system.view(), path);
  if (file && (*file)->is_readable() && !(*file)->dynamic.present) {
    return {"\tnot a dynamic executable\n", true, false};
  }
  const std::unique_ptr<State> state = map_program(system, path, settings);
  if (state->loader == nullptr) {
    return list_unstartable(*state);
  }
  state->tracing = true;
  load_at_start_up(*state);

  Listing listing;
  const std::vector<Problem>& problems = state->start_up.problems;
  if (state->traits().musl) {
    list_as_musl(listing.text, *state);
  }
  for (const Problem& problem : problems) {
    if (is_listed_as_missing(*state, problem)) {
      continue;
    }
    add_message(listing.text, problem);
    if (ends_the_trace(*state, problem)) {
      listing.complete = false;
      return listing;
    }
  }
  if (mode.unused && !state->traits().musl) {
    return list_unused(*state, listing.text);
  }
  if (!state->traits().musl) {
    list_as_glibc(listing.text, *state);
  }
  if (mode.data_relocations || mode.function_relocations) {
    const std::size_t printed = problems.size();
    relocate_at_start_up(*state);
    for (const Problem& problem : std::span(problems).subspan(printed)) {
      add_message(listing.text, problem);
      if (ends_the_trace(*state, problem)) {
        break;
      }
    }
  }
  listing.text += mode.versions && !state->traits().musl ? versions_needed(*state) : "";
  listing.complete = state->start_up.succeeded;
  return listing;
}

}  // namespace elfcheck::loader
