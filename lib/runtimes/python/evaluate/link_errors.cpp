// What all link errors share, and the modules that are not there.
#include <fmt/format.h>

#include <algorithm>

#include "python/evaluate/interpreter.hpp"
#include "python/syntax/prose.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kSearchedBytesPerStep = 1024;
constexpr std::size_t kStepsForALinkError = 200;

}  // namespace

LinkCheck::LinkCheck(Interpreter& python)
    : python_(python),
      flow_(python.flow()),
      budget_(python.budget()),
      modules_(python.modules()),
      host_(python.host()) {}

/// Whether its code has the word as a string.
bool LinkCheck::quotes(const Source* source, std::string_view word) {
  budget_.spend(source != nullptr && source->tree ? source->tree->source().size() / kSearchedBytesPerStep
                                                  : 0);
  const auto has_string = [&](std::string_view text) {
    return contains(text, fmt::format("'{}'", word)) || contains(text, fmt::format("\"{}\"", word));
  };
  return source != nullptr && source->tree && has_string(source->tree->source()) &&
         has_string(syntax::without_prose(std::string(source->tree->source())));
}

/// Several packages share a namespace package, as google.protobuf and google.api do.
std::string_view LinkCheck::distribution_root(std::string_view module) const {
  for (std::size_t dot = module.find('.'); dot != std::string_view::npos; dot = module.find('.', dot + 1)) {
    const Value* prefix = python_.importer().imported().names.find(module.substr(0, dot));
    const Namespace* package = prefix != nullptr ? as<Namespace>(*prefix) : nullptr;
    const Value* file = package != nullptr ? package->names.find("__file__") : nullptr;
    if (file == nullptr || !is(*file, Kind::none)) {
      return module.substr(0, dot);
    }
  }
  return module;
}

bool LinkCheck::is_foreign(std::string_view module) const {
  const Frame* user = flow_.guessed_handlers == 0 ? flow_.package_frame() : nullptr;
  return user != nullptr && distribution_root(user->unit->globals->name) != distribution_root(module) &&
         !modules_.are_of_one_distribution(top_of(user->unit->globals->name), top_of(module));
}

FailureId LinkCheck::note_link_error(LinkError error) {
  budget_.spend(kStepsForALinkError);
  if (const Frame* user = flow_.package_frame(); user != nullptr && error.user.file.empty()) {
    error.user = {user->unit->source->path, user->line};
  }
  for (const Frame* frame = flow_.frame; frame != nullptr; frame = frame->caller) {
    const std::string_view name = frame->locals->name;
    if (frame->locals == frame->unit->globals && frame->caller != nullptr && !has(error.imports, name)) {
      error.imports.emplace_back(name);
    }
  }
  std::ranges::reverse(error.imports);
  error.is_in_branch = flow_.open_branches > 0;
  if (const Frame* user = flow_.package_frame(); user != nullptr && flow_.skipped_condition() != nullptr) {
    error.gap = {.reason = gaps::Reason::unknown_condition,
                 .file = user->unit->source->path,
                 .line = user->line,
                 .origin = origin_of(flow_.skipped_condition())};
  }
  const FailureId id = host_.note_link_error(std::move(error));
  link_errors_.insert(id);
  return id;
}

bool LinkCheck::has_load_among(const std::vector<FailureId>& causes) const {
  return std::ranges::any_of(causes, [&](FailureId id) { return !link_errors_.contains(id); });
}

/// A package may put a submodule into sys.modules that is no file. It then spells its name somewhere.
bool LinkCheck::may_register_unseen(const Namespace& parent, const std::string& name) {
  if (source_of(parent) == nullptr) {
    return parent.may_have_more();
  }
  const std::string_view leaf = std::string_view(name).substr(name.rfind('.') + 1);
  if (names_in_extensions_.contains(name) || parent.names.find(leaf) != nullptr ||
      quotes(source_of(parent), leaf)) {
    return true;
  }
  // As `requests.packages` copies the entries of other packages under its own name.
  for (std::string_view above = parent.name; python_.importer().imported().is_open;
       above = above.substr(0, above.rfind('.'))) {
    const Value* package = python_.importer().imported().names.find(above);
    const Source* source =
        package != nullptr && is(*package, Kind::module) ? source_of(*as<Namespace>(*package)) : nullptr;
    budget_.spend(source != nullptr && source->tree ? source->tree->source().size() / kSearchedBytesPerStep
                                                    : 0);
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
bool LinkCheck::may_find_elsewhere(const std::string& name) {
  const Sequence* path = python_.items_of(python_.attribute(python_.importer().sys(), "path"));
  const Sequence* finders = python_.items_of(python_.attribute(python_.importer().sys(), "meta_path"));
  const auto is_unknown = [](Value entry) { return !text_of(entry); };
  const auto may_know_it = [&](Value finder) {
    const Namespace* type = is(finder, Kind::instance) ? as<Namespace>(finder)->outer : as<Namespace>(finder);
    return finder == nullptr ||
           (type != nullptr && type->unit != nullptr && quotes(type->unit->source, name));
  };
  return !path->is_exact() || std::ranges::any_of(path->items, is_unknown) ||
         std::ranges::any_of(finders->items, may_know_it);
}

std::optional<FailureId> LinkCheck::blame_missing_module(const std::string& name) {
  if (!is_foreign(name) || python_.importer().may_have_been_supplied()) {
    return std::nullopt;
  }
  LinkError error{.kind = LinkError::Kind::module, .module = name};
  if (contains(name, ".")) {
    const Value* entry =
        python_.importer().imported().names.find(std::string_view(name).substr(0, name.rfind('.')));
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

}  // namespace elfcheck::python
