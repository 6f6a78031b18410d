#include "installed/conda.hpp"

#include <nlohmann/json.hpp>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"
#include "support/release.hpp"

namespace elfcheck::installed {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kDependsMark = "depends ";
constexpr std::string_view kFileMark = "file ";

/// A line for each dependency and each file of interest. A record runs to megabytes, nearly all of it after
/// the list of files, so parsing ends there.
std::string dependencies_and_files(std::string_view record) {
  struct ListEnded {};
  std::string lines;
  std::string key;
  bool has_depends = false;
  const auto collect = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) {
      has_depends = has_depends || key == "depends";
      if (key == "files" && has_depends) {
        throw ListEnded();
      }
      key = value.get<std::string>();
    } else if (value.is_string() && depth == 2) {
      const auto& text = value.get_ref<const std::string&>();
      if (key == "depends") {
        lines.append(kDependsMark).append(text).push_back('\n');
      } else if (key == "files" && (may_be_elf(text) || text.ends_with("-info/METADATA"))) {
        lines.append(kFileMark).append(text).push_back('\n');
      }
    }
    return depth < 2 && event != Json::parse_event_t::value;
  };
  try {
    std::ignore = Json::parse(record, collect, false);
  } catch (const ListEnded&) {
    return lines;
  }
  return lines;
}

void read_fields(std::string_view lines, CondaPackage& package) {
  for (const std::string_view line : split(lines, "\n")) {
    if (line.starts_with(kDependsMark)) {
      package.depends.emplace_back(line.substr(kDependsMark.size()));
    } else if (line.starts_with(kFileMark)) {
      package.files.push_back(fs::join_path(package.prefix, line.substr(kFileMark.size())));
    }
  }
}

bool is_platform_folder(std::string_view name) { return name.starts_with("linux-") || name == "noarch"; }

/// Takes a channel's name or URL, which may go on to a platform's folder and a package's file. Leaves out
/// those, and the places where conda accepts credentials: `user:password@`, `/t/TOKEN/` and a query.
std::string bare_channel(std::string_view location) {
  std::string scheme;
  if (const std::size_t end = location.find("://"); end != std::string_view::npos) {
    scheme = location.substr(0, end + 3);
    location.remove_prefix(end + 3);
  }
  location.remove_prefix(location.rfind('@') + 1);
  const std::vector<std::string_view> parts = split(location.substr(0, location.find_first_of("?#")), "/");
  std::size_t count = parts.size();
  if (count > 0 && parts.back().empty()) {
    --count;
  }
  if (count > 0 && (parts[count - 1].ends_with(".conda") || parts[count - 1].ends_with(".tar.bz2"))) {
    // Outside a platform's folder, it is a lone file and belongs to no channel.
    if (count < 2 || !is_platform_folder(parts[count - 2])) {
      return {};
    }
    --count;
  }
  if (count > 1 && is_platform_folder(parts[count - 1])) {
    --count;
  }
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < count; ++i) {
    if (parts[i] == "t" && i + 1 < count) {
      ++i;
    } else {
      kept.emplace_back(parts[i]);
    }
  }
  // conda writes <unknown> for a package that was installed from a file.
  return kept.empty() || kept[0].starts_with('<') ? "" : scheme + join(kept, "/");
}

/// mamba abbreviates the `channel` field to a name, whatever the server, so the package's own URL comes
/// first.
std::string channel_in_record(std::string_view text) {
  const auto top_level_only = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    return depth < 2;
  };
  const Json record = Json::parse(text, top_level_only, false);
  for (const char* key : {"url", "channel"}) {
    if (record.contains(key) && record[key].is_string() &&
        !record[key].get_ref<const std::string&>().empty()) {
      return bare_channel(record[key].get_ref<const std::string&>());
    }
  }
  return {};
}

std::string sizes_in_record(std::string_view text) {
  const Json record = Json::parse(text, nullptr, false);
  const Json::json_pointer paths("/paths_data/paths");
  std::string lines;
  for (const Json& file : record.is_object() && record.contains(paths) ? record[paths] : Json::array()) {
    if (file.is_object() && file.contains("_path") && file["_path"].is_string() &&
        may_be_elf(file["_path"].get<std::string>()) && file.contains("size_in_bytes") &&
        file["size_in_bytes"].is_number_unsigned()) {
      lines += file["size_in_bytes"].dump() + "\n";
    }
  }
  return lines;
}

/// The history has each command line as it was typed, with any password in it.
std::string last_program_in(std::string_view history) {
  constexpr std::string_view kMark = "# cmd: ";
  const std::size_t at = history.rfind(kMark);
  const std::string_view line = at == std::string_view::npos ? "" : history.substr(at + kMark.size());
  const std::string_view program = fs::name_of(line.substr(0, line.find_first_of(" \r\n")));
  return program == "mamba" || program == "micromamba" ? std::string(program) : "conda";
}

}  // namespace

bool may_be_elf(std::string_view path) {
  return contains(fs::name_of(path), ".so") || contains(path, "bin/") || contains(path, "libexec/");
}

std::vector<CondaPackage> read_conda_packages(const fs::View& view, const std::string& prefix) {
  std::vector<CondaPackage> packages;
  for (const std::string& record : view.glob(prefix, "conda-meta/*.json")) {
    // NAME-VERSION-BUILD.json
    const std::string_view file = fs::name_of(record);
    const std::string_view label = file.substr(0, file.rfind('-'));
    const std::size_t dash = label.rfind('-');
    if (const auto text = fs::read_excerpt(view, record, "conda-record", dependencies_and_files);
        dash != std::string_view::npos && text) {
      packages.push_back(
          {.name = std::string(label.substr(0, dash)),
           .version = std::string(label.substr(dash + 1)),
           .build = std::string(file.substr(label.size() + 1, file.rfind('.') - label.size() - 1)),
           .prefix = prefix,
           .record = record});
      read_fields(*text, packages.back());
    }
  }
  return packages;
}

std::string channel_of(const fs::View& view, const CondaPackage& package) {
  return if_known(
      [&] {
        const auto channel = fs::read_excerpt(view, package.record, "conda-channel", channel_in_record);
        return channel ? *channel : std::string();
      },
      std::string());
}

std::vector<std::uint64_t> library_sizes(const fs::View& view, const CondaPackage& package) {
  const std::string lines = if_known(
      [&] {
        const auto text = fs::read_excerpt(view, package.record, "conda-sizes", sizes_in_record);
        return text ? *text : std::string();
      },
      std::string());
  std::vector<std::uint64_t> sizes;
  std::ranges::transform(trimmed_lines(lines), std::back_inserter(sizes),
                         [](std::string_view line) { return Release(line)[0]; });
  return sizes;
}

std::string conda_program(const fs::View& view, const std::string& prefix) {
  std::string program = "conda";
  as_far_as_recorded([&] {
    if (const auto last =
            fs::read_excerpt(view, prefix + "/conda-meta/history", "conda-program", last_program_in)) {
      program = *last;
    }
  });
  return program;
}

}  // namespace elfcheck::installed
