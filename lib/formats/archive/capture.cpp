#include "archive/capture.hpp"

#include <elf.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "archive/elf_tables.hpp"
#include "archive/partial_file.hpp"
#include "elf/object.hpp"
#include "support/buffer.hpp"
#include "support/failure.hpp"
#include "support/stack.hpp"

namespace elfcheck::archive {
namespace {

using Extent = Captured::Extent;

// A link may give any small file a name that matters, such as /etc/ld.so.conf.d/x.conf.
constexpr std::uint64_t kMaxSmallFileSize = 1024;
// Covers entry scripts and the files that they source, which are read to learn what they start.
constexpr std::uint64_t kScriptStartSize = std::uint64_t{256} << 10;
constexpr std::uint64_t kMaxSettingsSize = std::uint64_t{64} << 10;

// The search of a library's code may take as long as unpacking 200 MB. The stream does not wait for that
// where the file is small enough to keep meanwhile, and large enough to be worth a thread.
constexpr std::uint64_t kMinAsideSize = kMiB;
constexpr std::uint64_t kMaxAsideSize = 32 * kMiB;
constexpr std::uint64_t kMaxAsideInAll = 48 * kMiB;
constexpr std::size_t kMaxFilesAside = 8;

using Sieves = std::map<std::string, std::shared_ptr<fs::Sieve>>;

class SharedBytes final : public File {
 public:
  SharedBytes(std::shared_ptr<const char[]> owner, std::size_t size)
      : owner_(std::move(owner)), bytes_(owner_.get(), size) {}

  std::uint64_t size() const override { return bytes_.size(); }
  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    return offset >= bytes_.size() ? 0 : bytes_.copy(buffer.data(), buffer.size(), offset);
  }

 private:
  std::shared_ptr<const char[]> owner_;
  std::string_view bytes_;
};

// ENODATA would make the file look damaged, which it is not. So an analysis that needs it ends instead.
class MissedFile final : public File {
 public:
  MissedFile(std::string path, std::uint64_t size) : path_(std::move(path)), size_(size) {}

  std::uint64_t size() const override { return size_; }
  IoResult<std::size_t> read(std::uint64_t /*offset*/, std::span<char> /*buffer*/) const override {
    throw Failure(path_ +
                  ": its tables cannot be found in one pass over a stream; give the archive as a file");
  }

 private:
  std::string path_;
  std::uint64_t size_;
};

/// Whether a line of it begins as one of a shell's settings would. A stream cannot be read again for those
/// that this misses.
bool looks_like_settings(std::string_view path, std::string_view start) {
  const std::string_view name = fs::name_of(path);
  if (any_glob_matches({"*.js", "*.mjs", "*.ts", "*.h", "*.hpp", "*.pyi", "*.pyc", "*.desktop", "*.service"},
                       name) ||
      contains(start, {"\0", 1})) {
    return false;
  }
  return contains(name, "env") || std::ranges::any_of(split(start, "\n"), [](std::string_view line) {
           const std::size_t length = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
           return line.starts_with("export ") ||
                  (length != 0 && length != std::string_view::npos && line[length] == '=');
         });
}

/// Takes the file and the sieves by value, so that they are freed when it ends.
fs::Summaries summarise(std::shared_ptr<const File> file, Sieves sieves,
                        const std::vector<fs::Summariser>* summarisers) {
  const std::shared_ptr<const File> held = std::move(file);
  fs::Summaries summaries;
  for (const fs::Summariser& summariser : *summarisers) {
    const std::shared_ptr<fs::Sieve> sieve = std::move(sieves[summariser.kind]);
    if (std::optional<std::string> summary = on_large_stack(
            [&] { return summariser.summarise(sieve ? *fs::with_sieve(held, sieve) : *held); })) {
      summaries[summariser.kind] = *std::move(summary);
    }
  }
  return summaries;
}

}  // namespace

Capturer::~Capturer() {
  std::ranges::for_each(aside_, [](const Aside& each) { each.summaries.wait(); });
}

void Capturer::wait_for_room(std::uint64_t size) {
  std::erase_if(aside_, [](const Aside& each) {
    const bool is_done = each.summaries.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (is_done) {
      each.summaries.wait();  // Only this joins the thread, and frees its stack.
    }
    return is_done;
  });
  std::uint64_t total = size;
  std::ranges::for_each(aside_, [&](const Aside& each) { total += each.size; });
  for (; total > kMaxAsideInAll || aside_.size() == kMaxFilesAside; aside_.pop_front()) {
    aside_.front().summaries.wait();
    total -= aside_.front().size;
  }
}

