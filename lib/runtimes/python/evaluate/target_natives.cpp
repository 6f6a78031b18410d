// How the models reach the target: its files, its variables, its loader and its modules.
#include <dlfcn.h>
#include <fnmatch.h>

#include <algorithm>
#include <climits>

#include "fs/path.hpp"
#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

// What a question to the filesystem or the loader costs, beside a step of evaluation.
constexpr std::size_t kStepsForAFile = 20;
constexpr std::size_t kStepsForALoad = 200;

Value text_or_none(Interpreter& python, const std::string& text) {
  return text.empty() ? python.none() : python.text(text);
}

void note_name(Interpreter& python, std::string_view name) {
  if (Coverage* coverage = python.modules().coverage()) {
    coverage->add_name(name);
  }
}

/// Runs `Code` on the first argument's path, if that is known.
template <auto Code>
Value on_path(Interpreter& python, const Arguments& arguments) {
  if (arguments[0] == python.none()) {
    return python.fail_after_load("TypeError", "");
  }
  const std::optional<std::string> path = python.path_of(arguments[0]);
  return path && path->size() < PATH_MAX ? Code(python, *path, arguments) : nullptr;
}

/// The same, unless the path lies where the kernel makes the files, which differ from run to run.
template <auto Code>
Value on_file(Interpreter& python, const Arguments& arguments) {
  if (arguments[0] == python.none()) {
    return python.fail_after_load("TypeError", "");
  }
  const std::optional<std::string> path = python.path_of(arguments[0]);
  python.spend(kStepsForAFile);
  const auto is_within = [&](const char* folder) { return fs::is_within(fs::normalise(*path), folder); };
  return !path || path->size() >= PATH_MAX ||
                 std::ranges::any_of(std::array{"/proc", "/sys", "/dev"}, is_within)
             ? nullptr
             : Code(python, *path, arguments);
}

Value kind_of(Interpreter& python, const std::string& path, const Arguments& /*arguments*/) {
  return python.text(path.empty() ? "" : python.host().look(Look::kind, path)[0]);
}

Value read_link(Interpreter& python, const std::string& path, const Arguments& /*arguments*/) {
  return python.text(python.host().look(Look::link_target, path)[0]);
}

Value real_path(Interpreter& python, const std::string& path, const Arguments& /*arguments*/) {
  return python.text(fs::normalise(python.host().look(Look::real_path, path.empty() ? "." : path)[0]));
}

Value list_folder(Interpreter& python, const std::string& path, const Arguments& arguments) {
  const std::optional<std::string> pattern = python.path_of(arguments[1]);
  if (!pattern || pattern->size() > NAME_MAX) {
    return nullptr;
  }
  std::vector<std::string> names = python.host().look(Look::entries, path.empty() ? "." : path);
  python.spend(names.size());
  std::erase_if(names, [&](const std::string& name) {
    return ::fnmatch(pattern->c_str(), name.c_str(), FNM_NOESCAPE) != 0;
  });
  return python.texts(names);
}

Value matches(Interpreter& python, const std::string& name, const Arguments& arguments) {
  const std::optional<std::string> pattern = python.path_of(arguments[1]);
  python.spend(kStepsForAFile);
  return pattern && pattern->size() <= NAME_MAX
             ? python.boolean(::fnmatch(pattern->c_str(), name.c_str(), FNM_NOESCAPE) == 0)
             : nullptr;
}

Value join_paths(Interpreter& python, const Arguments& arguments) {
  std::string joined;
  for (Value piece : arguments.positional) {
    const std::optional<std::string> path = python.path_of(piece);
    if (!path || arguments.is_open || joined.size() >= PATH_MAX) {
      return nullptr;
    }
    joined = joined.empty() || path->starts_with('/') ? *path
                                                      : joined + (joined.ends_with('/') ? "" : "/") + *path;
  }
  return python.text(joined);
}

/// The second argument keeps the values, so that the code can assign to them.
Value variable(Interpreter& python, const std::string& name, const Arguments& arguments) {
  Namespace* known = as<Namespace>(arguments[1]);
  if (known == nullptr) {
    return nullptr;
  }
  if (known->names.find(name) == nullptr) {
    note_name(python, name);
    const std::optional<std::string> value = python.host().variable(name);
    Value bound = python.none();
    if (value) {
      bound = *value == kWithheldValue ? python.unknown(gaps::Cause::withheld) : python.text(*value);
    }
    known->names.set(python.keep(name), value && !is_switch(*value) ? python.conceal(bound) : bound);
  }
  return *known->names.find(name);
}

Value set_variable(Interpreter& python, const std::string& name, const Arguments& arguments) {
  python.host().set_variable(name, std::string(text_of(arguments[1]).value_or("")));
  return python.none();
}

