#include "python/editable.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxHookSize = std::size_t{16} << 20;
constexpr std::size_t kMaxNameDepth = 64;
// No real package comes near these.
constexpr std::size_t kMaxFoldersOfPackage = 256;
constexpr std::size_t kMaxPlannedEntries = 200'000;

/// What repr() wrote of strings and their containers. A dict's items are its keys and values in turn.
struct Literal {
  std::string text;
  std::vector<Literal> items;
  bool is_dict = false;
};

/// Consumes one literal from the start of `source`.
std::optional<Literal> take_literal(std::string_view& source, int depth = 0) {
  constexpr int kMaxDepth = 5;
  Literal literal;
  const char first = source.empty() ? '\0' : source.front();
  if (first == '\'' || first == '"') {
    for (std::size_t at = 1; at < source.size(); ++at) {
      if (source[at] == first) {
        source.remove_prefix(at + 1);
        return literal;
      }
      const bool is_escape = source[at] == '\\';
      at += is_escape ? 1 : 0;
      if (is_escape && (at == source.size() || is_identifier_character(source[at]))) {
        break;
      }
      literal.text += source[at];
    }
    return std::nullopt;
  }
  if (is_identifier_character(first)) {
    source.remove_prefix(std::min(source.find_first_of(",)]}"), source.size()));
    return literal;
  }
  if (depth == kMaxDepth || (first != '(' && first != '[' && first != '{')) {
    return std::nullopt;
  }
  for (source.remove_prefix(1); !source.empty();) {
    const std::string_view next = source.substr(0, 1);
    if (contains(")]} \r\n,:", next)) {
      source.remove_prefix(1);
      literal.is_dict = literal.is_dict || next == ":";
      if (contains(")]}", next)) {
        return literal;
      }
    } else if (std::optional<Literal> item = take_literal(source, depth + 1)) {
      literal.items.push_back(*std::move(item));
    } else {
      break;
    }
  }
  return std::nullopt;
}

/// The literal that starts at the first `opening` after the last `key`.
std::optional<Literal> literal_after(std::string_view source, std::string_view key, char opening) {
  source.remove_prefix(std::min(source.find(opening, source.rfind(key)), source.size()));
  return take_literal(source);
}

template <typename Visit>
void for_each_pair(const Literal& dict, const Visit& visit) {
  for (std::size_t i = 0; dict.is_dict && i + 1 < dict.items.size(); i += 2) {
    visit(dict.items[i].text, dict.items[i + 1]);
  }
}

std::string parent_module(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(0, dot);
}

bool is_package_file(std::string_view path) { return fs::name_of(path).starts_with("__init__."); }

void add_folder(EditableModule& package, std::string folder) {
  if (package.folders.size() < kMaxFoldersOfPackage) {
    add_once(package.folders, std::move(folder));
  }
}

