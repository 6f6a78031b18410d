#include "needs/copy.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::commands {
namespace {

namespace host = std::filesystem;

constexpr std::size_t kChunkSize = std::size_t{1} << 20;

/// Gives ENODATA for a file of which the target has kept only a part.
std::optional<std::errc> copy_bytes(const Session& session, const File& file, const host::path& to) {
  std::ofstream output(to, std::ios::binary);
  std::string chunk(std::min<std::uint64_t>(kChunkSize, file.size()), '\0');
  for (std::uint64_t done = 0; done < file.size() && output;) {
    check_for_stop(session);
    const IoResult<std::size_t> count = file.read(done, chunk);
    if (!count || *count == 0) {
      return count ? std::errc::io_error : count.error();
    }
    output.write(chunk.data(), static_cast<std::streamsize>(*count));
    done += *count;
  }
  output.close();
  return output ? std::nullopt : std::optional(static_cast<std::errc>(errno));
}

/// An image's layers stream by once, and only tables are kept. So it is read again for the files themselves.
Session with_whole_files(const Session& session, const std::vector<NeededFile>& files) {
  Options options = session.options();
  for (const NeededFile& file : files) {
    if (file.link.empty() && file.path != kLoaderCache) {
      options.whole_files.push_back(file.path);
    }
  }
  return answer_in(Session::open(options));
}

void write_root(const Session& session, const std::vector<NeededFile>& files, const std::string& cache,
                const host::path& root) {
  const auto place_of = [&](const std::string& path) {
    if (fs::normalise(path) != path || !path.starts_with('/')) {
      throw Failure(path + ": not a plain path");
    }
    return root / path.substr(1);
  };
  // The folders come first and the links last, so that nothing is ever written through a link.
  for (const NeededFile& file : files) {
    host::create_directories(place_of(file.path).parent_path());
  }
  std::optional<Session> whole;
  for (const NeededFile& file : files) {
    if (!file.link.empty()) {
      continue;
    }
    const host::path place = place_of(file.path);
    if (file.path == kLoaderCache) {
      if (!(std::ofstream(place, std::ios::binary) << cache << std::flush)) {
        throw Failure(place.string() + ": " + describe(static_cast<std::errc>(errno)));
      }
      continue;
    }
    std::optional<std::errc> error = copy_bytes(session, *answer_in(session.read(file.path)), place);
    if (error == std::errc::no_message_available) {
      whole = whole ? whole : with_whole_files(session, files);
      error = copy_bytes(session, *answer_in(whole->read(file.path)), place);
    }
    if (error) {
      throw Failure(file.path + ": cannot be copied: " +
                    (error == std::errc::no_message_available ? "the target holds only a part of it"
                                                              : describe(*error)));
    }
    // Without the set-user-ID bit, which would give the rights of whoever makes the copy.
    host::permissions(place,
                      static_cast<host::perms>(answer_in(session.resolve(file.path)).status.mode & 0777U));
  }
  for (const NeededFile& file : files) {
    if (!file.link.empty()) {
      host::create_symlink(file.link, place_of(file.path));
    }
  }
}

}  // namespace

void require_destination(const Session& session, const std::string& folder) {
  std::error_code error;
  if (host::exists(host::symlink_status(folder, error)) &&
      (!host::is_directory(folder, error) || !host::is_empty(folder, error))) {
    throw Failure("--copy-to " + folder + ": not a new or empty folder");
  }
  const std::string real = host::weakly_canonical(host::absolute(folder, error), error);
  const Options& options = session.options();
  for (const std::string& target : options.root.empty() ? options.targets : std::vector{options.root}) {
    if (const std::string inside = host::canonical(target, error);
        !error && inside != "/" && fs::is_within(real, inside)) {
      throw Failure("--copy-to " + folder + ": lies inside the target, which elfcheck never changes");
    }
  }
}

void copy_files(const Session& session, const std::vector<NeededFile>& files, const std::string& cache,
                const std::string& folder) {
  // Until all is written it lies under this name, which shows what it is even if the process is killed.
  const host::path part = host::path(folder) / ".elfcheck-incomplete";
  bool is_new = false;
  const auto undo = [&] {
    std::error_code ignored;
    host::remove_all(part, ignored);
    if (is_new) {
      host::remove(folder, ignored);
    }
  };
  try {
    is_new = host::create_directories(folder);
    host::create_directory(part);
    write_root(session, files, cache, part);
    for (const host::directory_entry& entry :
         std::vector(host::directory_iterator(part), host::directory_iterator())) {
      host::rename(entry.path(), host::path(folder) / entry.path().filename());
    }
    host::remove(part);
  } catch (const host::filesystem_error& error) {
    undo();
    throw Failure("--copy-to " + folder + ": " + error.code().message());
  } catch (...) {
    undo();
    throw;
  }
}

}  // namespace elfcheck::commands