Value describe_interpreter(Interpreter& python, const Arguments& /*arguments*/) {
  const Environment& environment = python.modules().environment();
  const auto if_known = [&](const std::string& text) { return text.empty() ? nullptr : python.text(text); };
  const Release& release = environment.full_release ? environment.full_release : environment.python;
  Values version;
  for (std::size_t i = 0; i < 3; ++i) {
    version.push_back(i < release.size() ? python.integer(static_cast<std::int64_t>(release[i])) : nullptr);
  }
  version[0] = python.integer(3);
  version.insert(version.end(), {python.text("final"), python.integer(0)});
  Namespace* facts = python.space(Kind::locals);
  facts->names.set("version", python.sequence(Kind::tuple, version));
  facts->names.set("prefix", if_known(environment.prefix));
  facts->names.set("base_prefix", if_known(environment.base_prefix));
  facts->names.set("executable", if_known(environment.interpreter));
  facts->names.set("machine", if_known(environment.machine));
  facts->names.set("abi_flags", python.text(environment.abi_flags));
  facts->names.set("is_musl", python.boolean(environment.is_musl));
  facts->names.set("search_path", python.texts(environment.search_path));
  facts->names.set("standard_folders", python.texts(environment.standard_folders));
  facts->names.set("site_folders", python.texts(environment.site_folders));
  facts->names.set("added_folders", python.texts(environment.added_folders));
  facts->names.set("extension_suffixes", python.texts(environment.extension_suffixes));
  facts->names.set("working_directory", python.text(python.host().look(Look::working_directory, "")[0]));
  return facts;
}

/// Its version, the folder of its metadata, and its libraries.
Value find_distribution(Interpreter& python, const std::string& name, const Arguments& /*arguments*/) {
  const installed::Distribution* found =
      python.modules().environment().find_distribution({installed::canonical_name(name)});
  python.spend(kStepsForALoad);
  python.links().note_version_read(name,
                                   found != nullptr && !found->roots.empty() ? found->roots[0].path : "");
  if (found == nullptr) {
    return python.none();
  }
  std::vector<std::string> libraries;
  std::ranges::transform(found->libraries, std::back_inserter(libraries), &installed::RecordedFile::path);
  return python.sequence(
      Kind::tuple, {python.text(found->version), python.text(found->metadata_path), python.texts(libraries)});
}

template <Load::Way Way>
Value open_library(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::string> name = arguments[0] == python.none() ? "" : python.path_of(arguments[0]);
  const std::optional<std::int64_t> mode = integer_of(arguments[1]);
  python.spend(kStepsForALoad);
  if (!name || name->size() >= PATH_MAX) {
    python.give_up_on(arguments[0], gaps::Reason::computed_library);
    return nullptr;
  }
  // An unknown mode is taken to be the kindest. ctypes always adds RTLD_NOW, and cffi unless told otherwise.
  std::int64_t flags = mode.value_or(RTLD_LAZY | RTLD_GLOBAL);
  flags |= Way == Load::Way::ctypes || (flags & RTLD_LAZY) == 0 ? RTLD_NOW : 0;
  const Answer answer =
      python.host().open({Way, *name, flags, python.flow().has_handlers()}, python.flow().site());
  if (answer.failure && (flags & RTLD_NOLOAD) == 0) {
    python.blame().remember_failure(*answer.failure, false);
  }
  if (python.raise_for(
          answer, "OSError",
          Way == Load::Way::cffi ? "cannot load library '" + *name + "': " + answer.text : answer.text)) {
    return nullptr;
  }
  if (!name->empty()) {
    python.blame().note_opened_library(answer.handle);
  }
  return python.integer(std::int64_t{answer.handle} + 1);
}

Value find_symbol(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::int64_t> handle = integer_of(arguments[0]);
  if (!handle || *handle < 1 || *handle > std::numeric_limits<Handle>::max() || !text_of(arguments[1])) {
    return nullptr;
  }
  python.spend(kStepsForAFile);
  const Answer answer = python.host().find_symbol(static_cast<Handle>(*handle - 1),
                                                  std::string(*text_of(arguments[1])), python.flow().site());
  if (!answer.failure) {
    note_name(python, *text_of(arguments[1]));
  }
  // A search that finds nothing gives None, which CDLL takes for the program itself.
  return python.raise_for(answer, "AttributeError", answer.text, *handle == 1) || !answer.is_certain
             ? nullptr
             : python.something();
}

Value find_library(Interpreter& python, const std::string& name, const Arguments& arguments) {
  python.spend(kStepsForALoad);
  const Answer answer =
      python.host().find_library(name, std::string(text_of(arguments[1]).value_or("")), python.flow().site());
  if (answer.failure) {
    python.blame().remember_failure(*answer.failure, false);
  }
  return text_or_none(python, answer.text);
}

Value import_module(Interpreter& python, const std::string& name, const Arguments& /*arguments*/) {
  return python.importer().import_module(name);
}

