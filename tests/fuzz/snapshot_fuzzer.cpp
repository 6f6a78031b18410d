// Snapshots come from strangers. The format allows an uncompressed body, so mutations reach the records, and
// whatever decodes is analysed as well.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "archive/snapshot_format.hpp"
#include "elfcheck/elfcheck.hpp"
#include "fs/memory.hpp"
#include "support/failure.hpp"

namespace {

using namespace elfcheck;

archive::Snapshot decode(const std::string& bytes) {
  const Control control;
  archive::Reading reading({.limits = {.expansion_allowance = archive::kMiB,
                                       .kept_in_memory = 4 * archive::kMiB,
                                       .kept_in_scratch = 0}},
                           control);
  return archive::decode_snapshot(*archive::file_stream(fs::memory_file(bytes)), reading);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  archive::Snapshot snapshot;
  try {
    snapshot = decode(bytes);
  } catch (const Failure&) {
    return 0;
  }
  // A snapshot of a snapshot is written from what was read.
  const std::string written = archive::encode_snapshot(snapshot);
  if (archive::encode_snapshot(decode(written)) != written) {
    std::abort();
  }

  const auto files = std::make_shared<fs::MemoryFileSystem>();
  files->add_file("/snapshot", bytes);
  const Result<Report> report = check({.targets = {"/snapshot"}, .filesystem = files, .jobs = 1});
  if (report) {
    render(*report);
  } else if (report.error().message.starts_with("internal error")) {
    std::abort();
  }
  return 0;
}
