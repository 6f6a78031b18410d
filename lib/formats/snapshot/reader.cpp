#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "archive/decompress.hpp"
#include "archive/failure_context.hpp"
#include "fs/memory.hpp"
#include "snapshot/format.hpp"
#include "snapshot/syntax.hpp"

namespace elfcheck::snapshots {
namespace {

using Fields = std::vector<std::string>;

constexpr std::size_t kMaxLineSize = 16 * archive::kMiB;
constexpr std::uint64_t kMaxSummaryBytes = archive::kGiB;
// Neither a disk's number nor that of a filesystem in memory.
constexpr std::uint64_t kSnapshotDevice = std::numeric_limits<std::uint64_t>::max() - 2;

std::string read_line(archive::Cursor& cursor) {
  std::string line;
  while (line.size() <= kMaxLineSize) {
    const std::string_view available = cursor.peek(1);
    if (available.empty()) {
      throw Failure("the snapshot is cut short");
    }
    const std::size_t end = available.find('\n');
    line += cursor.take(end == std::string_view::npos ? end : end + 1);
    if (end != std::string_view::npos) {
      line.pop_back();
      return line;
    }
  }
  throw Failure("a line is longer than the limit of 16 MiB");
}

std::string unescape(std::string_view field) {
  std::string text;
  for (std::size_t i = 0; i < field.size() && field != "%"; ++i) {
    auto byte = static_cast<unsigned char>(field[i]);
    if (byte == '%') {
      const std::string digits(field.substr(i + 1, 2));
      if (digits.size() != 2 ||
          std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2) {
        throw Failure("a bad escape");
      }
      i += 2;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

FileType parse_type(std::string_view field) {
  const auto* found = std::ranges::find(kTypeNames, field);
  if (found == kTypeNames.end()) {
    throw Failure("an unknown type of file");
  }
  return static_cast<FileType>(found - kTypeNames.begin());
}

std::errc parse_error(std::string_view field) {
  constexpr std::uint64_t kMaxErrno = 4095;
  const std::uint64_t number = parse_number(field);
  if (number == 0 || number > kMaxErrno) {
    throw Failure("an unknown error number");
  }
  return static_cast<std::errc>(number);
}

class Reader {
 public:
  Reader(archive::Cursor& body, archive::Reading& reading) : body_(body), reading_(reading) {}

  Snapshot read() {
    for (std::size_t number = 1;
         archive::naming(fmt::format("record {}", number), [&] { return read_record(); }); ++number) {
    }
    // Reading on to the end also has the checksum compared.
    if (!body_.next().empty()) {
      throw Failure("data follows the end of the snapshot");
    }
    return std::move(snapshot_);
  }

 private:
  bool read_record() {
    const std::string line = read_line(body_);
    reading_.count_entry(line.size());
    Fields fields;
    for (const std::string_view field : split(line, " ")) {
      fields.push_back(unescape(field));
    }
    const auto is = [&](std::string_view keyword, std::size_t values) {
      return fields.size() == values + 1 && fields[0] == keyword;
    };
    if (is("writer", 1)) {
      snapshot_.writer = fields[1];
    } else if (fields.size() >= 2 && fields[0] == "setting") {
      snapshot_.settings.emplace_back(fields.begin() + 1, fields.end());
    } else if (is("status", 5)) {
      snapshot_.statuses.try_emplace(
          fields[1], FileStatus{parse_type(fields[2]),
                                static_cast<std::uint32_t>(parse_number(fields[3]) &
                                                           (07777U | FileStatus::kHasCapabilities)),
                                parse_number(fields[4]),
                                {kSnapshotDevice, parse_number(fields[5])}});
    } else if (const auto owned =
                   is("owner", 3) ? snapshot_.statuses.find(fields[1]) : snapshot_.statuses.end();
               owned != snapshot_.statuses.end() && owned->second) {
      owned->second->owner = static_cast<std::uint32_t>(parse_number(fields[2]));
      owned->second->group = static_cast<std::uint32_t>(parse_number(fields[3]));
    } else if (is("link", 2)) {
      snapshot_.links.try_emplace(fields[1], fields[2]);
    } else if (is("list", 1)) {
      listing_ =
          &*snapshot_.listings.insert_or_assign(fields[1], std::vector<DirectoryEntry>()).first->second;
    } else if (is("entry", 2) && listing_ != nullptr) {
      read_entry(fields);
    } else if (is("error", 3)) {
      read_error(fields[1], fields[2], parse_error(fields[3]));
    } else if (is("file", 3)) {
      read_file(fields);
    } else if (is("refused", 3) && file_ != nullptr) {
      file_->refused.try_emplace({parse_number(fields[1]), parse_number(fields[2])}, parse_error(fields[3]));
    } else if ((is("summary", 1) || is("summary", 2)) && file_ != nullptr) {
      file_->summaries[fields[1]] =
          fields.size() == 3 ? std::optional(read_summary(parse_number(fields[2]))) : std::nullopt;
    } else if (fields.size() % 2 == 1 && fields[0] == "bytes" && file_ != nullptr) {
      read_bytes(fields);
    } else if (!is("end", 0)) {
      throw Failure("not a record of this format");
    }
    return fields[0] != "end";
  }

  // A name such as ".." would send a walk of the tree round in circles.
  void read_entry(const Fields& fields) {
    const std::string& name = fields[1];
    if (name.empty() || name == "." || name == ".." || contains(name, "/") ||
        (!listing_->empty() && name <= listing_->back().name)) {
      throw Failure("not a file name, or out of order");
    }
    listing_->push_back({name, parse_type(fields[2])});
  }

  void read_error(std::string_view call, const std::string& path, std::errc error) {
    if (call == "status") {
      snapshot_.statuses.try_emplace(path, error);
    } else if (call == "link") {
      snapshot_.links.try_emplace(path, error);
    } else if (call == "list") {
      snapshot_.listings.try_emplace(path, error);
    } else if (call == "open") {
      snapshot_.unopenable.try_emplace(path, error);
    } else {
      throw Failure("an error of an unknown call");
    }
  }

  void read_file(const Fields& fields) {
    const auto [file, added] = snapshot_.files.try_emplace({kSnapshotDevice, parse_number(fields[1])});
    file_ = &file->second;
    file_->size = parse_number(fields[2]);
    file_->packed = fs::memory_file({});
    file_->has_tables = fields[3] == "tables";
    if (!added || file_->size > reading_.limits().file_size) {
      throw Failure("a file that is repeated, or larger than the limit");
    }
  }

  std::string read_summary(std::uint64_t size) {
    if (size > kMaxSummaryBytes - summary_bytes_) {
      throw Failure("the summaries exceed the limit of 1 GiB");
    }
    summary_bytes_ += size;
    std::string summary;
    while (summary.size() < size) {
      summary += body_.take_some(size - summary.size());
    }
    end_raw_bytes();
    return summary;
  }

  void read_bytes(const Fields& fields) {
    std::uint64_t total = 0;
    for (std::size_t i = 1; i < fields.size(); i += 2) {
      const archive::Range range{parse_number(fields[i]), parse_number(fields[i + 1])};
      if (range.offset > file_->size || range.size > file_->size - range.offset ||
          (!file_->ranges.empty() && range.offset <= file_->ranges.back().end())) {
        throw Failure("a range that is out of order or outside its file");
      }
      file_->ranges.push_back(range);
      total += range.size;
    }
    file_->packed = reading_.spool().keep(body_, total);
    file_ = nullptr;
    end_raw_bytes();
  }

  void end_raw_bytes() {
    if (body_.take(1) != "\n") {
      throw Failure("the bytes do not end where they should");
    }
  }

  archive::Cursor& body_;
  archive::Reading& reading_;
  Snapshot snapshot_;
  std::vector<DirectoryEntry>* listing_ = nullptr;
  RecordedFile* file_ = nullptr;
  std::uint64_t summary_bytes_ = 0;
};

}  // namespace

std::uint64_t parse_number(std::string_view field) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (error != std::errc() || end != field.data() + field.size()) {
    throw Failure("expected a number");
  }
  return number;
}

bool is_snapshot(std::string_view start) { return start.starts_with(kSnapshotMagic); }

Snapshot decode_snapshot(archive::Stream& file, archive::Reading& reading) {
  archive::Cursor packed(file);
  const std::string first_line = read_line(packed);
  if (!is_snapshot(first_line)) {
    throw Failure("not a snapshot");
  }
  const std::string version = first_line.substr(kSnapshotMagic.size(), 20);
  if (version.size() != 1 || version[0] < '1' || version[0] > '0' + kCurrentFormat) {
    throw Failure(fmt::format("a snapshot of format {}, and this release reads only formats 1 to {}", version,
                              kCurrentFormat));
  }
  const auto unpacked = archive::decompressed(packed, reading.limits());
  archive::Cursor body(*unpacked);
  Snapshot snapshot = Reader(body, reading).read();
  snapshot.format = version[0] - '0';
  return snapshot;
}

}  // namespace elfcheck::snapshots
