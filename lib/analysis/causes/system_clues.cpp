// Causes that lie in the system, and not in the files that meet.
#include <algorithm>

#include "causes/causes.hpp"
#include "fs/path.hpp"

namespace elfcheck::causes {
namespace {

using Kind = Clue::Kind;

/// "glibc" or "musl"; empty if the file names neither.
std::string libc_of(const elf::Object& file) {
  std::vector<std::string> names{file.interpreter.value_or("")};
  std::ranges::transform(file.dynamic.dependencies, std::back_inserter(names), &elf::Dependency::name);
  for (const std::string& name : names) {
    if (contains(name, "musl-")) {
      return "musl";
    }
    if (contains(name, "ld-linux") || name == "libc.so.6") {
      return "glibc";
    }
  }
  return {};
}

void note_other_libc(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  const elf::Object* file = facts.file(fault.object);
  const std::string own = file != nullptr ? libc_of(*file) : "";
  const auto is_there = [&](const char* pattern) { return !facts.view().glob("/", pattern).empty(); };
  const bool is_other = fault.code == Code::interpreter_not_found
                            ? !own.empty() && is_there(own == "musl" ? "lib*/ld-linux*" : "lib/ld-musl-*")
                        : own == "musl" ? contains(fault.library, "musl-")
                                        : own == "glibc" && fault.run->process->loader_name() == "musl";
  if (is_other) {
    cause.clues.push_back({Kind::other_libc, fault.object, own});
  }
}

void note_cache(const Facts& facts, Cause& cause) {
  for (const loader::Attempt& attempt : cause.fault.failed_search()->attempts) {
    if (attempt.via != loader::Via::cache) {
      continue;
    }
    if (!attempt.path.empty() && !facts.view().exists(attempt.path)) {
      cause.clues.push_back({Kind::gone_from_cache, attempt.path});
    }
    for (Clue& clue : cause.clues) {
      for (const loader::ConfiguredDirectory& folder : facts.configured) {
        if (clue.kind == Kind::off_path &&
            facts.view().same_file(folder.directory, fs::parent_of(clue.path))) {
          clue = {Kind::not_in_cache, clue.path, folder.listed_in};
        }
      }
    }
  }
}

void note_secure_mode(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  const elf::Object* file = facts.file(fault.object);
  if (!facts.library_path.empty() ||
      (file != nullptr &&
       contains(file->dynamic.runpath.value_or(file->dynamic.rpath.value_or("")), "ORIGIN"))) {
    const std::string program = fault.run->path_of(loader::kProgram);
    cause.clues.push_back(
        {Kind::secure_mode, program, std::string(simulate::privilege_of(facts.view(), program))});
  }
}

}  // namespace

void add_system_clues(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  if (!fault.is_load_failure()) {
    return;
  }
  note_other_libc(facts, cause);
  if (fault.failed_search() != nullptr) {
    note_cache(facts, cause);
  }
  if (facts.options.secure || fault.run->plan.is_secure) {
    note_secure_mode(facts, cause);
  }
}

}  // namespace elfcheck::causes
