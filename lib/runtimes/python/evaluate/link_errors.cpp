// What one package needs of another and does not get, and of those, the modules that are not there.
//
// The evaluation is not exact, so something that seems to be missing is a link error only if nothing unseen
// could have supplied it. A package that seems to lack a part of itself is always taken for our own mistake,
// since its makers would have noticed.
#include <fmt/format.h>

#include <algorithm>

#include "python/evaluate/interpreter.hpp"
#include "python/syntax/prose.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kSearchedBytesPerStep = 1024;
constexpr std::size_t kStepsForALinkError = 200;

}  // namespace

/// Whether its code has the word as a string.
bool Interpreter::quotes(const Source* source, std::string_view word) {
  spend(source != nullptr && source->tree ? source->tree->source().size() / kSearchedBytesPerStep : 0);
  const auto has_string = [&](std::string_view text) {
    return contains(text, fmt::format("'{}'", word)) || contains(text, fmt::format("\"{}\"", word));
  };
  return source != nullptr && source->tree && has_string(source->tree->source()) &&
         has_string(syntax::without_prose(std::string(source->tree->source())));
}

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

std::string Interpreter::file_of(const Namespace& module) {
  const Value* file = module.names.find("__file__");
  return std::string(text_of(file != nullptr ? *file : nullptr).value_or(""));
}

const Source* Interpreter::source_of(const Namespace& module) {
  return module.unit != nullptr ? module.unit->source : nullptr;
}

FailureId Interpreter::note_link_error(LinkError error) {
  spend(kStepsForALinkError);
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
  error.is_in_branch = doubts_ > 0;
  const FailureId id = host_.note_link_error(std::move(error));
  link_errors_.insert(id);
  return id;
}

bool Interpreter::has_load_among(const std::vector<FailureId>& causes) const {
  return std::ranges::any_of(causes, [&](FailureId id) { return !link_errors_.contains(id); });
}

/// A package may put a submodule into sys.modules that is no file. It then spells its name somewhere.
bool Interpreter::may_register_unseen(const Namespace& parent, const std::string& name) {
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
    spend(source != nullptr && source->tree ? source->tree->source().size() / kSearchedBytesPerStep : 0);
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
  const auto is_unknown = [](Value entry) { return !text_of(entry); };
  const auto may_know_it = [&](Value finder) {
    const Namespace* type = is(finder, Kind::instance) ? as<Namespace>(finder)->outer : as<Namespace>(finder);
    return finder == nullptr ||
           (type != nullptr && type->unit != nullptr && quotes(type->unit->source, name));
  };
  return !path->is_exact() || std::ranges::any_of(path->items, is_unknown) ||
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

}  // namespace elfcheck::python
