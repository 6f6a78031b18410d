// Takes a snapshot: runs the analysis over a recording filesystem, and writes what was asked of it.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "api/files.hpp"
#include "api/guarded.hpp"
#include "api/output_file.hpp"
#include "api/recording.hpp"
#include "check/check.hpp"
#include "elfcheck/elfcheck.hpp"
#include "snapshot/format.hpp"
#include "snapshot/recorder.hpp"
#include "target/open_subject.hpp"
#include "target/snapshot_subject.hpp"

namespace elfcheck {
namespace {

void require_replaceable(const std::string& path, const Options& options) {
  if (path.empty() || path == "-") {
    throw Failure("a snapshot needs the name of a file to go to");
  }
  if (struct stat output{}; ::lstat(path.c_str(), &output) == 0 && !S_ISREG(output.st_mode)) {
    throw Failure(path + ": exists, and is not a regular file");
  }
  api::require_outside_input(path, options);
}

/// Without a Python of its own, a question falls to the one on PATH, whose source is no part of this bug
/// report.
bool stays_within(const Subject& other, const Subject& own) {
  return own.place != Subject::Place::host || std::ranges::all_of(other.targets, [&](const Target& each) {
           return std::ranges::count(own.targets, each.path, &Target::path) != 0;
         });
}

/// The subject that each kind of question would choose, where the target allows it.
target::RecordedTarget subjects_of(const target::Opened& opened, Options& options, const Control& control) {
  const Subject own = target::choose_targets_at_rest(opened, options, control);
  target::RecordedTarget recorded{{{target::question_in(options), own}}, options};
  for (const target::Question question :
       {target::Question::plain, target::Question::imports, target::Question::dlopen}) {
    Options other = options;
    other.imports.assign(question == target::Question::imports ? 1 : 0, "any");
    other.dlopen.resize(question == target::Question::dlopen ? 1 : 0);
    if (!recorded.subjects.contains(question)) {
      if (const auto chosen =
              api::guarded([&] { return target::choose_targets_at_rest(opened, other, control); });
          chosen && stays_within(*chosen, own)) {
        recorded.subjects.emplace(question, *chosen);
      }
    }
  }
  return recorded;
}

}  // namespace

Report api::take_snapshot(const target::Opened& opened, Options options, const std::string& output_path) {
  require_replaceable(output_path, options);
  if (options.parser == Parser::lief) {
    throw Failure("--parser lief: a snapshot holds only the tables of each file, and LIEF needs all of it");
  }
  const Control control(options);

  target::RecordedTarget recorded = subjects_of(opened, options, control);
  const Subject& own = recorded.subjects.at(target::question_in(options));
  const auto recorder = std::make_shared<snapshots::Recorder>(own.files);
  const auto layer_of = own.layer_of;
  std::mutex layers_mutex;
  std::map<std::string, LayerChange> layers;
  for (auto& entry : recorded.subjects) {
    entry.second.files = recorder;
    if (layer_of) {
      entry.second.layer_of = [&](const std::string& path) {
        auto change = layer_of(path);
        if (const std::lock_guard lock(layers_mutex); change) {
          layers.try_emplace(path, *change);
        }
        return change;
      };
    }
  }
  Subject subject = own;
  const bool is_format_1 = opened.snapshot && opened.snapshot->is_format_1;
  if (!is_format_1) {
    target::apply_start(subject, options);
  }
  const Facts facts = facts::gather(subject, options, control);
  Report report = commands::check(facts);
  api::ask_likely_questions(recorded, facts);

  snapshots::Snapshot snapshot = recorder->finish();
  snapshot.writer = version();
  snapshot.is_earlier_format = is_format_1;
  snapshot.settings = target::settings_of(recorded, layers);
  const std::string bytes = snapshots::encode_snapshot(snapshot);
  control.checkpoint();
  api::replace_file(output_path, bytes);

  report.command = "snapshot";
  report.remarks.push_back(fmt::format(
      "Wrote {} ({} kB). It holds paths, symbol names and package metadata; the Python source "
      "that importing each package runs, with the variables that it asks for; and the constants of extension "
      "modules. Of machine code it holds only the loader's, and up to 2 kB after a file's tables.",
      output_path, (bytes.size() + 999) / 1000));
  return report;
}

Result<Report> snapshot(const Options& options, const std::string& output_path) {
  return api::guarded([&] {
    // Before an image is read for minutes.
    require_replaceable(output_path, options);
    return api::take_snapshot(target::open_target(options, Control(options)), options, output_path);
  });
}

}  // namespace elfcheck