Captured Capturer::capture(const std::string& path, std::uint64_t size, Stream& contents) {
  const ReadOptions& options = reading_.options();
  Cursor cursor(contents);
  const std::string_view start = cursor.peek(kMaxSmallFileSize);
  const bool is_elf = start.starts_with(ELFMAG);
  const std::uint64_t start_size = start.starts_with("#!") ? kScriptStartSize : elf::Object::kStartSize;
  if (size <= std::max(start_size, kMaxSmallFileSize) || options.wanted.is_whole(path, size) ||
      (is_elf && options.whole_elf_files) || options.whole_paths.contains(path) ||
      (!is_elf && size <= kMaxSettingsSize &&
       looks_like_settings(path, start.substr(0, kMaxSmallFileSize)))) {
    return {reading_.spool().keep(cursor, size), Extent::whole};
  }
  if (is_elf) {
    return capture_elf(path, size, cursor);
  }
  return {partial_file(size, {{0, start_size}}, reading_.spool().keep(cursor, start_size)), Extent::start};
}

Captured Capturer::capture_elf(const std::string& path, std::uint64_t size, Cursor& source) {
  const Limits& limits = reading_.limits();
  const Wanted& wanted = reading_.options().wanted;
  const std::uint64_t window = wanted.has_constants(path, size)
                                   ? size
                                   : std::clamp(size / 8, limits.smallest_window, limits.largest_window);
  const bool goes_aside = size >= kMinAsideSize && size <= kMaxAsideSize && reading_.control().jobs() > 1;
  const std::uint64_t most = std::min(size, 3 * window);
  if (goes_aside) {
    wait_for_room(most);
  }
  const std::shared_ptr<char[]> bytes = allocate_buffer(most);
  const auto buffer = std::make_shared<SharedBytes>(bytes, most);

  std::vector<Range> held{{0, size <= 2 * window ? size : window}};
  std::uint64_t used = held[0].size;
  Sieves sieves;
  for (const fs::Summariser& summariser : wanted.summarisers) {
    if (used < size && summariser.make_sieve != nullptr) {
      sieves[summariser.kind] = summariser.make_sieve();
    }
  }
  const auto sieved = observed(source, [&](std::string_view chunk) {
    std::ranges::for_each(sieves, [&](const auto& entry) { entry.second->feed(chunk); });
  });
  Cursor contents(*sieved);
  contents.read({bytes.get(), used});
  if (used < size) {
    for (const Range& range : guess_later_tables(*partial_file(size, held, buffer), window, path, wanted)) {
      contents.skip(range.offset - contents.position());
      contents.read({bytes.get() + used, range.size});
      used += range.size;
      held.push_back(range);
    }
    contents.skip(size - contents.position());
  }

  const auto candidate = partial_file(size, coalesce(std::move(held)), buffer);
  ElfTables tables = find_tables(*candidate, path, wanted);
  if (tables.lacks_tables || (tables.is_loader && used < size)) {
    return {std::make_shared<MissedFile>(path, size), Extent::too_little};
  }
  if (tables.is_loader) {
    tables.ranges = {{0, size}};
  }
  // Given both policies, it is deferred only if no thread can be started.
  std::shared_future<fs::Summaries> summaries =
      std::async(goes_aside ? std::launch::async | std::launch::deferred : std::launch::deferred, summarise,
                 candidate, std::move(sieves), &wanted.summarisers);
  if (goes_aside) {
    aside_.push_back({summaries, most});
  } else {
    summaries.get();
  }
  const bool lacks_summary =
      used < size &&
      std::ranges::any_of(
          wanted.needed_summaries, [&](const std::string& kind) { return !summaries.get().contains(kind); });
  return {fs::with_summaries(partial_file(size, tables.ranges,
                                          reading_.spool().keep(pack(*candidate, tables.ranges).value())),
                             std::move(summaries)),
          tables.is_loader                        ? Extent::whole
          : tables.lacks_version || lacks_summary ? Extent::too_little
                                                  : Extent::enough};
}

}  // namespace elfcheck::archive
