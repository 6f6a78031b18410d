#include "facts/launchers.hpp"

#include <algorithm>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::facts {
namespace {

constexpr std::size_t kMaxLauncherSize = std::size_t{256} << 10;

std::vector<std::string> scripts_in(const Facts& facts, std::string_view folder) {
  std::vector<std::string> scripts = facts.view().glob(folder, "*");
  std::erase_if(scripts, [&](const std::string& path) {
    const auto node = facts.view().resolve(path);
    const bool is_executable =
        node && node->status.type == FileType::regular && (node->status.mode & 0111U) != 0;
    return !is_executable || node->status.size > kMaxLauncherSize || is_library_name(fs::name_of(path)) ||
           facts.file(path) != nullptr;
  });
  return scripts;
}

}  // namespace

bool has_scripts(const Facts& facts, const std::string& folder) { return !scripts_in(facts, folder).empty(); }

bool has_launcher(const Facts& facts, const std::string& program) {
  const std::string folder(fs::parent_of(program));
  const std::string name(folder.ends_with("bin") ? fs::name_of(program) : "");
  const auto tell = [&](std::string_view text) {
    return std::string(contains(text, "LD_LIBRARY_PATH=") && contains(text, name) ? "yes" : "");
  };
  const auto launches = [&](const std::string& script) {
    const auto answer = fs::read_excerpt(facts.view(), script, "launches-" + name, tell, kMaxLauncherSize);
    return answer && !answer->empty();
  };
  const auto look = [&] {
    return std::ranges::any_of(facts.learnt->scripts.get(folder, [&] { return scripts_in(facts, folder); }),
                               launches);
  };
  return if_known(look, false);
}

}  // namespace elfcheck::facts
