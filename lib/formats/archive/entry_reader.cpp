#include "archive/entry_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <exception>
#include <new>
#include <utility>

#include "archive/decompress.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

constexpr std::size_t kTarBlockSize = 512;
constexpr std::size_t kMaxPathSize = 4096;
// Between two seeks there is often just one header to read.
constexpr std::size_t kSeekingChunkSize = std::size_t{16} << 10;

struct LocaleCloser {
  void operator()(locale_t locale) const { ::freelocale(locale); }
};
using Locale = std::unique_ptr<std::remove_pointer_t<locale_t>, LocaleCloser>;

// libarchive converts names to the thread's locale. In the C locale it leaves a tar name as it is, where a
// UTF-8 one would recompose it, and the loader compares bytes. A zip name that it cannot convert is lost.
Locale locale_for(EntryReader::Format format) {
  Locale utf8(format == EntryReader::Format::zip ? ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr) : nullptr);
  return utf8 ? std::move(utf8) : Locale(::newlocale(LC_CTYPE_MASK, "C", nullptr));
}

class UsingLocale {
 public:
  explicit UsingLocale(const Locale& locale) : previous_(::uselocale(locale.get())) {}
  UsingLocale(const UsingLocale&) = delete;
  UsingLocale& operator=(const UsingLocale&) = delete;
  ~UsingLocale() { ::uselocale(previous_); }

 private:
  locale_t previous_;
};

EntryKind kind_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) {
    return EntryKind::hard_link;
  }
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
      return EntryKind::file;
    case AE_IFDIR:
      return EntryKind::directory;
    case AE_IFLNK:
      return EntryKind::symlink;
    default:
      return EntryKind::other;
  }
}

std::string_view text_of(const char* text) { return text == nullptr ? std::string_view() : text; }

struct ArchiveCloser {
  void operator()(::archive* handle) const { archive_read_free(handle); }
};

}  // namespace

class EntryReader::State final : public Stream {
 public:
  State(Stream* stream, const File* file, Format format, Reading& reading)
      : stream_(stream), file_(file), format_(format), reading_(reading) {
    if (!handle_) {
      throw std::bad_alloc();
    }
    const UsingLocale locale(locale_);
    ::archive* handle = handle_.get();
    if (format == Format::zip) {
      archive_read_support_format_zip_seekable(handle);
      archive_read_set_seek_callback(handle, on_seek);
    } else if (format == Format::ar) {
      archive_read_support_format_ar(handle);
    } else if (format == Format::cpio) {
      archive_read_support_format_cpio(handle);
    } else {
      archive_read_support_format_tar(handle);
      archive_read_support_format_empty(handle);
    }
    check(archive_read_open2(handle, this, nullptr, on_read, file == nullptr ? nullptr : on_skip, nullptr));
  }

  std::optional<EntryHeader> next_entry() {
    const UsingLocale locale(locale_);
    check(ARCHIVE_OK);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    // A warning is about a name's encoding or an attribute, and the entry itself is whole.
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
    if (status == ARCHIVE_EOF) {
      return std::nullopt;
    }
    EntryHeader header = header_of(entry);
    current_path_ = header.path;
    size_ = header.size;
    delivered_ = 0;
    block_ = {};
    block_offset_ = 0;
    blocks_ended_ = false;
    return header;
  }

  std::string_view next() override {
    check(ARCHIVE_OK);
    while (block_.empty() && !blocks_ended_) {
      read_block();
    }
    const std::string_view chunk = delivered_ < block_offset_ ? hole() : std::exchange(block_, {});
    delivered_ += chunk.size();
    return chunk;
  }

  bool saw_end_marker() const {
    return archive_filter_bytes(handle_.get(), 0) - archive_read_header_position(handle_.get()) >=
           static_cast<la_int64_t>(kTarBlockSize);
  }

 private:
  EntryHeader header_of(archive_entry* entry) {
    const std::string_view path = text_of(archive_entry_pathname(entry));
    EntryHeader header{.kind = kind_of(entry), .mode = static_cast<std::uint32_t>(archive_entry_perm(entry))};
    header.owner = static_cast<std::uint32_t>(archive_entry_uid(entry));
    header.group = static_cast<std::uint32_t>(archive_entry_gid(entry));
    const char* attribute = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    for (archive_entry_xattr_reset(entry);
         archive_entry_xattr_next(entry, &attribute, &value, &size) == ARCHIVE_OK;) {
      header.mode |= text_of(attribute) == "security.capability" ? FileStatus::kHasCapabilities : 0;
    }
    header.link_target = text_of(header.kind == EntryKind::hard_link ? archive_entry_hardlink(entry)
                                                                     : archive_entry_symlink(entry));
    reading_.count_entry(path.size() + header.link_target.size());
    if (path.empty()) {
      throw Failure(format_ == Format::zip ? "an entry has no name, or one that needs the locale C.UTF-8"
                                           : "an entry has no name");
    }
    if (std::max(path.size(), header.link_target.size()) > kMaxPathSize) {
      throw Failure(fmt::format("a name is longer than the limit of {} bytes", kMaxPathSize));
    }
    header.path = fs::normalise("/" + std::string(path));
    // cpio stores the contents with the last of a file's names, which keeps `link_target` to tell the others
    // by.
    if (format_ == Format::cpio && header.kind == EntryKind::hard_link && archive_entry_size(entry) > 0) {
      header.kind = EntryKind::file;
    }
    if (header.kind != EntryKind::file) {
      return header;
    }
    header.size = static_cast<std::uint64_t>(archive_entry_size(entry));
    if (header.size > reading_.limits().file_size) {
      throw Failure(fmt::format("{}: larger than the limit of {} GiB", header.path,
                                reading_.limits().file_size / kGiB));
    }
    if (format_ == Format::zip) {
      unpacked_ += header.size;
      check_expansion(file_->size(), unpacked_, reading_.limits());
    } else if (archive_entry_sparse_count(entry) == 0) {
      header.offset = archive_filter_bytes(handle_.get(), 0);
    }
    return header;
  }

