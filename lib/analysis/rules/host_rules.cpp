// What a host refuses or lacks once the loader is content: Node an addon, Qt a plug-in, and iconv its
// modules.
#include <algorithm>

#include "elf/charsets.hpp"
#include "elf/node_abi.hpp"
#include "fs/path.hpp"
#include "rules/fault.hpp"
#include "simulate/libc_calls.hpp"
#include "support/failure.hpp"

namespace elfcheck::rules {
namespace {

using loader::kNoObject;
using loader::ObjectId;

/// Packages that bring builds for several releases of Node choose by the number in their paths.
bool is_named_for(std::string_view path, const std::string& version) {
  const std::size_t package = path.rfind("/node_modules/");
  return package != std::string_view::npos &&
         std::ranges::any_of(split(path.substr(package), "/-_."), [&](std::string_view word) {
           return word == version || word == "v" + version || word == "abi" + version;
         });
}

/// The host takes the plug-in that the variable leads to, and that was linked against another copy of the
/// host.
void check_plug_in_folder(const Facts& facts, const Run& run, const recipes::Host& host, Faults& faults) {
  const auto is_host = [&](const std::string& name) { return any_glob_matches(host.sonames, name); };
  std::vector<ObjectId> copies = run.live_objects();
  std::erase_if(copies, [&](ObjectId id) { return !is_host(run.name_of(id)); });
  const std::string folder = copies.empty() ? "" : run.variable(host.folder_variable);
  for (const std::string& name : host.in_folder) {
    const std::string path = fs::join_path(folder, name);
    const elf::Object* plug_in = folder.starts_with('/') ? facts.file(path) : nullptr;
    if (plug_in == nullptr) {
      continue;
    }
    const std::vector<elf::Dependency>& needed = plug_in->dynamic.dependencies;
    const auto own = std::ranges::find_if(needed, is_host, &elf::Dependency::name);
    const auto other = std::ranges::find_if(copies, [&](ObjectId id) {
      return own != needed.end() && run.process->find_object(own->name) != id;
    });
    if (other != copies.end()) {
      faults.push_back(in_run(run, {.code = Code::foreign_plug_in,
                                    .object = run.view().tidy(path),
                                    .library = own->name,
                                    .provider_id = *other,
                                    .details = ForeignPlugIn{&host, folder}}));
    }
    return;
  }
}

/// glibc has the folder built in. It lies beside libc, or where that would be beneath /usr.
bool has_gconv(const Run& run, ObjectId libc) {
  const std::string folder(fs::parent_of(run.view().real_path(run.object(libc).path)));
  return !run.variable("GCONV_PATH").empty() || run.view().is_directory(folder + "/gconv") ||
         run.view().is_directory("/usr" + folder + "/gconv");
}

void check_gconv(const Facts& facts, const Run& run, Faults& faults) {
  const ObjectId libc = simulate::glibc_of(run);
  if (libc == kNoObject || has_gconv(run, libc)) {
    return;
  }
  for (const ObjectId id : run.live_objects()) {
    if (id >= run.first_own && machine_code::imports_function(*run.object(id).file, "iconv_open")) {
      // A dependency, such as libstdc++, converts only what it is asked to. And many files convert only to
      // the locale's set, which in such a root is built in.
      const bool is_dependency =
          run.object(id).search != loader::kNoSearch &&
          run.process->searches()[run.object(id).search].cause == loader::Search::Cause::needed;
      const std::optional<std::string> charset =
          is_dependency ? std::nullopt : facts.summary(run.object(id).path, elf::charset_summariser());
      faults.push_back(in_run(run, {.code = Code::gconv_missing,
                                    .evidence = {.reach = charset ? Reach::conditional : Reach::optional},
                                    .object_id = id,
                                    .provider_id = libc,
                                    .details = GconvMissing{charset.value_or("")}}));
    }
  }
}

}  // namespace

void add_node_faults(Judged& judged) {
  const Run& run = *judged.run;
  const Facts& facts = *run.facts;
  const std::vector<ObjectId> live = run.live_objects();
  for (const ObjectId id : live) {
    if (!run.object(id).path.ends_with(".node") || !elf::registers_node_modules(*run.object(id).file)) {
      continue;
    }
    const auto node = std::ranges::find_if(live, [&](ObjectId other) {
      return run.object(other).file->symbols().table.definition_of("node_module_register") != nullptr;
    });
    if (node == live.end()) {
      return;
    }
    const std::optional<std::string> wanted =
        facts.summary(run.object(*node).path, elf::node_abi_summariser());
    const std::optional<std::string> built = facts.summary(run.object(id).path, elf::node_abi_summariser());
    if (!wanted || !built) {
      judged.gaps.push_back({gaps::Reason::unread_node_version, run.path_of(wanted ? id : *node)});
    } else if (*built != *wanted && !is_named_for(run.path_of(id), *built) &&
               run.object(id).file->symbols().table.definition_of("node_register_module_v" + *wanted) ==
                   nullptr) {
      // Which addons the JavaScript requires is not followed.
      const Reach reach = run.plan.role != Role::addon        ? Reach::certain
                          : run.plan.company.has_alternatives ? Reach::optional
                                                              : Reach::conditional;
      judged.faults.push_back(in_run(run, {.code = Code::other_node,
                                           .evidence = {.reach = reach},
                                           .version = *built,
                                           .object_id = id,
                                           .provider_id = *node,
                                           .details = OtherNode{*built, *wanted}}));
    }
  }
}

void add_host_faults(const Facts& facts, const Run& run, Faults& faults) {
  as_far_as_recorded([&] { check_gconv(facts, run, faults); });
  for (const recipes::Host& host : facts.recipes->hosts) {
    if (!host.folder_variable.empty()) {
      as_far_as_recorded([&] { check_plug_in_folder(facts, run, host, faults); });
    }
  }
}

}  // namespace elfcheck::rules
