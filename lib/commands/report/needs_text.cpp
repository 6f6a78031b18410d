// What `needs` prints.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "fs/path.hpp"
#include "report/terminal.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

/// More files of one reason than this are summed up, unless -v is given.
constexpr std::size_t kMaxAlike = 12;

using Files = std::vector<const NeededFile*>;

std::string size_in_words(std::uint64_t size) {
  const auto bytes = static_cast<double>(size);
  return bytes < 1e3   ? fmt::format("{} B", size)
         : bytes < 1e6 ? fmt::format("{:.0f} kB", bytes / 1e3)
         : bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                       : fmt::format("{:.2f} GB", bytes / 1e9);
}

std::uint64_t total_of(const Files& files) {
  std::uint64_t total = 0;
  std::ranges::for_each(files, [&](const NeededFile* file) { total += file->size; });
  return total;
}

std::string count_of(const Files& files) {
  return fmt::format("{} file{}", files.size(), files.size() == 1 ? "" : "s");
}

void write_needed_file(Terminal& out, const NeededFile& file) {
  out.put(fmt::format("{:>9}  ", file.link.empty() ? size_in_words(file.size) : "link"), Ink::faint)
      .put(file.path, Ink::bold);
  out.line(file.link.empty() ? "  " + file.reason : " -> " + file.link, Ink::faint);
}

std::string_view common_folder(const Files& files) {
  std::string_view folder = fs::parent_of(files[0]->path);
  for (const NeededFile* file : files) {
    while (folder.size() > 1 && !fs::is_within(file->path, folder)) {
      folder = fs::parent_of(folder);
    }
  }
  return folder;
}

void write_section(Terminal& out, const std::string& title, const Files& files) {
  if (files.empty()) {
    return;
  }
  out.gap();
  out.line(fmt::format("{}: {}, {}", title, count_of(files), size_in_words(total_of(files))), Ink::bold);
  // Libraries are what the list is read for, so only other files are summed up.
  const auto is_summed = [&](const NeededFile* file) {
    return !out.is_verbose() && !file->reason.ends_with(" needs it");
  };
  std::map<std::string, Files> by_reason;
  for (const NeededFile* file : files) {
    by_reason[is_summed(file) ? file->reason : ""].push_back(file);
  }
  for (const NeededFile* file : files) {
    const Files& alike = by_reason[is_summed(file) ? file->reason : ""];
    if (!is_summed(file) || alike.size() <= kMaxAlike) {
      write_needed_file(out, *file);
    } else if (file == alike[0]) {
      out.put(fmt::format("{:>9}  ", size_in_words(total_of(alike))), Ink::faint)
          .put(fmt::format("{} in {}", count_of(alike), common_folder(alike)));
      out.line("  " + file->reason, Ink::faint);
    }
  }
}

void write_unused(Terminal& out, const Report& report) {
  std::map<std::string, Files> by_package;
  Files all;
  for (const NeededFile& file : report.files) {
    by_package[file.package ? file.package->name + " " + file.package->version : "of no package"].push_back(
        &file);
    all.push_back(&file);
  }
  std::vector<std::pair<std::string, Files>> packages(by_package.begin(), by_package.end());
  std::ranges::stable_sort(packages, std::greater<>(),
                           [](const auto& each) { return total_of(each.second); });
  out.line(fmt::format("Nothing is seen to load {}, {}", count_of(all), size_in_words(total_of(all))),
           Ink::bold);
  for (const auto& [name, files] : packages) {
    out.put(fmt::format("{:>9}  ", size_in_words(total_of(files))), Ink::faint).put(name, Ink::bold);
    out.line(fmt::format("  {} in {}", count_of(files), common_folder(files)), Ink::faint);
    for (const NeededFile* file : out.is_verbose() ? files : Files()) {
      out.line(fmt::format("{:>11}  {}", size_in_words(file->size), file->path));
    }
  }
}

}  // namespace

void write_needs(Terminal& out, const Report& report) {
  if (out.is_quiet()) {
    std::ranges::for_each(report.files, [&](const NeededFile& file) { out.line(file.path); });
    return;
  }
  if (report.lists_unused) {
    write_unused(out, report);
  } else {
    for (const bool outside : {false, true}) {
      for (const bool certain : {true, false}) {
        Files files;
        for (const NeededFile& file : report.files) {
          files.insert(files.end(), file.outside == outside && file.certain == certain ? 1 : 0, &file);
        }
        write_section(out,
                      std::string(certain ? "Needed" : "May be needed") +
                          (outside ? ", from outside what was named" : ""),
                      files);
      }
    }
  }
  out.gap();
  for (const Least& least : report.least) {
    out.put(fmt::format("Needs {} {} or later", least.what, least.version), Ink::bold);
    out.line(fmt::format(
        ", for {}{}{}", least.symbol.empty() ? "" : least.symbol + " in ", least.file,
        least.distributions.empty() ? "" : ". That is from " + join(least.distributions, ", ") + " on"));
  }
  for (const StrayPath& stray : report.stray_paths) {
    out.line(fmt::format("{} searches \"{}\", which {}", stray.file, stray.entry,
                         stray.is_relative ? "depends on the current folder"
                                           : "is a folder of the machine that built it"),
             Ink::yellow);
  }
  out.gap();
  constexpr std::size_t kShownGaps = 8;
  // With -v they come among the assumptions.
  const std::vector<std::string> gaps = out.is_verbose() ? std::vector<std::string>() : gap_messages(report);
  for (const std::string& message : std::span(gaps).first(std::min(gaps.size(), kShownGaps))) {
    out.put("gap: ", Ink::faint).line(message);
  }
  if (gaps.size() > kShownGaps) {
    out.line(fmt::format("and {} more gaps (-v lists them)", gaps.size() - kShownGaps), Ink::faint);
  }
  out.gap();
}

}  // namespace elfcheck::report
