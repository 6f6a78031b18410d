// Writes a snapshot to its file, and says what it holds.
#include <fmt/core.h>
#include <sys/stat.h>

#include "api/files.hpp"
#include "api/guarded.hpp"
#include "api/output_file.hpp"
#include "capture/capture.hpp"
#include "elfcheck/elfcheck.hpp"
#include "snapshot/format.hpp"
#include "target/open_subject.hpp"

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

}  // namespace

Report api::take_snapshot(const target::Opened& opened, const Options& options,
                          const std::string& output_path) {
  require_replaceable(output_path, options);
  if (options.parser == Parser::lief) {
    throw Failure("--parser lief: a snapshot holds only the tables of each file, and LIEF needs all of it");
  }
  const Control control(options);
  capture::Capture taken = capture::capture(opened, options, control);
  taken.snapshot.writer = version();
  const std::string bytes = snapshots::encode_snapshot(taken.snapshot);
  control.checkpoint();
  api::replace_file(output_path, bytes);

  Report report = std::move(taken.report);
  report.command = "snapshot";
  report.remarks.push_back(fmt::format(
      "Wrote {} ({} kB). It holds paths, symbol names, the names and requirements of packages, "
      "and the Python "
      "source of public packages. Of your own source it holds {}. Of machine code it holds only "
      "the loader's.",
      output_path, (bytes.size() + 999) / 1000,
      options.with_own_source ? "each file that the check read" : "only what the check acted on"));
  if (!taken.replays_the_same) {
    report.warnings.push_back(
        output_path +
        ": its report will differ from the target's, as the check needs more of your own source "
        "than could be told from the rest. --with-own-source keeps that source");
  }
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
