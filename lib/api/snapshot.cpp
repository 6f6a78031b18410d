// Takes a snapshot: runs the analysis over a recording filesystem, and writes what was asked of it.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>

#include "api/guarded.hpp"
#include "api/open_subject.hpp"
#include "api/targets/snapshot_subject.hpp"
#include "archive/recorder.hpp"
#include "archive/snapshot_format.hpp"
#include "diagnose/commands.hpp"
#include "elfcheck/elfcheck.hpp"

namespace elfcheck {
namespace {

[[noreturn]] void fail(const std::string& path, int error) {
  throw Failure(path + ": " + describe(static_cast<std::errc>(error)));
}

// A rename would replace a device or a link, and not write to it.
void require_replaceable(const std::string& path, const Options& options) {
  if (path.empty() || path == "-") {
    throw Failure("a snapshot needs the name of a file to go to");
  }
  struct stat output{};
  if (::lstat(path.c_str(), &output) != 0) {
    return;
  }
  if (!S_ISREG(output.st_mode)) {
    throw Failure(path + ": exists, and is not a regular file");
  }
  for (const std::string& target : options.targets) {
    if (struct stat input{}; ::stat(target.c_str(), &input) == 0 && input.st_dev == output.st_dev &&
                             input.st_ino == output.st_ino) {
      throw Failure(path + ": is the target itself");
    }
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(count < 0 ? 0 : static_cast<std::size_t>(count));
  }
  return true;
}

void write_atomically(const std::string& path, std::string_view bytes) {
  std::string temporary;
  int descriptor = -1;
  for (int attempt = 0; descriptor < 0; ++attempt) {
    temporary = fmt::format("{}.{}.part", path, attempt);
    descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST) {
      fail(path, errno);
    }
  }
  const bool written = write_all(descriptor, bytes) && ::fsync(descriptor) == 0 &&
                       std::rename(temporary.c_str(), path.c_str()) == 0;
  const int error = errno;
  ::close(descriptor);
  if (!written) {
    ::unlink(temporary.c_str());
    fail(path, error);
  }
}

Report take_snapshot(Options options, const std::string& output_path) {
  require_replaceable(output_path, options);
  if (options.parser == Parser::lief) {
    throw Failure("--parser lief: a snapshot holds only the tables of each file, and LIEF needs all of it");
  }
  const Control control(options);
  diagnose::Subject subject = api::open_subject(options, control);
  const auto recorder = std::make_shared<archive::Recorder>(subject.files);
  subject.files = recorder;
  std::mutex layers_mutex;
  std::map<std::string, diagnose::LayerChange> layers;
  if (subject.layer_of) {
    subject.layer_of = [&, original = std::move(subject.layer_of)](const std::string& path) {
      auto change = original(path);
      const std::lock_guard lock(layers_mutex);
      if (change) {
        layers.try_emplace(path, *change);
      }
      return change;
    };
  }

  // Whoever opens the snapshot may want the findings and the fixes that its maker left out.
  Options fullest = options;
  fullest.ignore.clear();
  fullest.find_fixes = true;
  Report report = diagnose::check(subject, fullest, control);
  if (!options.ignore.empty() || !options.find_fixes) {
    report = diagnose::check(subject, options, control);
  }
  diagnose::inventory(subject, options, control);

  archive::Snapshot snapshot = recorder->finish();
  snapshot.writer = version();
  snapshot.settings = api::settings_of(subject, options, layers);
  const std::string bytes = archive::encode_snapshot(snapshot);
  control.checkpoint();
  write_atomically(output_path, bytes);

  report.command = "snapshot";
  report.remarks.push_back(
      fmt::format("Wrote {} ({} kB). It holds paths, symbol names, package metadata and the Python source "
                  "that was followed.",
                  output_path, (bytes.size() + 999) / 1000));
  return report;
}

}  // namespace

Result<Report> snapshot(const Options& options, const std::string& output_path) {
  return api::guarded([&] { return take_snapshot(options, output_path); });
}

}  // namespace elfcheck
