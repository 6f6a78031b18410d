#include "installed/databases.hpp"

#include <sqlite3.h>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "installed/conda.hpp"
#include "support/bytes.hpp"
#include "support/failure.hpp"

namespace elfcheck::installed {
namespace {

using Packages = std::vector<SystemPackage>;

constexpr std::size_t kMaxPath = 4096;

std::string text_or_empty(IoResult<std::string> text) { return text ? *std::move(text) : std::string(); }

void add_file(SystemPackage& package, std::string_view path) {
  if (!path.starts_with("/usr/share/") && !path.starts_with("/usr/include/") && path.size() < kMaxPath &&
      may_be_elf(path)) {
    package.files.emplace_back(trim(path));
  }
}

std::string names_and_versions(std::string_view status) {
  std::string kept;
  // Not trimmed, since the lines of a description are indented and may start with the same words.
  for (const std::string_view line : split(status, "\n")) {
    if (line.starts_with("Package: ") || line.starts_with("Version: ")) {
      kept.append(line).push_back('\n');
    }
  }
  return kept;
}

StringMap<std::string> dpkg_versions(const fs::View& view, const std::string& path) {
  const std::string status = text_or_empty(fs::read_excerpt(view, path, "dpkg-status", names_and_versions));
  StringMap<std::string> versions;
  std::string_view package;
  for (const std::string_view line : split(status, "\n")) {
    if (line.starts_with("Package: ")) {
      package = trim(line.substr(line.find(' ')));
    } else if (line.starts_with("Version: ")) {
      versions.emplace(package, trim(line.substr(line.find(' '))));
    }
  }
  return versions;
}

void read_dpkg(const fs::View& view, Packages& packages) {
  StringMap<std::string> versions = dpkg_versions(view, "/var/lib/dpkg/status");
  for (const std::string& record : view.glob("/var/lib/dpkg/info", "*.list")) {
    const std::string_view file = fs::name_of(record);
    const std::string name(file.substr(0, std::min(file.find(':'), file.rfind('.'))));
    SystemPackage& package = packages.emplace_back(SystemPackage{name, versions[name], "dpkg", record});
    const std::string text = text_or_empty(fs::read_public(view, record));
    std::ranges::for_each(split(text, "\n"), [&](std::string_view path) { add_file(package, path); });
  }
}

void read_distroless(const fs::View& view, Packages& packages) {
  for (const std::string& sums : view.glob("/var/lib/dpkg/status.d", "*.md5sums")) {
    const std::string record = sums.substr(0, sums.rfind('.'));
    const StringMap<std::string> versions = dpkg_versions(view, record);
    if (versions.empty()) {
      continue;
    }
    SystemPackage& package = packages.emplace_back(
        SystemPackage{versions.begin()->first, versions.begin()->second, "dpkg", record});
    const std::string text = text_or_empty(fs::read_public(view, sums));
    for (const std::string_view line : trimmed_lines(text)) {
      add_file(package, fs::normalise("/" + std::string(trim(line.substr(line.find(' ') + 1)))));
    }
  }
}

/// apk's lines: P is a package's name, V its version, F a folder and R a file in that folder.
void add_listed(std::string_view text, const char* manager, const std::string& record, Packages& packages) {
  const std::size_t first = packages.size();
  std::string folder;
  for (const std::string_view line : trimmed_lines(text)) {
    const std::string value(line.substr(std::min<std::size_t>(2, line.size()), kMaxPath));
    if (line.starts_with("P:")) {
      packages.push_back({value, "", manager, record});
    } else if (line.starts_with("V:") && packages.size() > first) {
      packages.back().version = value;
    } else if (line.starts_with("F:")) {
      folder = "/" + value;
    } else if (line.starts_with("R:") && packages.size() > first) {
      add_file(packages.back(), fs::join_path(folder, value));
    }
  }
}

void read_apk(const fs::View& view, const std::string& record, Packages& packages) {
  const auto reduce = [](std::string_view text) {
    return fs::lines_starting_with(text, {"P:", "V:", "F:", "R:"});
  };
  add_listed(text_or_empty(fs::read_excerpt(view, record, "apk-packages", reduce)), "apk", record, packages);
}

/// A header is two counts, an index of tag, type, offset and count, and then the values.
SystemPackage read_rpm_header(std::string_view header) {
  enum Tag : std::uint32_t { kName = 1000, kVersion, kRelease, kFolderIndexes = 1116, kFileNames, kFolders };
  const std::size_t entries = std::min<std::size_t>(big_endian_32(header, 0), header.size() / 16);
  const std::string_view values = header.substr(std::min(8 + 16 * entries, header.size()));
  const auto find = [&](Tag tag) -> std::pair<std::string_view, std::size_t> {
    for (std::size_t at = 8; at < 8 + 16 * entries; at += 16) {
      if (big_endian_32(header, at) == tag) {
        return {values.substr(std::min<std::size_t>(big_endian_32(header, at + 8), values.size())),
                big_endian_32(header, at + 12)};
      }
    }
    return {};
  };
  const auto strings = [&](Tag tag) {
    std::vector<std::string> all;
    for (auto [rest, count] = find(tag); all.size() < count && !rest.empty();) {
      const std::size_t size = std::min(rest.find('\0'), rest.size() - 1);
      all.emplace_back(rest.substr(0, std::min(size, kMaxPath)));
      rest.remove_prefix(size + 1);
    }
    return all;
  };
  SystemPackage package{join(strings(kName), ""),
                        join(strings(kVersion), "") + "-" + join(strings(kRelease), ""), "rpm"};
  const std::vector<std::string> folders = strings(kFolders);
  const std::string_view indexes = find(kFolderIndexes).first;
  std::size_t at = 0;
  for (const std::string& name : strings(kFileNames)) {
    if (const std::uint32_t index = big_endian_32(indexes, std::exchange(at, at + 4));
        index < folders.size() && at <= indexes.size()) {
      add_file(package, folders[index] + name);
    }
  }
  return package;
}

/// The packages of rpm's database, in apk's lines.
std::string list_rpm_packages(std::string_view stored) {
  if (stored.size() < 100) {
    return {};
  }
  std::string bytes(stored);
  // rpm writes ahead to a log, which a database in memory cannot have.
  bytes[18] = bytes[19] = 1;
  sqlite3* opened = nullptr;
  sqlite3_open(":memory:", &opened);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  // The database is untrusted: a view in it could compute for ever, and a damaged page could lead in circles.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, static_cast<int>(size));
  sqlite3_progress_handler(opened, 10'000'000, [](void*) { return 1; }, nullptr);
  sqlite3_deserialize(opened, "main", reinterpret_cast<unsigned char*>(bytes.data()), size, size,
                      SQLITE_DESERIALIZE_READONLY);
  sqlite3_stmt* prepared = nullptr;
  sqlite3_prepare_v2(opened, "SELECT blob FROM Packages", -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> query(prepared, sqlite3_finalize);
  std::string lines;
  for (sqlite3_int64 total = 0; query && total < size && sqlite3_step(prepared) == SQLITE_ROW;) {
    const auto* header = static_cast<const char*>(sqlite3_column_blob(prepared, 0));
    const int length = sqlite3_column_bytes(prepared, 0);
    total += length + 1;
    const SystemPackage package = read_rpm_header({header, static_cast<std::size_t>(length)});
    lines += "P:" + package.name + "\nV:" + package.version + "\n";
    for (const std::string& path : package.files) {
      lines += "R:" + path + "\n";
    }
  }
  if (sqlite3_errcode(opened) == SQLITE_NOMEM) {
    throw std::bad_alloc();
  }
  return lines;
}

void read_rpm(const fs::View& view, const std::string& record, Packages& packages) {
  add_listed(
      text_or_empty(fs::read_excerpt(view, record, "rpm-packages", list_rpm_packages, kMaxRpmDatabaseSize)),
      "rpm", record, packages);
}

}  // namespace

std::vector<SystemPackage> read_system_packages(const fs::View& view) {
  Packages packages;
  read_dpkg(view, packages);
  if (!packages.empty()) {
    return packages;
  }
  as_far_as_recorded([&] {
    read_distroless(view, packages);
    read_apk(view,
             view.exists("/lib/apk/db/installed") ? "/lib/apk/db/installed" : "/usr/lib/apk/db/installed",
             packages);
    read_rpm(view,
             view.exists("/var/lib/rpm/rpmdb.sqlite") ? "/var/lib/rpm/rpmdb.sqlite"
                                                      : "/usr/lib/sysimage/rpm/rpmdb.sqlite",
             packages);
  });
  return packages;
}

}  // namespace elfcheck::installed
