#include "api/output_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "api/guarded.hpp"
#include "elfcheck/elfcheck.hpp"
#include "fs/host.hpp"
#include "fs/path.hpp"
#include "target/input.hpp"

namespace elfcheck::api {
namespace {

// The kernel's limit.
constexpr int kMaxLinks = 40;

class Descriptor {
 public:
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number); }

  int number;
};

/// Holds back Ctrl-C and its like for as long as a part file has a name.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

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

/// These two return errno, or zero.
int write_in_place(const std::string& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number < 0 || ::fstat(file.number, &status) != 0) {
    return errno;
  }
  // Reserving the space first keeps a full disk from leaving half of each.
  const auto size = static_cast<off_t>(bytes.size());
  const bool is_regular = S_ISREG(status.st_mode);
  if (const int error = is_regular && size != 0 ? ::posix_fallocate(file.number, 0, size) : 0; error != 0) {
    return error;
  }
  return write_all(file.number, bytes) && (!is_regular || ::ftruncate(file.number, size) == 0) ? 0 : errno;
}

int write_and_rename(const std::string& path, const struct stat* old, std::string_view bytes) {
  const std::string folder(fs::parent_of(path));
  const std::string part = fmt::format("{}/.elfcheck-{}.part", folder, ::gettid());
  const auto fill = [&](int file) {
    // Only root may keep another user's ownership, and the write is good without it.
    std::ignore = old != nullptr && ::fchown(file, old->st_uid, old->st_gid) == 0;
    return (old == nullptr || ::fchmod(file, old->st_mode & 07777U) == 0) && write_all(file, bytes) &&
           ::fsync(file) == 0;
  };
  // A file without a name leaves nothing behind, even if the process is killed. Not every filesystem has
  // them.
  const Descriptor unnamed(::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  if (unnamed.number >= 0 && !fill(unnamed.number)) {
    return errno;
  }
  const SignalsHeld held;
  bool is_written = ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed.number).c_str(), AT_FDCWD,
                             part.c_str(), AT_SYMLINK_FOLLOW) == 0;
  const Descriptor named(is_written ? -1
                                    : ::open(part.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!is_written && named.number < 0) {
    return errno;
  }
  is_written = is_written || fill(named.number);
  const int error = is_written && ::rename(part.c_str(), path.c_str()) == 0 ? 0 : errno;
  ::unlink(part.c_str());
  return error;
}

}  // namespace

void require_outside_input(const std::string& path, const Options& options) {
  const fs::View host(fs::host_filesystem(), fs::host_working_directory());
  const auto output = host.resolve(path);
  if (!output || output->status.type != FileType::regular) {
    return;
  }
  if (std::ranges::any_of(options.recipe_files,
                          [&](const std::string& file) { return host.same_file(file, path); }) ||
      target::is_part_of_target(host, *output, options)) {
    throw Failure(path + ": is the target itself");
  }
  if (const auto start = host.read_start(path, SELFMAG); start && *start == ELFMAG) {
    throw Failure(path + ": is an ELF file, which elfcheck never replaces");
  }
}

void replace_file(const std::string& path, std::string_view bytes) {
  const fs::View host(fs::host_filesystem(), fs::host_working_directory());
  // A link is written through. One in /proc stands for a descriptor, whose file must stay the one that is
  // open.
  std::string real = host.tidy(path);
  const auto is_descriptor = [&] { return fs::is_within(host.real_path(fs::parent_of(real)), "/proc"); };
  for (int links = 0; links < kMaxLinks && !is_descriptor() && host.read_link(real); ++links) {
    real = fs::join_path(fs::parent_of(real), *host.read_link(real));
  }
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  int error = exists || errno == ENOENT ? 0 : errno;
  const bool can_rename =
      !exists || (S_ISREG(old.st_mode) && !is_descriptor() && ::access(path.c_str(), W_OK) == 0);
  if (error == 0 && can_rename) {
    error = write_and_rename(real, exists ? &old : nullptr, bytes);
  }
  // A file may be writable where its folder is not, or be mounted on its own.
  if (!can_rename || (exists && (error == EACCES || error == EPERM || error == EROFS || error == EBUSY))) {
    error = write_in_place(path, bytes);
  }
  if (error != 0) {
    throw Failure(path + ": " + describe(static_cast<std::errc>(error)));
  }
}

}  // namespace elfcheck::api

std::optional<elfcheck::Error> elfcheck::save(const std::string& text, const std::string& output_path,
                                              const Options& options) {
  const Result<bool> saved = api::guarded([&] {
    api::require_outside_input(output_path, options);
    api::replace_file(output_path, text);
    return true;
  });
  return saved ? std::nullopt : std::optional(saved.error());
}