  void read_block() {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(handle_.get(), &data, &size, &offset);
    check(status);
    blocks_ended_ = status == ARCHIVE_EOF;
    if (blocks_ended_) {
      block_offset_ = size_;
    } else if (size != 0) {
      block_offset_ = static_cast<std::uint64_t>(offset);
      if (block_offset_ < delivered_ || block_offset_ > size_ || size > size_ - block_offset_) {
        fail("the contents do not fit the size in the header");
      }
      block_ = {static_cast<const char*>(data), size};
    }
  }

  std::string_view hole() {
    zeros_.resize(kChunkSize);
    const std::string_view chunk = std::string_view(zeros_).substr(0, block_offset_ - delivered_);
    unpacked_ += chunk.size();
    check_expansion(archive_filter_bytes(handle_.get(), 0), unpacked_, reading_.limits());
    return chunk;
  }

  void check(int status) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_EOF) {
      fail(trim(text_of(archive_error_string(handle_.get()))));
    }
  }

  [[noreturn]] void fail(std::string_view cause) {
    failure_ = std::make_exception_ptr(
        Failure(fmt::format("damaged {} archive{}: {}",
                            std::array{"tar", "zip", "ar", "cpio"}.at(static_cast<std::size_t>(format_)),
                            current_path_.empty() ? "" : " at " + current_path_.substr(1),
                            cause.empty() ? "it cannot be read" : cause)));
    std::rethrow_exception(failure_);
  }

  std::string_view read_source() {
    reading_.control().checkpoint();
    std::string_view chunk = stream_ != nullptr ? stream_->next() : read_file();
    // umoci ends a layer with its last file's last byte, and runtimes accept that.
    if (chunk.empty() && format_ == Format::tar) {
      buffer_.assign(-position_ % kTarBlockSize, '\0');
      chunk = buffer_;
    }
    position_ += chunk.size();
    return chunk;
  }

  std::string_view read_file() {
    buffer_.resize(format_ == Format::zip ? kChunkSize : kSeekingChunkSize);
    const auto count = file_->read(position_, buffer_);
    if (!count) {
      throw Failure(describe(count.error()));
    }
    return {buffer_.data(), *count};
  }

  // An exception must not pass through C code, so it waits in failure_ until libarchive has returned.
  static la_ssize_t on_read(::archive* /*handle*/, void* context, const void** data) {
    State& self = *static_cast<State*>(context);
    try {
      const std::string_view chunk = self.read_source();
      *data = chunk.data();
      return static_cast<la_ssize_t>(chunk.size());
    } catch (const Failure& failure) {
      self.failure_ = std::make_exception_ptr(Failure(
          failure.what() + (self.current_path_.empty() ? "" : ", at " + self.current_path_.substr(1))));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return ARCHIVE_FATAL;
  }

  static la_int64_t on_skip(::archive* /*handle*/, void* context, la_int64_t count) {
    State& self = *static_cast<State*>(context);
    const std::uint64_t skipped =
        std::min<std::uint64_t>(count, self.file_->size() - std::min(self.position_, self.file_->size()));
    self.position_ += skipped;
    return static_cast<la_int64_t>(skipped);
  }

  static la_int64_t on_seek(::archive* /*handle*/, void* context, la_int64_t offset, int whence) {
    State& self = *static_cast<State*>(context);
    const std::uint64_t base = whence == SEEK_SET   ? 0
                               : whence == SEEK_CUR ? self.position_
                                                    : self.file_->size();
    const std::uint64_t position = base + static_cast<std::uint64_t>(offset);
    if (position > self.file_->size()) {
      return ARCHIVE_FATAL;
    }
    self.position_ = position;
    return static_cast<la_int64_t>(position);
  }

  Stream* stream_;
  const File* file_;
  Format format_;
  Reading& reading_;
  Locale locale_ = locale_for(format_);
  std::string buffer_;
  std::string zeros_;
  std::uint64_t position_ = 0;
  std::uint64_t unpacked_ = 0;
  std::exception_ptr failure_;

  std::string current_path_;
  std::uint64_t size_ = 0;
  std::uint64_t delivered_ = 0;
  std::string_view block_;
  std::uint64_t block_offset_ = 0;
  bool blocks_ended_ = true;

  std::unique_ptr<::archive, ArchiveCloser> handle_{archive_read_new()};
};

bool is_tar(std::string_view start) {
  constexpr std::size_t kMagicOffset = 257;
  return start.size() >= kTarBlockSize && start.substr(kMagicOffset).starts_with("ustar");
}

bool is_zip(std::string_view start) { return start.starts_with("PK\3\4") || start.starts_with("PK\5\6"); }

EntryReader::EntryReader(Stream& archive, Reading& reading, Format format)
    : state_(std::make_unique<State>(&archive, nullptr, format, reading)) {}

EntryReader::EntryReader(const File& archive, Format format, Reading& reading)
    : state_(std::make_unique<State>(nullptr, &archive, format, reading)) {}

EntryReader::~EntryReader() = default;

std::optional<EntryHeader> EntryReader::next() { return state_->next_entry(); }

Stream& EntryReader::contents() { return *state_; }

bool EntryReader::saw_end_marker() const { return state_->saw_end_marker(); }

}  // namespace elfcheck::archive
