// Whether a module is sure to lack a name that another package asks of it.
#include <fmt/format.h>

#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

/// Each is a search through the whole file.
constexpr std::size_t kMaxNamesSoughtInAFile = 64;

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

std::optional<std::string> LinkCheck::refusal_by_hook(Value hook, std::string_view name) {
  const std::size_t mark = flow_.raised.size();
  static const Node catches_all{Syntax::with};
  flow_.guards.push_back({&catches_all, flow_.frame});
  python_.call(hook, {{python_.text(name)}});
  flow_.guards.pop_back();
  const bool always_raises = !std::exchange(flow_.is_alive, true);
  const std::vector<Raised> flying = flow_.take_raised(mark);
  const auto is_refusal = [&](const Raised& each) {
    return each.causes.empty() && python_.type_of(each.exception) == python_.builtin("AttributeError");
  };
  if (!always_raises || flying.empty() || !std::ranges::all_of(flying, is_refusal)) {
    return std::nullopt;
  }
  const Text* message = as<Text>(python_.to_text(flying.back().exception));
  return std::string(message != nullptr ? message->text : "");
}

void LinkCheck::add_name_source(Namespace& module, Sequence*& sources, Value source) {
  sources = sources != nullptr ? sources : python_.sequence(Kind::list);
  module.is_open = module.is_open || source == nullptr || sources->items.size() >= Heap::kMaxItems;
  if (!module.is_open) {
    sources->items.push_back(source);
  }
}

void LinkCheck::add_unread_file(Namespace& module, const std::string& path) {
  module.is_partly_read = true;
  add_name_source(module, module.name_sources, python_.text(path));
}

void LinkCheck::note_possible_export(Value value) {
  if (is(value, Kind::module)) {
    as<Namespace>(value)->is_open = true;
  } else if (is(value, Kind::class_)) {
    names_bound_unseen_.emplace(as<Namespace>(value)->name);
  } else if (const Function* function = as<Function>(value)) {
    names_bound_unseen_.emplace(function->definition->text);
  } else if (const std::optional<std::string_view> name = text_of(value)) {
    names_bound_unseen_.emplace(name->substr(name->rfind('.') + 1));
  }
}

/// Code that was not followed may have imported it, which binds its name in the package.
bool LinkCheck::has_submodule(const Namespace& module, std::string_view name) {
  const Value* path = module.names.find("__path__");
  return path != nullptr && modules_.find(python_.importer().folders_in(*path), std::string(name));
}

/// Whether code of which not every call is seen may have bound the name in the module.
bool LinkCheck::may_be_filled(const Namespace& module, std::string_view name) {
  budget_.spend(module.names.entries().size() / 16);
  return filled_by_extensions_.contains(module.name) ||
         std::ranges::any_of(module.names.entries(), [&](const Bindings::Entry& entry) {
           const Function* function = as<Function>(entry.value);
           if (function == nullptr || function->unit != module.unit || entry.name == "__getattr__" ||
               entry.name == "__dir__") {
             return false;
           }
           const Effects& effects = function->unit->source->effects_of(*function->definition);
           return effects.binds_any_global || has(effects.globals, name);
         });
}

bool LinkCheck::may_bind(const std::string& path, std::string_view name) {
  StringSet& sought = names_sought_[path];
  if (sought.size() < kMaxNamesSoughtInAFile) {
    sought.emplace(name);
  }
  return !sought.contains(name) || modules_.may_bind(path, name);
}

bool LinkCheck::may_have_unseen(const Namespace& module, std::string_view name) {
  // The modules that it imports * from, directly or not. The flag is set where a known __all__ limits that
  // import. A call that was not followed may have extended the list, so their known names still count.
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
    budget_.spend(1);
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
      if (!is_listed && text_of(source) && may_bind(std::string(*text_of(source)), name)) {
        return true;
      }
    }
  }
  return false;
}

bool LinkCheck::is_sure_to_lack(const Namespace& module, std::string_view name) {
  return !is_given_to_modules(name) && module.names.find("__getattr__") == nullptr &&
         !file_of(module).empty() && !flow_.is_being_imported(module) && !may_have_unseen(module, name) &&
         !quotes(source_of(module), name);
}

std::optional<std::string> LinkCheck::refusal_of(Namespace& module, std::string_view name) {
  if (is_given_to_modules(name) || flow_.is_being_imported(module) || !is_foreign(module.name)) {
    return std::nullopt;
  }
  if (has_submodule(module, name)) {
    return std::nullopt;
  }
  if (bool is_open = module.is_open;
      module.kind == Kind::instance && (python_.find_in_class(*module.outer, name, is_open) || is_open)) {
    return std::nullopt;
  }
  Value hook = python_.hook_of(module);
  if (hook == nullptr) {
    if (!is_sure_to_lack(module, name)) {
      return std::nullopt;
    }
    return fmt::format("module '{}' has no attribute '{}'", module.name, name);
  }
  std::optional<std::string> refusal = refusal_by_hook(hook, name);
  if (!refusal || !may_have_unseen(module, name)) {
    return refusal;
  }
  // The module may have the name unseen, unless its hook has words for this very name, as for one that is
  // gone.
  constexpr std::string_view kMadeUp = "no_module_has_this_name";
  const std::optional<std::string> usual = refusal_by_hook(hook, kMadeUp);
  return usual && replace_all(*usual, kMadeUp, name) != *refusal ? refusal : std::nullopt;
}

/// Another module of the same package that defines the name.
std::string LinkCheck::new_home_of(const Namespace& module, std::string_view name) {
  const std::string_view root = distribution_root(module.name);
  budget_.spend(python_.importer().imported().names.entries().size() / 16);
  for (const Bindings::Entry& entry : python_.importer().imported().names.entries()) {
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

bool LinkCheck::raise_if_refused(const Function& function, const Arguments& arguments) {
  const ast::Nodes parameters = ast::Definition(*function.definition).signature->children;
  const auto is_refused = [&](const auto& keyword) {
    return std::ranges::none_of(parameters, [&](const Node* parameter) {
      return parameter->text == keyword.first ||
             static_cast<Passing>(parameter->variant) == Passing::keyword_rest;
    });
  };
  const auto refused = std::ranges::find_if(arguments.keywords, is_refused);
  const Namespace& provider = *function.unit->globals;
  if (refused == arguments.keywords.end() || refused->first.empty() || arguments.may_be_changed ||
      function.is_decorated || function.unit->origin != Unit::Origin::package ||
      flow_.frame->unit->origin != Unit::Origin::package || !is_foreign(provider.name)) {
    return false;
  }
  const std::string owner =
      function.outer->kind == Kind::class_ ? std::string(function.outer->name) + "." : "";
  const std::string name = owner + std::string(function.definition->text);
  const FailureId failure = note_link_error({.kind = LinkError::Kind::parameter,
                                             .module = std::string(provider.name),
                                             .name = std::string(refused->first),
                                             .function = name,
                                             .provider = function.unit->source->path});
  flow_.raise(python_.new_exception("TypeError", fmt::format("{}() got an unexpected keyword argument '{}'",
                                                             name, refused->first)),
              {failure});
  return true;
}

bool LinkCheck::raise_if_lacking(Value module, std::string_view name, bool is_import) {
  Namespace* provider = flow_.is_alive ? as_module(module) : nullptr;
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
  flow_.raise(is_import
                  ? python_.new_exception("ImportError", fmt::format("cannot import name '{}' from '{}' ({})",
                                                                     name, provider->name, file))
                  : python_.new_exception("AttributeError", *refusal),
              {failure});
  return true;
}

}  // namespace elfcheck::python
