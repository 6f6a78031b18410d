#include "simulate/libc_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fs/excerpt.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

using loader::kNoObject;
using loader::ObjectId;

struct Database {
  std::string_view name;
  /// What glibc takes if nsswitch.conf does not say.
  std::string_view usual;
  /// The first also shows whether a service is built into libc.
  std::array<std::string_view, 5> functions;
};

constexpr auto kDatabases = std::to_array<Database>({
    {"hosts",
     "dns files",
     {"gethostbyname_r", "getaddrinfo", "gethostbyname", "gethostbyname2", "gethostbyname2_r"}},
    {"passwd", "files", {"getpwnam_r", "getpwnam", "getpwuid", "getpwuid_r", "getpwent"}},
    {"group", "files", {"getgrnam_r", "getgrnam", "getgrgid", "getgrgid_r", "getgrouplist"}},
});

/// The first of the functions that the file imports; empty if there is none.
std::string_view first_called(const elf::Object& file, std::span<const std::string_view> functions) {
  const auto found = std::ranges::find_if(
      functions, [&](std::string_view name) { return machine_code::imports_function(file, name); });
  return found == functions.end() ? std::string_view() : *found;
}

std::vector<std::string> services_for(const Database& database, const fs::View& view) {
  const auto text = fs::read_without_comments(view, "/etc/nsswitch.conf", fs::View::kMaxTextSize);
  std::string_view listed = database.usual;
  for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
    if (contains(line, ":") && trim(line.substr(0, line.find(':'))) == database.name) {
      listed = line.substr(line.find(':') + 1);
    }
  }
  constexpr std::size_t kMaxServices = 16;
  std::vector<std::string> services;
  // What stands in brackets says when to go on to the next.
  for (const std::string_view piece : split(listed, "]")) {
    for (const std::string_view word : split(piece.substr(0, piece.find('[')), " \t")) {
      if (!word.empty() && std::ranges::all_of(word, is_identifier_character) &&
          services.size() < kMaxServices) {
        services.emplace_back(word);
      }
    }
  }
  return services;
}

Step libc_step(const Run& run, ObjectId user, std::string name, std::string_view function, bool must_find) {
  return {.names = {std::move(name)},
          .caller = glibc_of(run),
          .lazy = true,
          .reach = Reach::conditional,
          .when = {When::Moment::use, fmt::format("when {} calls {}", run.name_of(user), function)},
          .origin = Origin::recipe,
          .must_find = must_find};
}

/// glibc passes over a service whose module is absent. That is a failure only where no other can answer, or
/// for DNS.
void add_name_services(const Run& run, ObjectId user, const Database& database, std::vector<Step>& steps) {
  const std::string_view function = first_called(*run.object(user).file, database.functions);
  if (function.empty()) {
    return;
  }
  const ObjectId libc = glibc_of(run);
  const std::size_t first = steps.size();
  bool has_answer = false;
  for (const std::string& service : services_for(database, run.view())) {
    // glibc 2.34 took in files and dns.
    if (run.object(libc).file->symbols().table.definition_of(
            fmt::format("_nss_{}_{}", service, database.functions[0])) != nullptr) {
      has_answer = true;
      continue;
    }
    const std::string name = fmt::format("libnss_{}.so.2", service);
    const loader::Search search = run.process->probe(name, libc);
    has_answer = has_answer || search.result != kNoObject || !chosen_path(search).empty();
    steps.push_back(libc_step(run, user, name, function, service == "dns"));
  }
  if (!has_answer && steps.size() > first) {
    steps[first].must_find = true;
  }
}

}  // namespace

ObjectId glibc_of(const Run& run) {
  const ObjectId libc =
      run.process->loader_name().starts_with("glibc") ? run.process->find_object("libc.so.6") : kNoObject;
  return libc != kNoObject && run.object(libc).file != nullptr ? libc : kNoObject;
}

std::vector<Step> libc_steps_for(const Run& run, ObjectId user) {
  std::vector<Step> steps;
  if (glibc_of(run) == kNoObject) {
    return steps;
  }
  constexpr std::array<std::string_view, 3> kUnwinding{"pthread_exit", "pthread_cancel", "thrd_exit"};
  if (const std::string_view function = first_called(*run.object(user).file, kUnwinding); !function.empty()) {
    steps.push_back(libc_step(run, user, "libgcc_s.so.1", function, true));
  }
  for (const Database& database : kDatabases) {
    as_far_as_recorded([&] { add_name_services(run, user, database, steps); });
  }
  return steps;
}

}  // namespace elfcheck::simulate
