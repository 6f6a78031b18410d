// What one package needs of another and does not get: a module, a name, a release, or NumPy's C interface.
//
// The evaluation is not exact, so something that seems to be missing is a link error only if nothing unseen
// could have supplied it. A package that seems to lack a part of itself is always taken for our own mistake,
// since its makers would have noticed.
#include <fmt/format.h>

#include <algorithm>

#include "fs/path.hpp"
#include "python/evaluate/interpreter.hpp"
#include "python/numpy_use.hpp"
#include "python/syntax/prose.hpp"
#include "support/release.hpp"

namespace elfcheck::python {
namespace {

/// A check of a release raises soon after it has read that release.
constexpr std::uint64_t kMaxStepsOfVersionCheck = 20'000;

std::string file_of(const Namespace& module) {
  const Value* file = module.names.find("__file__");
  return std::string(text_of(file != nullptr ? *file : nullptr).value_or(""));
}

bool quotes(const Source* source, std::string_view word) {
  const auto has_string = [&](std::string_view text) {
    return contains(text, fmt::format("'{}'", word)) || contains(text, fmt::format("\"{}\"", word));
  };
  return source != nullptr && source->tree && has_string(source->tree->source()) &&
         has_string(syntax::without_prose(std::string(source->tree->source())));
}

/// Code reads a package's metadata for other ends too, such as to find its files.
bool is_about_release(std::string_view exception, std::string_view provider) {
  const std::string words =
      installed::canonical_name(exception.substr(std::min(exception.find(':'), exception.size())));
  return contains(words, installed::canonical_name(top_of(provider))) ||
         contains(to_lower(exception), "version");
}

std::string without_underscores(std::string_view name) { return replace_all(to_lower(name), "_", ""); }

/// As a name that has only been made private, or has changed its style.
std::string like_name_in(const Namespace& module, std::string_view name) {
  const std::string wanted = without_underscores(name);
  for (const Bindings::Entry& entry : module.names.entries()) {
    if (entry.is_bound && entry.name != name && without_underscores(entry.name) == wanted) {
      return std::string(entry.name);
    }
  }
  return {};
}

}  // namespace

const Interpreter::Frame* Interpreter::package_frame() const {
  const Frame* frame = frame_;
  while (frame != nullptr && frame->unit->origin == Unit::Origin::model) {
    frame = frame->caller;
  }
  return frame != nullptr && frame->unit->origin == Unit::Origin::package && frame->unit->source != nullptr
             ? frame
             : nullptr;
}

/// Several packages share a namespace package, as google.protobuf and google.api do.
std::string_view Interpreter::distribution_root(std::string_view module) const {
  for (std::size_t dot = module.find('.'); dot != std::string_view::npos; dot = module.find('.', dot + 1)) {
    const Value* prefix = imported_->names.find(module.substr(0, dot));
    const Namespace* package = prefix != nullptr ? as<Namespace>(*prefix) : nullptr;
    const Value* file = package != nullptr ? package->names.find("__file__") : nullptr;
    if (file == nullptr || !is(*file, Kind::none)) {
      return module.substr(0, dot);
    }
  }
  return module;
}

bool Interpreter::is_foreign(std::string_view module) const {
  const Frame* user = only_package_.empty() && guessed_handlers_ == 0 ? package_frame() : nullptr;
  return user != nullptr && distribution_root(user->unit->globals->name) != distribution_root(module) &&
         !modules_.are_of_one_distribution(top_of(user->unit->globals->name), top_of(module));
}

bool Interpreter::is_being_imported(const Namespace& module) const {
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->locals == &module) {
      return true;
    }
  }
  return false;
}

const Source* Interpreter::source_of(const Namespace& module) const {
  return module.unit != nullptr ? module.unit->source : nullptr;
}

FailureId Interpreter::note_link_error(LinkError error) {
  if (const Frame* user = package_frame(); user != nullptr && error.user.file.empty()) {
    error.user = {user->unit->source->path, user->line};
  }
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    const std::string_view name = frame->locals->name;
    if (frame->locals == frame->unit->globals && frame->caller != nullptr && !has(error.imports, name)) {
      error.imports.emplace_back(name);
    }
  }
  std::ranges::reverse(error.imports);
  const FailureId id = host_.note_link_error(std::move(error));
  link_errors_.insert(id);
  return id;
}

bool Interpreter::has_load_among(const std::vector<FailureId>& causes) const {
  return std::ranges::any_of(causes, [&](FailureId id) { return !link_errors_.contains(id); });
}

