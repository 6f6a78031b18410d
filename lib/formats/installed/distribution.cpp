#include "installed/distribution.hpp"

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::installed {
namespace {

// The headers come first, and a long description after them.
constexpr std::size_t kHeaderSize = std::size_t{128} << 10;

/// Empty for a line that is no requirement, such as a bare URL.
std::string without_url(std::string_view requirement) {
  const std::size_t end = std::min(requirement.find_first_of(";@"), requirement.size());
  const std::string_view wanted = requirement.substr(0, end);
  if (wanted.find_first_of(":/") != std::string_view::npos) {
    return {};
  }
  if (!requirement.substr(end).starts_with('@')) {
    return std::string(requirement);
  }
  // A URL may hold a semicolon, and ends at a blank.
  const std::size_t after_url = requirement.find(' ', requirement.find_first_not_of(' ', end + 1));
  const std::size_t marker = std::min(requirement.find(';', after_url), requirement.size());
  return std::string(wanted) + "@ - " + std::string(requirement.substr(marker));
}

/// The other headers and the description hold names, addresses and URLs.
IoResult<std::string> take_used_headers(const File& file) {
  const IoResult<std::string> text = fs::read_range(file, 0, kHeaderSize);
  if (!text) {
    return text.error();
  }
  const std::string_view headers =
      std::string_view(*text).substr(0, std::min(text->find("\n\n"), text->find("\n\r\n")));
  std::string kept;
  for (const std::string_view line : split(trim(headers, "\xEF\xBB\xBF"), "\n")) {
    const std::size_t colon = line.find(':');
    const std::string key = colon == std::string_view::npos ? "" : to_lower(line.substr(0, colon));
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "name" || key == "version") {
      kept += key + ": " + std::string(value) + "\n";
    } else if (key == "requires-dist" && !without_url(value).empty()) {
      kept += key + ": " + without_url(value) + "\n";
    }
  }
  return kept;
}

IoResult<std::string> read_used_headers(const fs::View& view, const std::string& path) {
  const auto file = view.open(path);
  return file ? fs::excerpt_of(**file, {"metadata-headers", take_used_headers}) : file.error();
}

std::string installer_name(std::string_view text) {
  const std::vector<std::string_view> lines = trimmed_lines(text);
  return lines.empty() ? "" : std::string(lines[0].substr(0, lines[0].find(' ')));
}

void read_headers(std::string_view text, Distribution& distribution) {
  bool found_name = false;
  bool found_version = false;
  for (const std::string_view line : trimmed_lines(text)) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) {
      continue;
    }
    const std::string_view key = line.substr(0, colon);
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "name" && !found_name && !value.empty()) {
      distribution.name = canonical_name(value);
      found_name = true;
    } else if (key == "version" && !found_version && Release(value)) {
      distribution.version = value;
      found_version = true;
    } else if (key == "requires-dist") {
      distribution.requirements.emplace_back(value);
    }
  }
}

std::string top_source_in(std::string_view record, std::string_view site) {
  std::vector<RecordedFile> sources = read_record(record, site, ".py,");
  // Scripts lie outside the site folder, and slim images drop tests.
  std::erase_if(sources, [&](const RecordedFile& file) {
    return !fs::is_within(file.path, site) ||
           contains(std::string_view(file.path).substr(site.size()), "/test");
  });
  const auto top = std::ranges::min_element(sources, {}, [](const RecordedFile& file) {
    const bool is_private = fs::name_of(fs::parent_of(file.path)).starts_with('_');
    return std::pair(std::ranges::count(file.path, '/'), is_private);
  });
  return top == sources.end() ? "" : top->path;
}

std::vector<RecordedFile> read_roots(std::string_view record, std::string_view site) {
  std::string rows;
  for (std::size_t start = 0, end = 0; start < record.size(); start = end + 1) {
    end = std::min(record.find('\n', start), record.size());
    const std::string_view row = record.substr(start, end - start);
    const std::size_t slash = row.find('/');
    if (slash >= row.find(',') || row.substr(slash).starts_with("/__init__.py,")) {
      rows.append(row).push_back('\n');
    }
  }
  return read_record(rows, site, ".py,");
}

}  // namespace

