#include "needs/needs.hpp"

#include <fmt/format.h>

#include <ranges>

#include "fs/path.hpp"
#include "needs/copy.hpp"
#include "needs/least.hpp"
#include "needs/unused.hpp"
#include "support/text.hpp"

namespace elfcheck::commands {
namespace {

std::vector<std::string> named_folders(const Session& session) {
  std::vector<std::string> folders;
  for (const std::string& path : answer_in(session.named_paths())) {
    if (const Entry entry = answer_in(session.resolve(path)); entry.status.type == FileType::directory) {
      folders.push_back(entry.real_path);
    }
  }
  return folders;
}

/// A check of an image also looks at every Python package in it, which its command may never import.
void keep_what_was_asked(Report& report, bool has_named_folders) {
  const auto runs_python = [](const Scenario& scenario) {
    return !scenario.loaded.empty() && fs::name_of(scenario.loaded[0].path).starts_with("python");
  };
  const auto imports = [](const Scenario& scenario) {
    return std::ranges::any_of(scenario.used,
                               [](const UsedPath& used) { return used.path.ends_with("/os.py"); });
  };
  bool is_anything_asked = false;
  bool has_python = false;
  bool has_script = false;
  for (const Scenario& scenario : report.scenarios) {
    is_anything_asked = is_anything_asked || scenario.is_asked_for;
    has_python = has_python || (scenario.is_asked_for && runs_python(scenario));
    has_script = has_script || (scenario.is_asked_for && imports(scenario));
  }
  // A Python that is given no script may import anything.
  if (!is_anything_asked || has_named_folders || (has_python && !has_script)) {
    return;
  }
  StringSet left_out;
  for (const Scenario& scenario : report.scenarios) {
    left_out.insert(scenario.name);
  }
  std::erase_if(report.scenarios, [](const Scenario& scenario) { return !scenario.is_asked_for; });
  for (const Scenario& scenario : report.scenarios) {
    left_out.erase(scenario.name);
  }
  std::erase_if(report.findings, [&](Finding& finding) {
    finding.group.reset();
    return left_out.contains(finding.scenario) &&
           std::ranges::all_of(finding.also_in,
                               [&](const std::string& name) { return left_out.contains(name); });
  });
  report.groups.clear();
  std::erase_if(report.gaps, [&](const Gap& gap) { return left_out.contains(gap.scenario); });
}

/// What may be imported or started later needs libraries of its own.
void add_what_others_need(const Session& session, Shipment& shipment, Report& report) {
  constexpr int kMaxRounds = 4;
  Options options = session.options();
  options.imports.clear();
  options.dlopen.clear();
  options.all = false;
  const Session plain = session.with_options(options);
  std::set<std::string> machines;
  for (const std::string& path : shipment.binaries()) {
    if (const Result<FileView> file = machines.empty() ? session.file(path) : Error()) {
      machines.insert(file->machine);
    }
  }
  for (int round = 0; round < kMaxRounds; ++round) {
    std::vector<std::string> paths = shipment.take_unloaded();
    std::erase_if(paths, [&](const std::string& path) {
      const Result<FileView> file = session.file(path);
      return !file || !machines.contains(file->machine) || file->needed.empty() ||
             fs::name_of(path).starts_with("python");
    });
    const Result<Report> more = paths.empty() ? Report() : plain.with_targets(paths).check();
    if (!more) {
      check_for_stop(session);
      report.gaps.push_back(
          {.reason = "not-simulated",
           .message = "What some possible files need is not known: " + more.error().message + ".",
           .hides_load = true});
      return;
    }
    for (const Scenario& scenario : more->scenarios) {
      shipment.add(scenario, false);
    }
  }
}

std::string limits_of_unused(const Report& report) {
  const auto hiding = std::ranges::count_if(report.gaps, &Gap::hides_load);
  return fmt::format("Programs that the target starts while it runs are not seen, so name those too. {}",
                     hiding == 0 ? "No gap hides a load."
                                 : fmt::format("{} gap{} may hide a load of a file that is listed.", hiding,
                                               hiding == 1 ? "" : "s"));
}

}  // namespace

Report needs(const Session& given, const NeedsMode& mode) {
  if (mode.unused && !mode.copy_to.empty()) {
    throw Failure("--unused: cannot be given with --copy-to");
  }
  Options options = given.options();
  options.read_all_code = true;
  options.list_used_files = true;
  options.find_fixes = false;
  const Session session = given.with_options(options);
  if (!mode.copy_to.empty()) {
    require_destination(session, mode.copy_to);
  }
  Report report = answer_in(session.check());
  report.command = "needs";
  const std::vector<std::string> folders = named_folders(session);
  const bool has_program = std::ranges::any_of(report.scenarios, &Scenario::is_asked_for);
  keep_what_was_asked(report, !folders.empty() && !has_program);

  Shipment shipment(session, folders);
  // A folder that has programs is for them, and its other libraries may be what they open.
  const auto is_program = [](const Scenario& each) {
    return !each.loaded.empty() && !each.loaded[0].path.empty();
  };
  const bool is_for_programs = std::ranges::any_of(report.scenarios, is_program);
  for (const Scenario& scenario : report.scenarios) {
    const bool is_main = scenario.is_asked_for || is_program(scenario) || !is_for_programs;
    if (is_main || !mode.unused) {
      shipment.add(scenario, is_main);
    }
  }
  add_what_others_need(session, shipment, report);
  add_demands(session, shipment, report);
  if (mode.unused) {
    if (folders.empty() && session.is_on_host()) {
      throw Failure("--unused: name a folder, a root or an image to look through");
    }
    report.files = find_unused(session, shipment, folders.empty() ? std::vector<std::string>{"/"} : folders);
    report.lists_unused = true;
    report.remarks.push_back(limits_of_unused(report));
    return report;
  }

  const bool is_glibc = std::ranges::any_of(shipment.binaries(), [](const std::string& path) {
    return any_glob_matches({"libc.so.6", "libc-2.*"}, fs::name_of(path));
  });
  const std::string cache = is_glibc ? answer_in(session.loader_cache(shipment.for_cache())) : "";
  for (NeededFile file : std::views::values(shipment.files())) {
    file.package = answer_in(session.package_of(file.path));
    report.files.push_back(std::move(file));
  }
  if (!mode.copy_to.empty()) {
    std::vector<NeededFile> copied = report.files;
    std::erase_if(copied, [](const NeededFile& file) { return file.path == kLoaderCache; });
    copied.insert(copied.end(), cache.empty() ? 0 : 1, {kLoaderCache});
    copy_files(session, copied, cache, mode.copy_to);
    report.remarks.push_back(fmt::format("The files were written to {}{}.", mode.copy_to,
                                         cache.empty() ? "" : ", with a loader cache for them"));
  }
  return report;
}

}  // namespace elfcheck::commands
