// What a package needs at its first use of the GPU, other than libraries: compilers, headers and files for
// one CUDA.
#include <algorithm>

#include "container/entry_point.hpp"
#include "cuda/names.hpp"
#include "fs/path.hpp"
#include "rules/fault.hpp"
#include "support/failure.hpp"

namespace elfcheck::rules {
namespace {

using recipes::FirstUse;
using recipes::Tool;

class ToolSearch {
 public:
  ToolSearch(const Facts& facts, const Python& python, const FirstUse& use)
      : facts_(facts), view_(facts.view()), environment_(python.environment) {
    if (const recipes::Framework* framework = python.framework_named(use.framework)) {
      cuda_ = framework->cuda();
    }
  }

  /// Nothing if it is there, or if that cannot be told.
  std::optional<UnmetTool> look_for(const Tool& tool) {
    const std::string value = variable(tool.variable);
    const bool needs_cuda =
        std::ranges::any_of(tool.files, [](const std::string& glob) { return contains(glob, "{cuda"); });
    if (value == kWithheldValue || (needs_cuda && !cuda_) ||
        std::ranges::any_of(tool.unless_set,
                            [&](const std::string& name) { return !variable(name).empty(); })) {
      return std::nullopt;
    }
    UnmetTool unmet{&tool, filled(tool.what), filled(tool.message), filled(tool.debian)};
    if (has_program(tool, value, unmet) || has_file(tool, value, unmet) || has_in_toolkit(tool, unmet) ||
        has_same_release(tool, unmet)) {
      return std::nullopt;
    }
    return unmet;
  }

 private:
  std::string variable(const std::string& name) const {
    return name.empty() ? "" : facts_.subject.find_variable(name).value_or("");
  }

  std::string filled(std::string text) const {
    for (const auto& [field, value] :
         {std::pair("{prefix}", environment_.prefix), std::pair("{base_prefix}", environment_.base_prefix),
          std::pair("{python}", environment_.python.first(2).text()),
          std::pair("{cuda}", std::to_string(cuda_[0])),
          std::pair("{cuda_minor}", std::to_string(cuda_[1]))}) {
      text = replace_all(text, field, value);
    }
    return text;
  }

  /// As shutil.which. An environment that is not active now will be when it is used.
  std::string which(const std::string& program) const {
    if (contains(program, "/")) {
      return view_.is_file(program) ? program : "";
    }
    const std::string path = facts_.subject.variable("PATH");
    std::vector<std::string> folders = facts::entries_of(path.empty() ? container::kDefaultPath : path);
    if (!facts_.is_image() && !environment_.prefix.empty()) {
      folders.insert(folders.begin(), environment_.prefix + "/bin");
    }
    const auto found = std::ranges::find_if(
        folders, [&](const std::string& folder) { return view_.is_file(fs::join_path(folder, program)); });
    return found == folders.end() ? "" : fs::join_path(*found, program);
  }

  /// As torch.utils.cpp_extension finds it, which the others follow.
  std::string toolkit() const {
    for (const char* name : cuda::kToolkitVariables) {
      if (std::string folder = variable(name); !folder.empty()) {
        return folder;
      }
    }
    const std::string compiler = which("nvcc");
    return compiler.empty() ? cuda::kDefaultToolkit : std::string(fs::parent_of(fs::parent_of(compiler)));
  }

  /// Debian's compilers end in their major release, as g++-12 does.
  bool is_refused(const Tool& tool, const std::string& path, UnmetTool& unmet) const {
    const std::string real = view_.real_path(path);
    const Release own(std::string_view(real).substr(real.rfind('-') + 1));
    const Release cuda = own && !tool.refused_from.empty() && contains(real, "g++")
                             ? cuda::toolkit_release(view_, toolkit()).release
                             : Release();
    const auto after = tool.refused_from.upper_bound(cuda.first(2));
    // A CUDA that is newer than the table may take any.
    if (!cuda || after == tool.refused_from.begin() || cuda.first(2) > tool.refused_from.rbegin()->first ||
        own < std::prev(after)->second) {
      return false;
    }
    unmet.what += " before release " + std::prev(after)->second.text() + ", for CUDA " + cuda.first(2).text();
    unmet.found = real;
    unmet.debian.clear();
    return true;
  }

  bool has_program(const Tool& tool, const std::string& value, UnmetTool& unmet) const {
    const bool is_named = !value.empty() && !tool.programs.empty();
    // The variable may hold a launcher and options too.
    for (const std::string& name :
         is_named ? std::vector{std::string(split(value, " ")[0])} : tool.programs) {
      if (const std::string path = which(name); !path.empty()) {
        return !is_refused(tool, path, unmet);
      }
      unmet.places.push_back(is_named ? "the program that " + tool.variable + " names" : name + " on PATH");
    }
    return false;
  }

