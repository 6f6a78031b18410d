#include "needs/least.hpp"

#include <array>

#include "fs/path.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::commands {
namespace {

struct Distribution {
  std::string_view family;
  std::string_view release;
  std::string_view glibc;
  /// The newest GLIBCXX version of its libstdc++.
  std::string_view libstdcxx;
};

// The oldest of each family first.
constexpr auto kDistributions = std::to_array<Distribution>({
    {"Debian", "9", "2.24", "3.4.22"},
    {"Debian", "10", "2.28", "3.4.25"},
    {"Debian", "11", "2.31", "3.4.28"},
    {"Debian", "12", "2.36", "3.4.30"},
    {"Debian", "13", "2.41", "3.4.33"},
    {"Ubuntu", "16.04", "2.23", "3.4.21"},
    {"Ubuntu", "18.04", "2.27", "3.4.25"},
    {"Ubuntu", "20.04", "2.31", "3.4.28"},
    {"Ubuntu", "22.04", "2.35", "3.4.30"},
    {"Ubuntu", "24.04", "2.39", "3.4.33"},
    {"RHEL", "7", "2.17", "3.4.19"},
    {"RHEL", "8", "2.28", "3.4.25"},
    {"RHEL", "9", "2.34", "3.4.29"},
    {"RHEL", "10", "2.39", "3.4.33"},
});

/// The release that first had the version, as a release of glibc or a GLIBCXX version; empty for another
/// library's.
std::pair<std::string, std::string> demand_of(const std::string& version) {
  // The GLIBCXX version that came with each.
  static const std::map<std::string, std::string> with_abi{
      {"CXXABI_1.3.5", "3.4.15"},  {"CXXABI_1.3.6", "3.4.17"},  {"CXXABI_1.3.7", "3.4.18"},
      {"CXXABI_1.3.8", "3.4.20"},  {"CXXABI_1.3.9", "3.4.21"},  {"CXXABI_1.3.10", "3.4.22"},
      {"CXXABI_1.3.11", "3.4.23"}, {"CXXABI_1.3.12", "3.4.26"}, {"CXXABI_1.3.13", "3.4.29"},
      {"CXXABI_1.3.14", "3.4.31"}, {"CXXABI_1.3.15", "3.4.33"}};
  if (version == "GLIBC_ABI_DT_RELR") {
    return {"glibc", "2.36"};
  }
  if (with_abi.contains(version)) {
    return {"libstdc++", with_abi.at(version)};
  }
  const std::string number = version.substr(version.find('_') + 1);
  const bool is_numbered = !number.empty() && is_digit(number[0]);
  return {!is_numbered                      ? ""
          : version.starts_with("GLIBC_")   ? "glibc"
          : version.starts_with("GLIBCXX_") ? "libstdc++"
                                            : "",
          number};
}

/// These are what the other machine is asked to have.
bool is_of_runtime(const FileView& file) {
  const auto is_private = [](const NeededVersion& need) { return need.version == "GLIBC_PRIVATE"; };
  return any_glob_matches({"libstdc++.so.6", "libgcc_s.so.1", "ld-*", "libc.so.6", "libdl.so.2",
                           "libpthread.so.0", "librt.so.1", "libutil.so.1", "libanl.so.1"},
                          file.soname) ||
         std::ranges::any_of(file.needed_versions, is_private);
}

std::vector<std::string> oldest_with(const Least& least) {
  std::vector<std::string> names;
  std::string_view family;
  for (const Distribution& each : kDistributions) {
    if (each.family != family &&
        Release(least.what == "glibc" ? each.glibc : each.libstdcxx) >= Release(least.version)) {
      family = each.family;
      names.push_back(std::string(family) + " " + std::string(each.release));
    }
  }
  return names;
}

void raise_to(std::map<std::string, Least>& most, Least least) {
  const auto rank = [](const Least& each) {
    return Release(each.what == "cpu" ? each.version.substr(each.version.rfind('v') + 1) : each.version);
  };
  if (!least.what.empty() && !least.version.empty() &&
      (!most.contains(least.what) || rank(least) > rank(most[least.what]))) {
    most[least.what] = std::move(least);
  }
}

void add_stray_paths(const FileView& file, Report& report) {
  for (const std::string_view entry : split(file.runpath.empty() ? file.rpath : file.runpath, ":")) {
    const bool is_systems = entry.starts_with("/usr/") || entry.starts_with("/lib");
    if (!entry.starts_with("$ORIGIN") && !entry.starts_with("${ORIGIN}") && !is_systems) {
      report.stray_paths.push_back({file.path, std::string(entry), !entry.starts_with('/')});
    }
  }
}

}  // namespace

void add_demands(const Session& session, const Shipment& shipment, Report& report) {
  std::map<std::string, Least> most;
  for (const std::string& path : shipment.binaries()) {
    check_for_stop(session);
    const NeededFile& shipped = shipment.files().at(path);
    const std::optional<Package> package = answer_in(session.package_of(path));
    const bool is_systems = package && package->is_of_system();
    // The other machine has its own copy of what a named folder takes from the system, and of its optional
    // modules.
    if (is_systems && (shipped.outside || (!shipped.certain && !shipment.has_named_folders()))) {
      continue;
    }
    const Result<FileView> file = session.file(path);
    if (!file || is_of_runtime(*file)) {
      continue;
    }
    for (const NeededVersion& need : file->needed_versions) {
      const auto symbol = std::ranges::find(file->needed_symbols, need.version, &SymbolView::version);
      const auto [what, version] = demand_of(need.version);
      raise_to(most,
               {what, version, path,
                symbol != file->needed_symbols.end() ? symbol->name + "@" + need.version : need.version});
    }
    raise_to(most, {"cpu", file->least_cpu, path});
    raise_to(most, {"driver", file->least_driver, path});
    if (!is_systems) {
      add_stray_paths(*file, report);
    }
  }
  for (const std::string what : {"glibc", "libstdc++", "cpu", "driver"}) {
    if (most.contains(what)) {
      Least& least = report.least.emplace_back(most[what]);
      least.distributions =
          what == "glibc" || what == "libstdc++" ? oldest_with(least) : std::vector<std::string>();
    }
  }
}

}  // namespace elfcheck::commands
