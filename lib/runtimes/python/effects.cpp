#include "python/effects.hpp"

#include <algorithm>

#include "python/syntax/views.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// `a.b.c` as it stands, and `f().b.c` as `.b.c`. A call of `table[key]` is taken for one of the table.
std::string dotted_name(const Node* node) {
  if (node->kind == Syntax::subscript) {
    node = ast::Subscript(*node).value;
  }
  std::string name;
  for (; node->kind == Syntax::attribute; node = ast::value_of(*node)) {
    name.insert(0, node->text).insert(0, ".");
  }
  return node->kind == Syntax::name ? name.insert(0, node->text) : name;
}

bool is_state_of_process(std::string_view name) {
  return is_one_of(name, {"sys.path", "sys.meta_path", "sys.modules", "os.environ"});
}

template <typename T>
void keep_distinct(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  items.shrink_to_fit();
}

class Indexer {
 public:
  Indexer(const Node& definition, const Tree& tree) : definition_(definition), tree_(tree) {}

  Effects index() && {
    const Node& body = *ast::Definition(definition_).body;
    if (definition_.kind == Syntax::lambda) {
      add(&body);
    } else {
      tree_.visit_block_of(body, [&](const Node& block) {
        add(&block);
        add_nested_functions();
      });
    }
    keep_distinct(effects_.calls);
    keep_distinct(effects_.reads);
    return std::move(effects_);
  }

 private:
  bool is_class() const { return definition_.kind == Syntax::class_; }

  void add_import(const Node& statement) {
    for (const Node* alias : statement.children) {
      const std::string_view bound = ast::Alias(*alias).bound_name();
      if (statement.kind == Syntax::import) {
        effects_.imports.push_back({alias->text, {}, bound});
      } else {
        effects_.imports.push_back({statement.text, alias->text, bound});
      }
    }
  }

  void add_call(const Node& callee) {
    std::string name = dotted_name(&callee);
    const std::string_view object = std::string_view(name).substr(0, name.rfind('.'));
    if (is_state_of_process(object) && !is_one_of(callee.text, {"get", "items", "keys", "values", "copy"})) {
      effects_.changes_process = true;
    }
    if (name == "setattr" || name.ends_with("__dict__.update")) {
      effects_.sets_attributes = true;
    }
    const auto parameters = ast::Definition(definition_).signature->children;
    if (!is_class() && std::ranges::find(parameters, name, &Node::text) != parameters.end()) {
      effects_.calls_argument = true;
    } else if (!name.empty()) {
      effects_.calls.push_back(std::move(name));
    }
  }

  void add_name(const Node& node) {
    effects_.loads = effects_.loads || is_loader_name(node.text);
    effects_.reads_release = effects_.reads_release || node.text == "__version__";
    effects_.lists_names = effects_.lists_names || node.text == "__all__";
    if (node.kind == Syntax::name && is_one_of(node.text, {"globals", "exec"})) {
      effects_.binds_any_global = true;
      effects_.sets_attributes = true;
    }
  }

  void add_assignment(const Node& statement) {
    for (const Node* target : ast::Assign(statement).targets) {
      const std::string name = target->kind == Syntax::name ? "" : dotted_name(target);
      effects_.changes_process = effects_.changes_process || is_state_of_process(name);
      effects_.sets_attributes = effects_.sets_attributes || name.ends_with(".__dict__");
    }
  }

  void add_definition(const Node& definition) {
    effects_.hooks_subclasses = effects_.hooks_subclasses || definition.text == "__init_subclass__";
    for (const Node* decorator : ast::Definition(definition).decorators) {
      add_call(*decorator);
    }
    if (!is_class() || definition.kind == Syntax::class_) {
      nested_.push_back(&definition);
    }
  }

  void add(const Node* node) {
    if (node == nullptr) {
      return;
    }
    switch (node->kind) {
      case Syntax::import:
      case Syntax::import_from:
        return add_import(*node);
      case Syntax::global:
        std::ranges::transform(node->children, std::back_inserter(effects_.globals), &Node::text);
        return;
      case Syntax::raise:
      case Syntax::assert_:
        effects_.raises = true;
        break;
      case Syntax::assign:
        add_assignment(*node);
        break;
      case Syntax::annotated_assign:
        // An annotation is not evaluated here.
        return add(ast::AnnotatedAssign(*node).value);
      case Syntax::function:
      case Syntax::class_:
        add_definition(*node);
        break;
      case Syntax::call:
        add_call(*ast::Call(*node).callee);
        break;
      case Syntax::subscript:
        if (const ast::Subscript item(*node);
            item.value->text == "modules" && item.index->text == "__name__") {
          effects_.binds_any_global = true;
        }
        break;
      case Syntax::attribute:
        if (std::string name = is_class() ? dotted_name(node) : ""; !name.empty() && name[0] != '.') {
          effects_.reads.push_back(std::move(name));
        }
        add_name(*node);
        break;
      case Syntax::name:
        add_name(*node);
        break;
      case Syntax::string:
        effects_.lists_names = effects_.lists_names || node->text == "__all__";
        break;
      default:
        break;
    }
    std::ranges::for_each(node->children, [&](const Node* child) { add(child); });
  }

  /// One that is only returned, as a decorator's wrapper is, does nothing until somebody else calls it.
  void add_nested_functions() {
    const StringSet called(effects_.calls.begin(), effects_.calls.end());
    for (const Node* definition : nested_) {
      const Effects inner = Indexer(*definition, tree_).index();
      effects_.sets_attributes = effects_.sets_attributes || inner.sets_attributes;
      effects_.lists_names = effects_.lists_names || inner.lists_names;
      if (definition->kind != Syntax::class_ && !called.contains(definition->text)) {
        continue;
      }
      std::ranges::copy(inner.imports, std::back_inserter(effects_.imports));
      std::ranges::copy(inner.calls, std::back_inserter(effects_.calls));
      std::ranges::copy(inner.reads, std::back_inserter(effects_.reads));
      std::ranges::copy(inner.globals, std::back_inserter(effects_.globals));
      for (bool Effects::* const flag : {&Effects::loads, &Effects::raises, &Effects::reads_release,
                                         &Effects::changes_process, &Effects::binds_any_global}) {
        effects_.*flag = effects_.*flag || inner.*flag;
      }
    }
  }

  const Node& definition_;
  const Tree& tree_;
  Effects effects_;
  std::vector<const Node*> nested_;
};

}  // namespace

bool is_loader_name(std::string_view name) {
  return is_one_of(name, {"CDLL", "PyDLL", "cdll", "pydll", "LoadLibrary", "find_library", "load_library",
                          "dlopen", "setdlopenflags", "ExtensionFileLoader"});
}

const Effects& EffectIndex::of(const Node& definition, const Tree& tree) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = effects_.find(&definition); known != effects_.end()) {
    return known->second;
  }
  return effects_.emplace(&definition, Indexer(definition, tree).index()).first->second;
}

}  // namespace elfcheck::python