  bool has_file(const Tool& tool, const std::string& value, UnmetTool& unmet) const {
    const bool is_named = !value.empty() && !tool.files_by_variable.empty();
    for (const std::string& pattern : is_named ? tool.files_by_variable : tool.files) {
      const std::string glob = replace_all(filled(pattern), "{value}", value);
      if (glob.starts_with('/') ? !view_.glob("/", glob.substr(1)).empty()
                                : !environment_.find_file(view_, glob).empty()) {
        return true;
      }
      unmet.places.push_back(is_named ? replace_all(pattern, "{value}", "$" + tool.variable) : glob);
    }
    return false;
  }

  bool has_in_toolkit(const Tool& tool, UnmetTool& unmet) const {
    if (tool.in_toolkit.empty()) {
      return false;
    }
    const std::string folder = toolkit();
    if (folder == kWithheldValue) {
      return true;
    }
    const std::string path = fs::join_path(folder, tool.in_toolkit);
    if (!view_.is_file(path)) {
      unmet.places.push_back(path);
      return false;
    }
    const Release found =
        tool.same_cuda_major && cuda_ ? cuda::toolkit_release(view_, folder).release : Release();
    if (!found || found[0] == cuda_[0]) {
      return true;
    }
    unmet.what += " of CUDA " + cuda_.first(1).text();
    unmet.found = "that of CUDA " + found.first(2).text() + " in " + folder;
    unmet.message = contains(unmet.message, "{found}")
                        ? replace_all(unmet.message, "{found}", found.first(2).text())
                        : "";
    return false;
  }

  bool has_same_release(const Tool& tool, UnmetTool& unmet) const {
    if (tool.same_release.empty()) {
      return false;
    }
    const installed::Distribution* first = environment_.find_distribution({tool.same_release[0]});
    const installed::Distribution* second = environment_.find_distribution({tool.same_release[1]});
    if (first == nullptr || second == nullptr || Release(first->version) == Release(second->version)) {
      return true;
    }
    unmet.found = facts::Installed{first}.label() + " beside " + facts::Installed{second}.label();
    return false;
  }

  const Facts& facts_;
  const fs::View& view_;
  const python::Environment& environment_;
  Release cuda_;
};

bool applies(const Facts& facts, const Python& python, const FirstUse& use, const std::vector<Judged>& runs) {
  const auto is_present = [&](const std::string& glob) {
    return !python.environment.find_file(facts.view(), glob).empty();
  };
  const auto imports_it = [&](const Judged& each) {
    return each.run->plan.python == &python && each.run->imported.contains(use.if_imported);
  };
  return (use.if_imported.empty() || std::ranges::any_of(runs, imports_it)) &&
         (use.if_present.empty() || is_present(use.if_present)) &&
         std::ranges::none_of(use.unless_present, is_present);
}

void check_first_use(const Facts& facts, const Python& python, const FirstUse& use,
                     const std::vector<Judged>& runs, Faults& faults) {
  const installed::Distribution* own = python.environment.find_distribution(use.distributions);
  if (own == nullptr || python.environment.interpreter.empty() || !applies(facts, python, use, runs)) {
    return;
  }
  FirstUseUnmet unmet{&use, {}, python.environment.find_distribution(use.used_by)};
  ToolSearch search(facts, python, use);
  for (const Tool& tool : use.needs) {
    const bool is_said =
        std::ranges::any_of(unmet.tools, [&](const UnmetTool& each) { return each.tool->what == tool.what; });
    if (!is_said && tool.releases.holds(Release(own->version))) {
      if (std::optional<UnmetTool> lacking =
              if_known([&] { return search.look_for(tool); }, std::optional<UnmetTool>())) {
        unmet.tools.push_back(*std::move(lacking));
      }
    }
  }
  if (!unmet.tools.empty()) {
    faults.push_back({.code = Code::first_use,
                      .evidence = {.reach = unmet.user != nullptr ? Reach::certain : Reach::conditional},
                      .object = own->metadata_path,
                      .library = use.name,
                      .details = std::move(unmet)});
  }
}

}  // namespace

void add_first_use_faults(const Facts& facts, const std::vector<Judged>& runs, Faults& faults) {
  if (!facts.must_use_gpu()) {
    return;
  }
  for (const Python& python : facts.contents->pythons) {
    for (const FirstUse& use : facts.recipes->first_uses) {
      as_far_as_recorded([&] { check_first_use(facts, python, use, runs, faults); });
    }
  }
}

}  // namespace elfcheck::rules
