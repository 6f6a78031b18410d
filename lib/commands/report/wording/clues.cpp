// Words for evidence.
#include <fmt/core.h>

#include "elf/demangle.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {

std::string evidence_of(const Facts& facts, const Fault& fault, const causes::Clue& clue) {
  using Kind = causes::Clue::Kind;
  const auto& [kind, path, detail] = clue;
  const std::string loaded = "The loaded " + std::string(fs::name_of(path));
  const std::string readable = elf::demangle(detail);
  constexpr std::size_t kMaxMangled = 80;
  switch (kind) {
    case Kind::came_first:
      return fmt::format("A process holds one {}, and this one came first. On its own, {} would load {}.",
                         fault.library, fault.run->name_of(fault.object_id), path);
    case Kind::other_framework_release:
      return fmt::format("It is linked against {}, and was most likely built for a release other than {}.",
                         path, detail);
    case Kind::other_version:
      return fmt::format("{} defines it under version {}, not {}.", loaded, detail, fault.symbols[0].version);
    case Kind::other_string_abi:
      return fmt::format(
          "{} defines it for the other C++ string ABI, as {}. It was built with _GLIBCXX_USE_CXX11_ABI={:d}, "
          "and the file that needs it with {:d}.",
          loaded, detail, facts::uses_new_string_abi(detail),
          facts::uses_new_string_abi(fault.symbols[0].name));
    case Kind::other_linkage:
      return fmt::format("{} defines {} with {} linkage, so one side lacks an extern \"C\".", loaded,
                         readable.empty() ? detail : readable, readable.empty() ? "C" : "C++");
    case Kind::other_signature:
      return fmt::format("{} defines it with another signature: {}{}.", loaded, readable,
                         detail.size() > kMaxMangled ? "" : " (" + detail + ")");
    case Kind::hidden:
      return loaded + " defines it, but as a hidden or local symbol, which other files cannot use.";
    case Kind::out_of_scope:
      return fmt::format(
          "{} is loaded and defines it, but is out of scope: it was opened without RTLD_GLOBAL.", path);
    case Kind::not_loaded_first:
      return path + " defines it, but is not loaded.";
    case Kind::newest_version:
      return fmt::format("The newest that the loaded {} offers is {}, and {} is needed.", fs::name_of(path),
                         detail, fault.version);
    case Kind::off_path:
      return fmt::format("The file is there, in {}, but the loader does not search that folder.",
                         fs::parent_of(path));
    case Kind::lost_link:
    case Kind::flattened_link:
      return fmt::format("The library is there as {}, but the symlink {} to it was {}.", path, fault.library,
                         kind == Kind::lost_link ? "lost" : "flattened");
    case Kind::other_major: {
      const recipes::ComponentRule* rule = facts.recipes->component_of(fs::name_of(fault.library));
      return fmt::format("{} is there, but is {} and cannot stand in for it.", path,
                         rule != nullptr && rule->named_after_cuda ? "for another CUDA major version"
                                                                   : "of another major version");
    }
    case Kind::lookalike:
      return fmt::format("{} is {}.", path, detail);
    case Kind::other_machine:
      return fmt::format("{} is for another machine: {}.", path, detail);
    case Kind::passed_over:
      return fmt::format("{} is passed over: {}.", path, detail);
    case Kind::not_in_cache:
      return fmt::format("The file is there, and {} lists {}, but ldconfig has not been run since it came.",
                         detail, fs::parent_of(path));
    case Kind::gone_from_cache:
      return fmt::format("ld.so.cache names {}, which is gone: ldconfig has not been run since.", path);
    case Kind::secure_mode:
      return (detail.empty() ? "With --secure" : fmt::format("{} has {}, so for other users", path, detail)) +
             " the loader runs in its secure mode, which ignores LD_LIBRARY_PATH and the program's $ORIGIN.";
    case Kind::other_libc:
      return fmt::format("{} is built for {}, and this system has {}.", fs::name_of(path), detail,
                         detail == "musl" ? "glibc" : "musl");
    case Kind::unrecorded:
      break;
  }
  return "The snapshot does not hold the rest of the evidence. A new one would.";
}

}  // namespace elfcheck::report
