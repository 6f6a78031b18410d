#include "container/user.hpp"

#include <charconv>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"

namespace elfcheck::container {
namespace {

using Row = std::vector<std::string>;

constexpr std::uint32_t kRead = 4;
constexpr std::uint32_t kRun = 1;

std::optional<std::uint32_t> number_in(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// /etc/passwd or /etc/group, with the password, a user's full name and the shell left empty.
std::string without_private_fields(std::string_view text) {
  std::string kept;
  for (const std::string_view line : trimmed_lines(text)) {
    const std::vector<std::string_view> fields = split(line, ":");
    if (fields.size() < 4 || !number_in(fields[2])) {
      continue;
    }
    kept.append(fields[0]).append("::").append(fields[2]).append(":").append(fields[3]);
    if (fields.size() > 5) {
      kept.append("::").append(fields[5]);
    }
    kept.push_back('\n');
  }
  return kept;
}

std::vector<Row> read_rows(const fs::View& view, const char* path, std::size_t columns) {
  std::vector<Row> rows;
  const auto text = fs::read_excerpt(view, path, "accounts", without_private_fields);
  for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
    if (const auto fields = split(line, ":"); fields.size() >= columns && number_in(fields[2])) {
      rows.emplace_back(fields.begin(), fields.end());
    }
  }
  return rows;
}

class UsersView final : public FileSystem {
 public:
  UsersView(User user, std::shared_ptr<const FileSystem> files)
      : user_(std::move(user)), files_(std::move(files)) {}

  // A path is resolved a step at a time, so the folders further up have been asked about already.
  IoResult<FileStatus> status(const std::string& path) const override {
    if (path != "/" && !may(kRun, std::string(fs::parent_of(path)))) {
      return std::errc::permission_denied;
    }
    IoResult<FileStatus> found = files_->status(path);
    if (found && found->type == FileType::regular && !may(kRun, path)) {
      found->mode &= ~0111U;
    }
    if (found && found->type == FileType::regular && !may_open(path)) {
      found->mode |= fs::kWithheld;
    }
    return found;
  }
  IoResult<std::string> read_link(const std::string& path) const override { return files_->read_link(path); }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return may(kRead, path) ? files_->list(path) : std::errc::permission_denied;
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    return may_open(path) ? files_->open(path) : std::errc::permission_denied;
  }

 private:
  /// The kernel reads a program for a user who may only run it.
  bool may_open(const std::string& path) const {
    return may(kRead, path) || (may(kRun, path) && !contains(fs::name_of(path), ".so"));
  }

  bool may(std::uint32_t right, const std::string& path) const {
    const auto found = files_->status(path);
    if (!found) {
      return true;
    }
    const unsigned shift = found->owner == user_.id ? 6 : has(user_.groups, found->group) ? 3 : 0;
    return (found->mode >> shift & right) != 0;
  }

  User user_;
  std::shared_ptr<const FileSystem> files_;
};

}  // namespace

std::optional<User> find_user(const fs::View& view, std::string_view name) {
  const std::vector<std::string_view> parts = split(name.empty() ? "0" : name, ":");
  const std::vector<Row> users = read_rows(view, "/etc/passwd", 6);
  const auto row = std::ranges::find_if(
      users, [&](const Row& each) { return each[0] == parts[0] || each[2] == parts[0]; });
  if (row == users.end() && !number_in(parts[0])) {
    return std::nullopt;
  }
  User user = row == users.end() ? User{*number_in(parts[0])}
                                 : User{*number_in((*row)[2]), {number_in((*row)[3]).value_or(0)}, (*row)[5]};
  // A group that is named replaces all those that the user is in.
  const bool names_group = parts.size() > 1 && !parts[1].empty();
  if (names_group && number_in(parts[1])) {
    user.groups = {*number_in(parts[1])};
    return user;
  }
  for (const Row& group :
       user.id == 0 && !names_group ? std::vector<Row>() : read_rows(view, "/etc/group", 4)) {
    if (names_group && group[0] == parts[1]) {
      user.groups = {*number_in(group[2])};
      return user;
    }
    if (!names_group && row != users.end() && has(split(group[3], ","), (*row)[0])) {
      user.groups.push_back(*number_in(group[2]));
    }
  }
  return names_group ? std::nullopt : std::optional(user);
}

std::shared_ptr<const FileSystem> as_seen_by(User user, std::shared_ptr<const FileSystem> files) {
  return user.id == 0 ? files : std::make_shared<UsersView>(std::move(user), std::move(files));
}

}  // namespace elfcheck::container
