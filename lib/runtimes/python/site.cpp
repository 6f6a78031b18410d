#include "python/site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxPathFileSize = std::size_t{1} << 20;

/// The lines of a .pth file that are not blank and not comments.
std::string path_file_lines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  std::string kept;
  for (const std::string_view line : split(text, "\r\n")) {
    if (!line.starts_with('#') && !trim(line).empty()) {
      kept.append(line).push_back('\n');
    }
  }
  return kept;
}

}  // namespace

bool is_code_line(std::string_view line) {
  return line.starts_with("import ") || line.starts_with("import\t");
}

std::string library_folder_name(const Environment& environment) {
  return "python" + environment.python.text() + (contains(environment.abi_flags, "t") ? "t" : "");
}

void SiteBuilder::add_python_path(std::string_view value) {
  for (const std::string_view folder : split(value, ":")) {
    // An empty entry is the working directory, which is seldom meant and so is not searched for packages.
    add_entry(std::string(folder));
    if (!folder.empty()) {
      add_plain(std::string(folder));
    }
  }
}

void SiteBuilder::add_standard_library() {
  if (environment_.standard_folders.empty()) {
    return;
  }
  add_entry(fs::join_path(fs::parent_of(environment_.standard_folders.front()),
                          replace_all(library_folder_name(environment_), ".", "") + ".zip"));
  std::ranges::for_each(environment_.standard_folders, [&](const std::string& folder) { add_entry(folder); });
}

void SiteBuilder::add_site(const std::string& folder) {
  if (!view_.is_directory(folder)) {
    return;
  }
  add_entry(folder);
  add_folder(folder);
  std::erase(environment_.added_folders, view_.tidy(folder));
  const auto entries = view_.list(folder);
  if (!entries || !sites_.insert(view_.real_path(folder)).second) {
    return;
  }
  for (const DirectoryEntry& entry : *entries) {
    const std::string file = fs::join_path(folder, entry.name);
    if (entry.name.ends_with(".start") && !entry.name.starts_with('.') &&
        environment_.python >= Release("3.15")) {
      as_far_as_recorded([&] { read_entry_points(file); });
    }
    if (!entry.name.ends_with(".pth")) {
      continue;
    }
    if (!entry.name.starts_with('.')) {
      read_pth(folder, file);
      continue;
    }
    as_far_as_recorded([&] {
      if (reads_hidden_files()) {
        read_pth(folder, file);
      }
    });
  }
}

// lib64 comes first where a distribution splits them, and Debian has its dist-packages.
void SiteBuilder::add_prefix(const std::string& prefix) {
  const std::string python = library_folder_name(environment_);
  bool is_denied = false;
  for (const std::string& relative :
       {"local/lib/" + python + "/dist-packages", "local/lib64/" + python + "/site-packages",
        "lib64/" + python + "/site-packages", "lib/" + python + "/site-packages",
        fmt::format("lib/python{}/dist-packages", environment_.python[0]),
        "lib/" + python + "/dist-packages"}) {
    const std::string folder = fs::join_path(prefix, relative);
    as_far_as_recorded([&] {
      const auto entries = view_.list(folder);
      const bool is_closed = !entries && entries.error() == std::errc::permission_denied;
      // A venv's lib64 is a link to lib, which is the name that people know.
      if ((!entries && !is_closed) ||
          (relative.starts_with("lib64") && view_.same_file(prefix + "/lib64", prefix + "/lib"))) {
        return;
      }
      if (entries) {
        add_site(folder);
      } else if (!std::exchange(is_denied, true)) {
        note_if_denied(entries, folder, environment_);
      }
    });
  }
  // Red Hat's system Python installs under /usr/local without looking like Debian's.
  const std::string local = "/usr/local/lib/" + python + "/site-packages";
  as_far_as_recorded([&] {
    if (prefix == "/usr" && view_.is_directory("/usr/lib64/" + python)) {
      add_site(local);
    }
  });
}

void SiteBuilder::add_entry(const std::string& path) {
  std::string absolute = fs::normalise(fs::join_path(view_.working_directory(), path));
  if (entries_.insert(absolute).second) {
    environment_.search_path.push_back(std::move(absolute));
  }
}

bool SiteBuilder::add_folder(const std::string& folder) {
  if (!view_.is_directory(folder) || !seen_.insert(view_.real_path(folder)).second) {
    return false;
  }
  environment_.site_folders.push_back(view_.tidy(folder));
  return true;
}

void SiteBuilder::add_plain(const std::string& folder) {
  if (add_folder(folder)) {
    environment_.added_folders.push_back(environment_.site_folders.back());
  }
}

// Skipping them was a security fix that distributions backport, so the module's own text decides.
bool SiteBuilder::reads_hidden_files() {
  if (!environment_.standard_folders.empty()) {
    if (const auto text = fs::read_public(view_, environment_.standard_folders.front() + "/site.py")) {
      return !contains(*text, "not name.startswith(\".\")");
    }
  }
  for (const char* fixed : {"3.8.19", "3.9.19", "3.10.14", "3.11.8", "3.12.2"}) {
    if (environment_.python == Release(fixed).first(2)) {
      return environment_.full_release && environment_.full_release < Release(fixed);
    }
  }
  return environment_.python && environment_.python < Release("3.8");
}

// PEP 829: each line is `module:callable`, and they replace the code of the .pth file of the same name.
void SiteBuilder::read_entry_points(const std::string& file) {
  const std::string pth = file.substr(0, file.rfind('.')) + ".pth";
  std::erase_if(environment_.start_up_code, [&](const StartUpCode& line) { return line.file == pth; });
  const auto text = fs::read_without_comments(view_, file, kMaxPathFileSize);
  for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
    if (const auto parts = split(line, ":"); parts.size() == 2) {
      environment_.start_up_code.push_back({file, fmt::format("import {0}; {0}.{1}()", parts[0], parts[1])});
    }
  }
}

void SiteBuilder::read_pth(const std::string& folder, const std::string& file) {
  const auto text = fs::read_excerpt(view_, file, kPathFileKind, path_file_lines, kMaxPathFileSize);
  if (!text) {
    if (view_.exists(file)) {
      environment_.defects.push_back({file, describe(text.error())});
    }
    return;
  }
  for (const std::string_view line : split(*text, "\n")) {
    if (is_code_line(line)) {
      environment_.start_up_code.push_back({file, std::string(line)});
    } else if (!line.empty()) {
      const std::string path = fs::join_path(folder, line.substr(0, line.find_last_not_of(" \t") + 1));
      as_far_as_recorded([&] {
        if (view_.exists(path)) {
          add_entry(path);
          add_plain(path);
        }
      });
    }
  }
}

}  // namespace elfcheck::python