std::string canonical_name(std::string_view name) {
  return replace_all(replace_all(to_lower(name), "_", "-"), ".", "-");
}

std::string required_name(std::string_view requirement) {
  return canonical_name(requirement.substr(0, requirement.find_first_of(" ([<>=!~;@")));
}

std::string least_version(std::string_view requirement) {
  requirement = requirement.substr(0, requirement.find(';'));
  for (const std::string_view comparison : {"==", "~=", ">="}) {
    if (const std::size_t at = requirement.find(comparison); at != std::string_view::npos) {
      return Release(trim(requirement.substr(at + 2))).text();
    }
  }
  return {};
}

std::vector<RecordedFile> read_record(std::string_view text, std::string_view site, std::string_view part) {
  std::vector<RecordedFile> files;
  // A record has tens of thousands of lines, so only those that are asked for are split.
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at)) {
    const std::size_t start = text.find_last_of("\r\n", at) + 1;
    at = std::min(text.find_first_of("\r\n", at), text.size());
    std::string_view line = trim(text.substr(start, at - start), " \t\xEF\xBB\xBF");
    std::string_view size;
    std::string_view hash;
    for (std::string_view* field : {&size, &hash}) {
      if (const std::size_t comma = line.rfind(','); comma != std::string_view::npos) {
        *field = line.substr(comma + 1);
        line = line.substr(0, comma);
      }
    }
    const std::string path =
        line.starts_with('"') ? replace_all(trim(line, "\""), "\"\"", "\"") : std::string(line);
    files.push_back({fs::normalise(fs::join_path(site, path)), std::string(hash), Release(size)[0]});
  }
  return files;
}

Distribution read_distribution(const fs::View& view, const std::string& metadata_path,
                               std::vector<Defect>& defects) {
  // The folder's name is NAME-VERSION, which serves if the metadata does not.
  std::string_view label = fs::name_of(metadata_path);
  label = label.substr(0, label.rfind('.'));
  const std::vector<std::string_view> pieces = split(label, "-");
  Distribution distribution{.name = canonical_name(pieces.empty() ? label : pieces[0]),
                            .version = std::string(pieces.size() > 1 ? pieces[1] : ""),
                            .metadata_path = metadata_path,
                            .installer = "pip"};
  if (metadata_path.ends_with(".egg-info")) {
    if (const auto text = read_used_headers(view, metadata_path + "/PKG-INFO")) {
      read_headers(*text, distribution);
    }
    // Outside a site folder, it is what `setup.py develop` left in a project.
    if (!fs::parent_of(metadata_path).ends_with("-packages")) {
      distribution.origin.kind = Origin::Kind::elsewhere;
    }
    return distribution;
  }

  const std::string headers = metadata_path + "/METADATA";
  if (const auto text = read_used_headers(view, headers); !text) {
    defects.push_back({headers, describe(text.error())});
  } else if (!contains(*text, "name:")) {
    defects.push_back({headers, "it has no Name line"});
  } else {
    read_headers(*text, distribution);
  }
  if (const auto installer =
          fs::read_excerpt(view, metadata_path + "/INSTALLER", "installer", installer_name);
      installer && !installer->empty()) {
    distribution.installer = *installer;
  }
  const std::string record = metadata_path + "/RECORD";
  const auto text = fs::read_public(view, record);
  // conda's packages keep the direct_url.json of the machine that built them.
  if (distribution.installer != "conda") {
    distribution.origin = read_origin(view, metadata_path, text ? *text : std::string_view());
  }
  if (text) {
    distribution.libraries = read_record(*text, fs::parent_of(metadata_path), ".so");
    std::erase_if(distribution.libraries,
                  [](const RecordedFile& file) { return !is_library_name(fs::name_of(file.path)); });
    distribution.roots = read_roots(*text, fs::parent_of(metadata_path));
    if (distribution.roots.empty()) {
      distribution.top_source = top_source_in(*text, fs::parent_of(metadata_path));
    }
  } else if (distribution.installer == "pip" || distribution.installer == "uv") {
    // System packagers remove RECORD on purpose, so that pip leaves their files alone.
    if (!metadata_path.starts_with("/usr/lib")) {
      defects.push_back({record, describe(text.error())});
    }
  }
  return distribution;
}

}  // namespace elfcheck::installed