/// A package may put a submodule into sys.modules that is no file. It then spells its name somewhere.
bool Interpreter::may_register_unseen(const Namespace& parent, const std::string& name) const {
  if (source_of(parent) == nullptr) {
    return parent.may_have_more();
  }
  const std::string_view leaf = std::string_view(name).substr(name.rfind('.') + 1);
  if (names_in_extensions_.contains(name) || parent.names.find(leaf) != nullptr ||
      quotes(source_of(parent), leaf)) {
    return true;
  }
  // As `requests.packages` copies the entries of other packages under its own name.
  for (std::string_view above = parent.name; imported_->is_open; above = above.substr(0, above.rfind('.'))) {
    const Value* package = imported_->names.find(above);
    const Source* source =
        package != nullptr && is(*package, Kind::module) ? source_of(*as<Namespace>(*package)) : nullptr;
    if (source != nullptr && source->tree && contains(source->tree->source(), "in list(sys.modules")) {
      return true;
    }
    if (!contains(above, ".")) {
      break;
    }
  }
  return false;
}

/// For a top-level module that no folder has.
bool Interpreter::may_find_elsewhere(const std::string& name) {
  const Sequence* path = items_of(attribute(sys_, "path"));
  const Sequence* finders = items_of(attribute(sys_, "meta_path"));
  const auto may_hold_it = [](Value entry) { return !text_of(entry); };
  const auto may_know_it = [&](Value finder) {
    const Namespace* type = is(finder, Kind::instance) ? as<Namespace>(finder)->outer : as<Namespace>(finder);
    return finder == nullptr ||
           (type != nullptr && type->unit != nullptr && quotes(type->unit->source, name));
  };
  return !path->is_exact() || std::ranges::any_of(path->items, may_hold_it) ||
         std::ranges::any_of(finders->items, may_know_it);
}

std::optional<FailureId> Interpreter::blame_missing_module(const std::string& name) {
  if (!is_foreign(name) || is_finder_unknown_ || may_be_supplied_) {
    return std::nullopt;
  }
  LinkError error{.kind = LinkError::Kind::module, .module = name};
  if (contains(name, ".")) {
    const Value* entry = imported_->names.find(std::string_view(name).substr(0, name.rfind('.')));
    const Namespace* parent = entry != nullptr && is(*entry, Kind::module) ? as<Namespace>(*entry) : nullptr;
    const Value* path = parent != nullptr ? parent->names.find("__path__") : nullptr;
    const Sequence* folders = path != nullptr ? exact_sequence(*path) : nullptr;
    if (folders == nullptr ||
        !std::ranges::all_of(folders->items, [](Value each) { return text_of(each).has_value(); }) ||
        may_register_unseen(*parent, name)) {
      return std::nullopt;
    }
    error.provider = source_of(*parent) != nullptr ? source_of(*parent)->path : "";
  } else if (may_find_elsewhere(name) ||
             (is_standard_module(name) && modules_.environment().standard_folders.empty())) {
    return std::nullopt;
  }
  return note_link_error(std::move(error));
}

std::optional<std::string> Interpreter::refusal_by_hook(Value hook, std::string_view name) {
  const std::size_t mark = raised_.size();
  static const Node catches_all{Syntax::with};
  guards_.push_back({&catches_all, frame_});
  call(hook, {{text(name)}});
  guards_.pop_back();
  const bool always_raises = !std::exchange(is_alive_, true);
  const std::vector<Raised> flying = take_raised(mark);
  const auto is_refusal = [&](const Raised& each) {
    return each.causes.empty() && type_of(each.exception) == builtin("AttributeError");
  };
  if (!always_raises || flying.empty() || !std::ranges::all_of(flying, is_refusal)) {
    return std::nullopt;
  }
  const Text* message = as<Text>(to_text(flying.back().exception));
  return std::string(message != nullptr ? message->text : "");
}

void Interpreter::add_name_source(Namespace& module, Sequence*& sources, Value source) {
  sources = sources != nullptr ? sources : sequence(Kind::list);
  module.is_open = module.is_open || source == nullptr || sources->items.size() >= kMaxItems;
  if (!module.is_open) {
    sources->items.push_back(source);
  }
}

void Interpreter::add_unread_file(Namespace& module, const std::string& path) {
  module.is_partly_read = true;
  add_name_source(module, module.name_sources, text(path));
}