std::string in_quotes(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

/// As take_literal reads it back.
std::string written(const Literal& literal) {
  if (literal.items.empty()) {
    return in_quotes(literal.text);
  }
  std::vector<std::string> items;
  std::ranges::transform(literal.items, std::back_inserter(items), written);
  return "(" + join(items, literal.is_dict ? ":" : ",") + ")";
}

std::string hook_with(const char* backend, std::vector<Literal> tables) {
  tables.insert(tables.begin(), {backend});
  return written({.items = std::move(tables)});
}

std::string setuptools_tables(std::string_view source) {
  const auto mapping = literal_after(source, "\nMAPPING", '{');
  const auto namespaces = literal_after(source, "\nNAMESPACES", '{');
  return mapping && namespaces ? hook_with("setuptools", {*mapping, *namespaces}) : "";
}

/// The `editables` package, which hatchling and PDM use.
std::string redirector_tables(std::string_view source) {
  constexpr std::string_view kCall = ".map_module";
  Literal mapping{.is_dict = true};
  for (const std::string_view line : trimmed_lines(source)) {
    const auto arguments = literal_after(line, kCall, '(');
    if (arguments && arguments->items.size() == 2) {
      mapping.items.insert(mapping.items.end(), {{arguments->items[0].text}, {arguments->items[1].text}});
    } else if (contains(line, kCall)) {
      return {};
    }
  }
  return hook_with("redirector", {mapping});
}

std::string scikit_build_tables(std::string_view source) {
  // An install in place is found through sys.path.
  if (contains(source, "install_inplace([")) {
    return hook_with("in-place", {});
  }
  const auto arguments = literal_after(source, "install({", '(');
  if (!arguments || arguments->items.size() < 3) {
    return {};
  }
  // Releases differ in whether the third argument is the packages' folders.
  const std::vector<Literal>& tables = arguments->items;
  return hook_with("scikit-build", {tables[0], tables[1], tables[2].is_dict ? tables[2] : Literal()});
}

std::string meson_tables(std::string_view source) {
  // Releases differ in what they call, and in whether the project's name comes first.
  const auto arguments =
      literal_after(source, contains(source, "\ninstall(") ? "\ninstall(" : "MesonpyMetaFinder(", '(');
  for (const Literal& argument : arguments ? arguments->items : std::vector<Literal>()) {
    if (argument.text.starts_with('/')) {
      return hook_with("meson", {argument});
    }
  }
  return {};
}

/// The backend's name and its tables of modules, as one literal; empty for a module that is no known hook.
/// The rest of a hook holds the options of the build.
std::string tables_of_hook(std::string_view source) {
  if (contains(source, "class _EditableFinder")) {
    return setuptools_tables(source);
  }
  if (contains(source, "class ScikitBuildRedirectingFinder")) {
    return scikit_build_tables(source);
  }
  if (contains(source, "class MesonpyMetaFinder")) {
    return meson_tables(source);
  }
  return contains(source, "editables.redirector") ? redirector_tables(source) : "";
}

/// Each file of Meson's install plan with its destination, as a literal; empty if the text is no plan.
std::string destinations_in_plan(std::string_view text) {
  const nlohmann::json plan = nlohmann::json::parse(text, nullptr, false);
  if (!plan.is_object()) {
    return {};
  }
  Literal destinations{.is_dict = true};
  for (const nlohmann::json& section : plan) {
    for (const auto& [file, entry] : section.items()) {
      if (entry.contains("destination") && entry["destination"].is_string()) {
        destinations.items.insert(destinations.items.end(), {{file}, {entry["destination"]}});
      }
    }
  }
  return written(destinations);
}

std::optional<Literal> read_literal(const fs::View& view, const std::string& path, const char* kind,
                                    std::string (*reduce)(std::string_view)) {
  const auto text = fs::read_excerpt(view, path, kind, reduce, kMaxHookSize);
  std::string_view rest = text ? *text : std::string_view();
  return take_literal(rest);
}

class HookReader {
 public:
  HookReader(const fs::View& view, Environment& environment)
      : view_(view), environment_(environment), suffixes_(environment.extension_suffixes) {
    suffixes_.insert(suffixes_.end(), {".py", ".pyc"});
  }

  /// Says whether the module at `path` is a hook of a known kind.
  bool read(const std::string& path) {
    std::optional<Literal> hook = read_literal(view_, path, "editable-hook", tables_of_hook);
    if (!hook) {
      return false;
    }
    // The backend, and at most three tables.
    hook->items.resize(4);
    const std::string& backend = hook->items[0].text;
    const std::span<const Literal> tables = std::span(hook->items).subspan(1);
    if (backend == "meson") {
      return add_meson(tables[0].text, path);
    }
    if (backend == "setuptools") {
      add_setuptools(tables[0], tables[1]);
    } else if (backend == "scikit-build") {
      add_scikit_build(tables, fs::parent_of(path));
    } else if (backend == "redirector") {
      for_each_pair(tables[0], [&](const std::string& name, const Literal& file) {
        add_unless_on_path(name, file.text);
      });
    }
    return true;
  }

 private:
  /// How early Python tries a file's suffix; past the end if it never does.
  std::size_t rank_of(std::string_view path) const {
    const std::string_view name = fs::name_of(path);
    return static_cast<std::size_t>(
        std::ranges::find(suffixes_, name.substr(std::min(name.find('.'), name.size()))) - suffixes_.begin());
  }

  std::string with_suffix(const std::string& stem) const {
    const auto found =
        std::ranges::find_if(suffixes_, [&](const std::string& each) { return view_.is_file(stem + each); });
    return found == suffixes_.end() ? "" : stem + *found;
  }

  void add_file(const std::string& name, const std::string& file) {
    if (rank_of(file) < suffixes_.size()) {
      EditableModule& module = environment_.editable_modules[name];
      module.file = file;
      if (is_package_file(file)) {
        add_folder(module, std::string(fs::parent_of(file)));
      }
    }
  }

  /// For a hook that Python asks only after sys.path.
  void add_unless_on_path(const std::string& name, const std::string& file) {
    if (std::ranges::none_of(environment_.site_folders, [&](const std::string& site) {
          const std::string stem = fs::join_path(site, replace_all(name, ".", "/"));
          return view_.is_directory(stem) || !with_suffix(stem).empty();
        })) {
      add_file(name, file);
    }
  }

  /// A namespace also has the portions that lie on sys.path, unless one of them is a regular package.
  void add_namespace(const std::string& name, const Literal& own_folders) {
    std::vector<std::string> folders;
    for (const std::string& site : environment_.site_folders) {
      const std::string portion = fs::join_path(site, replace_all(name, ".", "/"));
      if (!with_suffix(portion + "/__init__").empty()) {
        return;
      }
      if (view_.is_directory(portion)) {
        folders.push_back(portion);
      }
    }
    std::ranges::transform(own_folders.items, std::back_inserter(folders), &Literal::text);
    EditableModule& module = environment_.editable_modules[name];
    std::ranges::for_each(folders, [&](const std::string& each) { add_folder(module, each); });
  }

  void add_setuptools(const Literal& mapping, const Literal& namespaces) {
    for_each_pair(namespaces, [&](const auto& name, const auto& folders) { add_namespace(name, folders); });
    for_each_pair(mapping, [&](const std::string& name, const Literal& stem) {
      const std::string init = stem.text + "/__init__.py";
      if (const std::string file = view_.exists(init) ? init : with_suffix(stem.text); !file.empty()) {
        add_unless_on_path(name, file);
      } else if (const auto found = environment_.editable_modules.find(name);
                 found != environment_.editable_modules.end()) {
        add_folder(found->second, stem.text);
      }
    });
  }

  /// The tables are the source files, the built files, and the folders of packages.
  void add_scikit_build(std::span<const Literal> tables, std::string_view site) {
    const auto add_location = [&](const std::string& name, std::string_view folder) {
      if (!name.empty()) {
        add_folder(environment_.editable_modules[name], fs::join_path(site, folder));
      }
    };
    for_each_pair(tables[2], [&](const std::string& name, const Literal& folders) {
      std::ranges::for_each(folders.items, [&](const Literal& each) { add_location(name, each.text); });
    });
    // The sources, then what was built, which wins.
    for (const Literal& files : tables.first(2)) {
      for_each_pair(files, [&](const std::string& name, const Literal& file) {
        add_file(name, fs::join_path(site, file.text));
        if (!is_package_file(file.text)) {
          add_location(parent_module(name), fs::parent_of(file.text));
        }
      });
    }
  }

  bool add_meson(const std::string& build, const std::string& hook) {
    const std::optional<Literal> plan = read_literal(view_, build + "/meson-info/intro-install_plan.json",
                                                     "meson-plan", destinations_in_plan);
    if (!plan) {
      return false;
    }
    for_each_pair(*plan, [&](const std::string& file, const Literal& destination) {
      add_planned(fs::normalise(file), destination.text, hook);
    });
    add_once(environment_.assumptions, "Python rebuilds the editable install in " + build +
                                           " when it is imported. Its files were checked as they are now.");
    return entries_walked_ <= kMaxPlannedEntries;
  }

  void add_planned(const std::string& source, const std::string& destination, const std::string& hook) {
    if (!destination.starts_with("{py_platlib}") && !destination.starts_with("{py_purelib}")) {
      return;
    }
    const std::string relative = destination.substr(destination.find('}') + 1);
    if (!view_.is_directory(source)) {
      add_planned_file(source, relative, hook);
      return;
    }
    if (entries_walked_ > kMaxPlannedEntries) {
      return;
    }
    fs::walk(view_, source, Control(), [&](const std::string& path, const DirectoryEntry& entry) {
      if (entry.type != FileType::directory) {
        add_planned_file(path, relative + "/" + path.substr(source.size()), hook);
      }
      return ++entries_walked_ <= kMaxPlannedEntries && entry.name != "__pycache__";
    });
  }

  /// A package's files come from many folders, so its __path__ is a name that only the hook understands.
  void add_planned_file(const std::string& file, const std::string& destination, const std::string& hook) {
    std::vector<std::string_view> parts = split(destination, "/");
    std::erase_if(parts, [](std::string_view part) { return part.empty() || part == "."; });
    if (parts.empty() || parts.size() > kMaxNameDepth || rank_of(parts.back()) == suffixes_.size()) {
      return;
    }
    std::string name;
    for (const std::string_view part : std::span(parts).first(parts.size() - 1)) {
      name.append(name.empty() ? "" : ".").append(part);
      environment_.editable_modules[name].folders = {fs::join_path(hook, name)};
    }
    if (!is_package_file(parts.back())) {
      name.append(name.empty() ? "" : ".").append(parts.back().substr(0, parts.back().find('.')));
    }
    std::string& chosen = environment_.editable_modules[name].file;
    if (chosen.empty() || rank_of(file) < rank_of(chosen)) {
      chosen = file;
    }
  }

  const fs::View& view_;
  Environment& environment_;
  std::vector<std::string> suffixes_;
  std::size_t entries_walked_ = 0;
};

}  // namespace

void read_editable_installs(const fs::View& view, Environment& environment) {
  HookReader reader(view, environment);
  StringMap<bool> understood;
  std::erase_if(environment.start_up_code, [&](const StartUpCode& line) {
    std::string_view module = trim(std::string_view(line.code).substr(std::string_view("import").size()));
    module = module.substr(0, module.find_first_of(" ;,"));
    // Every backend starts its hook's name so, and other modules may be large.
    if (!module.starts_with('_')) {
      return false;
    }
    const std::string hook = fs::join_path(fs::parent_of(line.file), module) + ".py";
    const auto [entry, is_new] = understood.try_emplace(hook);
    if (is_new) {
      entry->second = if_recorded([&] { return reader.read(hook); }, false);
    }
    return entry->second;
  });
}

}  // namespace elfcheck::python
