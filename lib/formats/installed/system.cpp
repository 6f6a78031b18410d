#include "installed/system.hpp"

#include <algorithm>
#include <array>

#include "fs/excerpt.hpp"
#include "support/failure.hpp"
#include "support/release.hpp"

namespace elfcheck::installed {
namespace {

struct TableFile {
  std::string_view name;
  const char* text;
};

constexpr std::array kTables{
#include "debian_libraries.inc"
};

// The table's marks for Debian 11, 12 and 13, and for a package that has the suffix t64 in 13.
constexpr char kRenamed = 't';

struct Row {
  std::string_view marks;
  std::string_view package;
  std::string_view soname;
};

/// The sonames that start so.
std::vector<Row> rows_for(std::string_view start) {
  const std::string_view table = kTables[0].text;
  const std::string sought = " " + std::string(start);
  std::vector<Row> rows;
  for (std::size_t at = table.find(sought); at != std::string_view::npos; at = table.find(sought, at + 1)) {
    const std::size_t begin = table.rfind('\n', at) + 1;
    const std::vector<std::string_view> before = split(table.substr(begin, at - begin), " ");
    if (before.size() >= 2 && before[0] != "#") {
      rows.push_back(
          {before[1], before[0], table.substr(at + 1, table.find_first_of(" \n", at + 1) - at - 1)});
    }
  }
  return rows;
}

bool is_in(const Row& row, char release) {
  return contains(row.marks, {&release, 1}) || (release == '3' && contains(row.marks, {&kRenamed, 1}));
}

StringMap<std::string> read_os_release(const fs::View& view) {
  StringMap<std::string> values;
  as_far_as_recorded([&] {
    const auto text =
        fs::read_excerpt(view, view.exists("/etc/os-release") ? "/etc/os-release" : "/usr/lib/os-release",
                         "os-release", [](std::string_view whole) {
                           return fs::lines_starting_with(whole, {"ID=", "ID_LIKE=", "VERSION_ID="});
                         });
    for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
      const std::size_t equals = line.find('=');
      values.emplace(line.substr(0, equals), trim(line.substr(equals + 1), "\"'"));
    }
  });
  return values;
}

}  // namespace

System::System(const fs::View& view) {
  StringMap<std::string> values = read_os_release(view);
  const std::string family = " " + values["ID"] + " " + values["ID_LIKE"] + " ";
  const unsigned long version = Release(values["VERSION_ID"])[0];
  if (values["ID"] == "debian") {
    manager_ = Manager::apt;
    releases_ = version == 12 ? "2" : version == 0 || version > 12 ? "3" : "1";
  } else if (contains(family, " debian ") || contains(family, " ubuntu ")) {
    manager_ = Manager::apt;
    releases_ = version >= 24 || version == 0 ? "32" : version >= 22 ? "21" : "12";
  } else if (contains(family, " alpine ") || contains(family, " wolfi ")) {
    manager_ = Manager::apk;
  } else if (contains(family, "suse ")) {
    manager_ = Manager::zypper;
  } else if (contains(family, " fedora ") || contains(family, " rhel ")) {
    manager_ = version != 0 && version < 8 ? Manager::yum : Manager::dnf;
  }
}

std::string System::provider_of(std::string_view soname, bool is_64_bit) const {
  // auditwheel puts a hash into the name of a library that it copies into a wheel.
  // dnf and zypper would take a wildcard for every package that matches.
  const auto is_plain = [](char c) { return is_identifier_character(c) || contains(".+-", {&c, 1}); };
  const bool is_public = std::ranges::all_of(soname, is_plain) && soname.starts_with("lib") &&
                         contains(soname, ".so.") &&
                         library_stem(soname) == soname.substr(0, soname.find(".so"));
  if (manager_ != Manager::apt) {
    return !manager_ || !is_public    ? ""
           : manager_ == Manager::apk ? "so:" + std::string(soname)
                                      : std::string(soname) + (is_64_bit ? "()(64bit)" : "");
  }
  const std::vector<Row> rows = soname.empty() ? std::vector<Row>() : rows_for(soname);
  const auto package_in = [&](char release) {
    const auto found = std::ranges::find_if(
        rows, [&](const Row& row) { return row.soname == soname && is_in(row, release); });
    return found == rows.end() ? nullptr : &*found;
  };
  const Row* nearest = package_in(releases_.front());
  const Row* other = package_in(releases_.back());
  // Ubuntu takes its packages from Debian between two releases, so only a name that both have is sure. It
  // packages libjpeg on its own.
  if (nearest == nullptr || other == nullptr || nearest->package != other->package ||
      (releases_.size() > 1 && contains(nearest->package, "jpeg"))) {
    return {};
  }
  return std::string(nearest->package) +
         (releases_.front() == '3' && contains(nearest->marks, {&kRenamed, 1}) ? "t64" : "");
}

std::string System::newest_soname(std::string_view unversioned) const {
  std::string_view newest;
  for (const Row& row : rows_for(std::string(unversioned) + ".")) {
    if (is_in(row, releases_.empty() ? '3' : releases_[0]) &&
        release_in_file_name(row.soname) >= release_in_file_name(newest)) {
      newest = row.soname;
    }
  }
  return std::string(newest);
}

}  // namespace elfcheck::installed