Value import_if_there(Interpreter& python, const std::string& name, const Arguments& /*arguments*/) {
  return python.importer().try_import(name).value_or(nullptr);
}

template <auto Import>
Value import_by_name(Interpreter& python, const Arguments& arguments) {
  if (arguments[0] != python.none() && !python.path_of(arguments[0])) {
    python.give_up_on(arguments[0], gaps::Reason::computed_import);
  }
  return on_path<Import>(python, arguments);
}

/// Its file and its folders. The search is along the second argument, or as an import's if that is None.
Value find_module(Interpreter& python, const std::string& name, const Arguments& arguments) {
  const std::string leaf = name.substr(name.rfind('.') + 1);
  const std::optional<FoundModule> found =
      arguments[1] == python.none() ? python.importer().find_module(name, nullptr)
                                    : python.modules().find(python.importer().folders_in(arguments[1]), leaf);
  if (!found) {
    return python.importer().may_have_missed(name) ? nullptr : python.none();
  }
  return python.sequence(Kind::tuple, {text_or_none(python, found->file), python.texts(found->folders)});
}

Value refuse_caller(Interpreter& python, const Arguments& arguments) {
  python.links().refuse_caller(text_of(arguments[0]).value_or(""), arguments[1]);
  return python.none();
}

Value new_module(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::string_view> name = text_of(arguments[0]);
  return name ? python.importer().new_module(std::string(*name), {}) : nullptr;
}

Value run_file(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::string> path = python.path_of(arguments[1]);
  if (!is(arguments[0], Kind::module) || !path) {
    python.give_up_on(arguments[1], gaps::Reason::computed_library);
  } else {
    python.spend(kStepsForALoad);
    python.importer().load_file(
        *as<Namespace>(arguments[0]),
        {path->ends_with(".py") ? FoundModule::Kind::source : FoundModule::Kind::extension, *path});
  }
  return python.none();
}

/// Takes the path of a source file or else None, a text, and the names that exec is given.
Value run_text(Interpreter& python, const Arguments& arguments) {
  constexpr std::size_t kMaxSize = 200;
  const std::optional<std::string> path = python.path_of(arguments[0]);
  const std::string_view text = text_of(arguments[1]).value_or("");
  const NamesView* globals = as<NamesView>(arguments[2]);
  const NamesView* locals = arguments[3] == python.none() ? globals : as<NamesView>(arguments[3]);
  // Longer texts are generated functions and classes.
  const bool is_followed = path || (text.size() <= kMaxSize && contains(text, "import "));
  if (is_followed) {
    python.spend(kStepsForALoad);
    Namespace* scratch = python.importer().new_module("__exec__", {});
    scratch->is_open = true;
    python.importer().run_text(
        path ? python.modules().source(*path)
             : python.modules().source_of_line({python.flow().site().file, std::string(text)}),
        globals != nullptr ? *globals->space : *scratch, locals != nullptr ? *locals->space : *scratch);
  }
  if (!is_followed || globals == nullptr || locals == nullptr) {
    forget_contents(arguments[2]);
    forget_contents(arguments[3]);
  }
  return python.none();
}

constexpr auto kTargetNatives = std::to_array<NativeEntry>({
    {"_target.path", on_path<+[](Interpreter& python, const std::string& path, const Arguments&) {
       return python.text(path);
     }>},
    {"_target.normalise", on_path<+[](Interpreter& python, const std::string& path, const Arguments&) {
       return python.text(fs::normalise(path));
     }>},
    {"_target.join", join_paths},
    {"_target.matches", on_path<matches>},
    {"_target.kind_of", on_file<kind_of>},
    {"_target.read_link", on_file<read_link>},
    {"_target.real_path", on_file<real_path>},
    {"_target.list_folder", on_file<list_folder>},
    {"_target.mapped_files",
     [](Interpreter& python, const Arguments&) { return python.text(python.host().mapped_files()); }},
    {"_target.variable", on_path<variable>},
    {"_target.set_variable", on_path<set_variable>},
    {"_target.interpreter", describe_interpreter},
    {"_target.distribution", on_path<find_distribution>},
    {"_target.ctypes_open", open_library<Load::Way::ctypes>},
    {"_target.cffi_open", open_library<Load::Way::cffi>},
    {"_target.find_symbol", find_symbol},
    {"_target.find_library", on_path<find_library>},
    {"_target.modules",
     [](Interpreter& python, const Arguments&) { return python.names_of(&python.importer().imported()); }},
    {"_target.import_module", import_by_name<import_module>},
    {"_target.import_if_there", import_by_name<import_if_there>},
    {"_target.find_module", on_path<find_module>},
    {"_target.refuse_caller", refuse_caller},
    {"_target.new_module", new_module},
    {"_target.run_file", run_file},
    {"_target.run_text", run_text},
});

}  // namespace

Natives target_natives() { return kTargetNatives; }

}  // namespace elfcheck::python
