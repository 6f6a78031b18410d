#include "loader/requirements.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "loader/messages.hpp"

namespace elfcheck::loader {
namespace {

// At start-up these lines have no occasion, and the loader prints them all before it gives up.
std::string version_message(const State& state, ObjectId provider, std::string_view text) {
  return state.step == 0 ? fmt::format("{}: {}: {}", state.program_name(), state.name_of(provider), text)
                         : fmt::format("{}: {}", state.name_of(provider), text);
}

void check_version(const State& state, ObjectId id, const elf::VersionNeed& need, const elf::Version& version,
                   ObjectId provider, Step& step) {
  const std::vector<elf::Version>& offered = state.objects[provider].file->version_definitions;
  if (std::ranges::any_of(offered, [&](const elf::Version& definition) {
        return definition.hash == version.hash && definition.name == version.name;
      })) {
    return;
  }
  Problem problem{.kind = Problem::Kind::version_not_found,
                  .object = id,
                  .library = need.file,
                  .version = version.name,
                  .provider = provider};
  std::string text = fmt::format("version `{}' not found", version.name);
  if (offered.empty()) {
    problem.kind = Problem::Kind::no_version_information;
    text = "no version information available";
  } else if ((version.flags & VER_FLG_WEAK) != 0) {
    problem.kind = Problem::Kind::other_warning;
    problem.reason = text = "weak " + text;
  }
  problem.fatal = problem.kind == Problem::Kind::version_not_found;
  if (problem.fatal || state.step == 0) {
    problem.message =
        version_message(state, provider, fmt::format("{} (required by {})", text, state.name_of(id)));
  }
  step.problems.push_back(std::move(problem));
}

Problem unknown_file(const State& state, ObjectId id, const std::string& file) {
  Problem problem{.kind = Problem::Kind::assertion,
                  .reason = "it needs versions of " + file + ", which is not the name of a loaded library",
                  .object = id,
                  .library = file};
  // The line number differs with each build. Without assertions the loader crashes.
  if (state.traits().has_assertions) {
    problem.message =
        "Inconsistency detected by ld.so: dl-version.c: _dl_check_map_versions: Assertion `needed != NULL' "
        "failed!";
  }
  return problem;
}

void check_relr(const State& state, ObjectId id, Step& step) {
  const elf::Object& file = *state.objects[id].file;
  const bool declared = std::ranges::any_of(file.version_needs, [](const elf::VersionNeed& need) {
    return std::ranges::find(need.versions, "GLIBC_ABI_DT_RELR", &elf::Version::name) != need.versions.end();
  });
  if (!file.dynamic.has_relr || (declared && !state.traits().musl)) {
    return;
  }
  if (!state.traits().supports_relr) {
    step.problems.push_back({.kind = Problem::Kind::other_warning,
                             .fatal = false,
                             .reason = "this loader ignores DT_RELR, so pointers in it stay unrelocated",
                             .object = id,
                             .path = state.objects[id].path});
    return;
  }
  const bool needs_libc =
      std::ranges::any_of(file.dynamic.dependencies, [](const elf::Dependency& dependency) {
        return dependency.tag == DT_NEEDED && dependency.name.starts_with("libc.so.");
      });
  if (!state.traits().musl && needs_libc && !file.version_needs.empty()) {
    const std::string reason = "DT_RELR without GLIBC_ABI_DT_RELR dependency";
    step.problems.push_back({.kind = Problem::Kind::bad_library,
                             .message = glibc_error(state, state.name_of(id), reason),
                             .reason = reason,
                             .object = id,
                             .library = state.objects[id].name,
                             .path = state.objects[id].path});
  }
}

// `missing` has the first search that failed for each name.
void check_needs(const State& state, ObjectId id, const StringMap<SearchId>& missing, Step& step) {
  for (const elf::VersionNeed& need : state.objects[id].file->version_needs) {
    const ObjectId provider = state.named_by_version(need.file);
    // ldd keeps a placeholder for a missing library, which hides a copy that another requester finds later.
    if (const auto miss = missing.find(need.file);
        miss != missing.end() && (provider == kNoObject || miss->second < state.objects[provider].search)) {
      continue;
    }
    if (provider == kNoObject) {
      // What a missing library would have loaded might have answered to the name.
      if (missing.empty() || state.tracing) {
        step.problems.push_back(unknown_file(state, id, need.file));
      }
    } else if (state.objects[provider].file != nullptr) {
      for (const elf::Version& version : need.versions) {
        check_version(state, id, need, version, provider, step);
      }
    }
  }
}

}  // namespace

void check_versions(const State& state, const std::vector<ObjectId>& objects, Step& step) {
  StringMap<SearchId> missing;
  for (const Problem& problem : step.problems) {
    if (problem.fatal) {
      missing.emplace(problem.library, problem.search);
    }
  }
  for (const ObjectId id : objects) {
    if (state.objects[id].file == nullptr) {
      continue;
    }
    if (!state.traits().musl) {
      check_needs(state, id, missing, step);
    }
    check_relr(state, id, step);
  }
}

void check_cpu_level(State& state, const std::vector<ObjectId>& objects, Step& step) {
  if (!state.traits().checks_isa_level) {
    return;
  }
  for (const ObjectId id : objects) {
    const elf::Object* file = state.objects[id].file;
    const int needed = file == nullptr || id == state.interpreter ? 0 : needed_cpu_level(*file);
    if (state.settings->cpu.empty() && needed <= kHighestCpuLevel) {
      // A guess about the processor must not become an error.
      if (needed > 2) {
        add_once(state.assumptions, fmt::format("The processor is taken to support {}, which {} needs.",
                                                cpu_name(needed), state.name_of(id)));
      }
    } else if (needed > state.cpu_level) {
      step.problems.push_back({.kind = Problem::Kind::isa_level,
                               .message = state.name_of(id) + ": CPU ISA level is lower than required",
                               .reason = "needs a CPU of level " + cpu_name(needed) + ", and this one is " +
                                         cpu_name(state.cpu_level),
                               .object = id,
                               .library = state.objects[id].name,
                               .path = state.objects[id].path});
    }
  }
}

}  // namespace elfcheck::loader
