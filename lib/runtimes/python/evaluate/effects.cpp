#include "python/evaluate/effects.hpp"

#include <algorithm>

#include "python/find_words.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

/// Few definitions pass this, so few have to be parsed.
bool may_have_effects(std::string_view text) {
  return find_words(text, 0, "import", "global", "exec(", "modules[") != std::string_view::npos ||
         mentions_loading(text);
}

void add_effects(const Node* node, Effects& effects) {
  if (node == nullptr) {
    return;
  }
  switch (node->kind) {
    case Syntax::import:
    case Syntax::import_from:
      effects.imports = true;
      return;
    case Syntax::global:
      for (const Node* name : node->children) {
        effects.globals.push_back(name->text);
      }
      return;
    case Syntax::subscript:
      // sys.modules[__name__]
      effects.binds_any_global =
          effects.binds_any_global || ((*node)[0]->text == "modules" && (*node)[1]->text == "__name__");
      break;
    case Syntax::name:
    case Syntax::attribute:
      effects.imports = effects.imports || node->text == "import_module" || node->text == "__import__";
      effects.loads = effects.loads || mentions_loading(node->text);
      if (node->kind == Syntax::name && (node->text == "globals" || node->text == "exec")) {
        effects.binds_any_global = true;
      }
      break;
    default:
      break;
  }
  for (const Node* child : node->children) {
    add_effects(child, effects);
  }
}

void add_calls(const Node* node, std::vector<std::string_view>& names) {
  if (node == nullptr) {
    return;
  }
  if (node->kind == Syntax::call &&
      ((*node)[0]->kind == Syntax::name || (*node)[0]->kind == Syntax::attribute)) {
    names.push_back((*node)[0]->text);
  }
  for (const Node* child : node->children) {
    add_calls(child, names);
  }
}

}  // namespace

const std::vector<std::string_view>& EffectIndex::names_called_by(const Node& definition,
                                                                  const Source& source) {
  const auto [entry, is_new] = calls_.try_emplace(&definition);
  if (is_new) {
    add_calls(definition.kind == Syntax::lambda ? definition[1] : source.tree->block_of(*definition[1]),
              entry->second);
  }
  return entry->second;
}

bool EffectIndex::works_with_versions(const Node& definition, const Source& source) {
  const auto names_version = [](std::string_view name) {
    return contains(name, "version") || contains(name, "Version");
  };
  const auto [entry, is_new] = works_with_versions_.try_emplace(&definition);
  if (is_new) {
    entry->second = names_version(definition.text) ||
                    std::ranges::any_of(names_called_by(definition, source), names_version);
  }
  return entry->second;
}

const Effects& EffectIndex::of(const Node& definition, const Source& source) {
  const auto [entry, is_new] = effects_.try_emplace(&definition);
  const Node& body = *definition[1];
  if (is_new) {
    entry->second.sets_attributes = find_words(body.text, 0, "setattr(", "__dict__[", "__dict__.update",
                                               "globals()") != std::string_view::npos;
    entry->second.hooks_subclasses = contains(body.text, "def __init_subclass__");
    entry->second.lists_names = contains(body.text, "__all__");
  }
  if (is_new && definition.kind == Syntax::lambda) {
    add_effects(&body, entry->second);
  } else if (is_new && may_have_effects(body.text)) {
    add_effects(source.tree->block_of(body), entry->second);
  }
  return entry->second;
}

}  // namespace elfcheck::python