/// Code that was not followed may have imported it, which binds its name in the package.
bool Interpreter::has_submodule(const Namespace& module, std::string_view name) {
  const Value* path = module.names.find("__path__");
  return path != nullptr && modules_.find(folders_in(*path), std::string(name));
}

/// Whether code of which not every call is seen may have bound the name in the module.
bool Interpreter::may_be_filled(const Namespace& module, std::string_view name) {
  spend(module.names.entries().size() / 16);
  return filled_by_extensions_.contains(module.name) ||
         std::ranges::any_of(module.names.entries(), [&](const Bindings::Entry& entry) {
           const Function* function = as<Function>(entry.value);
           if (function == nullptr || function->unit != module.unit || entry.name == "__getattr__" ||
               entry.name == "__dir__") {
             return false;
           }
           const Effects& effects = effects_.of(*function->definition, *function->unit->source);
           return effects.binds_any_global || has(effects.globals, name);
         });
}

bool Interpreter::may_have_unseen(const Namespace& module, std::string_view name) {
  // With each module, whether an __all__ stands between it and the first. A call that was not followed may
  // have added to that list, but then a name that the module is known to have.
  using Provider = std::pair<const Namespace*, bool>;
  std::vector<Provider> providers{{&module, false}};
  std::set<Provider> seen{providers[0]};
  const auto items_in = [](const Sequence* list) {
    return list != nullptr ? Values(list->items.begin(), list->items.end()) : Values();
  };
  const auto add = [&](Value source, bool is_listed) {
    if (const Provider provider{as<Namespace>(source), is_listed};
        provider.first != nullptr && seen.insert(provider).second) {
      providers.push_back(provider);
    }
    spend(1);
  };
  for (std::size_t i = 0; i < providers.size(); ++i) {
    const auto [next, is_listed] = providers[i];
    const bool has_hook = i > 0 && next->names.find("__getattr__") != nullptr;
    if (names_bound_unseen_.contains(name) || next->names.find(name) != nullptr ||
        (!is_listed && (next->is_open || may_be_filled(*next, name) || has_submodule(*next, name) ||
                        (has_hook && quotes(source_of(*next), name))))) {
      return true;
    }
    for (Value source : items_in(next->listed_sources)) {
      add(source, true);
    }
    for (Value source : items_in(next->name_sources)) {
      add(source, is_listed);
      if (!is_listed && text_of(source) && modules_.may_bind(std::string(*text_of(source)), name)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<std::string> Interpreter::refusal_of(Namespace& module, std::string_view name) {
  if (is_given_to_modules(name) || is_being_imported(module) || !is_foreign(module.name)) {
    return std::nullopt;
  }
  if (has_submodule(module, name)) {
    return std::nullopt;
  }
  const Value* hook = module.names.find("__getattr__");
  if (hook == nullptr) {
    if (file_of(module).empty() || may_have_unseen(module, name) || quotes(source_of(module), name)) {
      return std::nullopt;
    }
    return fmt::format("module '{}' has no attribute '{}'", module.name, name);
  }
  std::optional<std::string> refusal = refusal_by_hook(*hook, name);
  if (!refusal || !may_have_unseen(module, name)) {
    return refusal;
  }
  // The module may have the name unseen, unless its hook has words for this very name, as for one that is
  // gone.
  constexpr std::string_view kMadeUp = "no_module_has_this_name";
  const std::optional<std::string> usual = refusal_by_hook(*hook, kMadeUp);
  return usual && replace_all(*usual, kMadeUp, name) != *refusal ? refusal : std::nullopt;
}

/// Another module of the same package that defines the name.
std::string Interpreter::new_home_of(const Namespace& module, std::string_view name) {
  const std::string_view root = distribution_root(module.name);
  spend(imported_->names.entries().size() / 16);
  for (const Bindings::Entry& entry : imported_->names.entries()) {
    const Namespace* other = entry.is_bound && entry.name.starts_with(root) &&
                                     entry.name.substr(root.size()).starts_with('.') &&
                                     is(entry.value, Kind::module)
                                 ? as<Namespace>(entry.value)
                                 : nullptr;
    if (other != nullptr && other->names.find(name) != nullptr) {
      return std::string(entry.name);
    }
  }
  return {};
}

bool Interpreter::raise_if_lacking(Value module, std::string_view name, bool is_import) {
  Namespace* provider = is(module, Kind::module) && is_alive_ ? as<Namespace>(module) : nullptr;
  // A model has only the names that the evaluation needs.
  if (const auto real = real_modules_.find(provider); real != real_modules_.end()) {
    provider = real->second->names.find(name) == nullptr ? real->second : nullptr;
  }
  const std::optional<std::string> refusal = provider != nullptr ? refusal_of(*provider, name) : std::nullopt;
  if (!refusal) {
    return false;
  }
  const std::string file = file_of(*provider);
  const FailureId failure = note_link_error({.kind = LinkError::Kind::name,
                                             .module = std::string(provider->name),
                                             .name = std::string(name),
                                             .provider = file,
                                             .like_name = like_name_in(*provider, name),
                                             .new_home = new_home_of(*provider, name)});
  raise(is_import ? new_exception("ImportError", fmt::format("cannot import name '{}' from '{}' ({})", name,
                                                             provider->name, file))
                  : new_exception("AttributeError", *refusal),
        {failure});
  return true;
}

void Interpreter::note_name_read(Namespace& module, std::string_view name) {
  if (Coverage* coverage = modules_.coverage(); coverage != nullptr && is_foreign(module.name)) {
    coverage->add_name_of_module(name);
  }
  if (name != "__version__" || !is_foreign(module.name)) {
    return;
  }
  note_version_read(module.name, file_of(module));
  // Packages work their version out in many ways, and arrive at that of their metadata.
  const Value* bound = module.names.find(name);
  if (const installed::Distribution* own =
          bound != nullptr && *bound == nullptr
              ? modules_.environment().find_distribution({installed::canonical_name(module.name)})
              : nullptr) {
    module.names.set("__version__", text(own->version));
  }
}

void Interpreter::note_version_read(std::string_view provider, std::string_view path) {
  version_read_ = {std::string(provider), std::string(path), ++now_, steps_};
}

std::optional<FailureId> Interpreter::blame_version_check(Value exception) {
  const Frame* raising = only_package_.empty() && guessed_handlers_ == 0 ? package_frame() : nullptr;
  const Namespace* type = as<Namespace>(type_of(exception));
  if (raising == nullptr || type == nullptr) {
    return std::nullopt;
  }
  if (version_read_.moment > std::max(module_began_, doubt_since_) &&
      steps_ - version_read_.step < kMaxStepsOfVersionCheck &&
      is_about_release(describe_exception(exception), version_read_.provider)) {
    return note_link_error(
        {.kind = LinkError::Kind::version, .module = version_read_.provider, .provider = version_read_.path});
  }
  // Generated code has its runtime check the release that generated it, as protobuf's does.
  const Frame* user = raising;
  while (user->function != nullptr && user->caller != nullptr) {
    user = user->caller;
  }
  const std::string_view runtime = distribution_root(raising->unit->globals->name);
  if (!contains(type->name, "Version") || user->unit->source == nullptr ||
      runtime == distribution_root(user->unit->globals->name)) {
    return std::nullopt;
  }
  return note_link_error({.kind = LinkError::Kind::version,
                          .module = std::string(runtime),
                          .provider = raising->unit->source->path,
                          .user = {user->unit->source->path, user->line}});
}

void Interpreter::check_numpy_interface(const Namespace& module, const std::string& path, Handle library) {
  const installed::Distribution* numpy = modules_.environment().find_distribution({"numpy"});
  if (!is_alive_ || !only_package_.empty() || numpy == nullptr || top_of(module.name) == "numpy") {
    return;
  }
  const NumpyUse& use = modules_.numpy_use_of(path);
  std::optional<NumpyRefusal> refusal = numpy_refusal(use, Release(numpy->version));
  // Cython may leave import_array to a library of the same package, as pyarrow does.
  if (!refusal && use.is_cython && !use.imports_array) {
    for (const std::string& needed : host_.files_needed_by(library)) {
      if (!refusal && fs::parent_of(needed) == fs::parent_of(path)) {
        refusal = numpy_refusal(modules_.numpy_use_of(needed), Release(numpy->version));
      }
    }
  }
  if (!refusal) {
    return;
  }
  const FailureId failure = note_link_error({.kind = LinkError::Kind::numpy,
                                             .module = "numpy",
                                             .name = refusal->built_for,
                                             .provider = numpy->roots.empty() ? "" : numpy->roots[0].path,
                                             .user = {path},
                                             .imports = {std::string(module.name)}});
  raise(new_exception(refusal->exception, refusal->message), {failure});
}

}  // namespace elfcheck::python
