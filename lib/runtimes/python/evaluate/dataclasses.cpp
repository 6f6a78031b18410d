// The constructor that @dataclass writes for a class.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

constexpr int kMaxFieldDepth = 24;

/// Such an annotation makes no field.
bool names_class_variable(const Node* annotation) {
  while (annotation->kind == Syntax::subscript) {
    annotation = ast::Subscript(*annotation).value;
  }
  return contains(annotation->text, "ClassVar") || annotation->text == "KW_ONLY";
}

}  // namespace

void Interpreter::collect_fields(Namespace& type, std::vector<std::string_view>& fields, bool& is_open,
                                 int depth) {
  for (auto base = type.bases->items.rbegin(); base != type.bases->items.rend(); ++base) {
    if (is(*base, Kind::class_) && depth < kMaxFieldDepth && take_step()) {
      collect_fields(*as<Namespace>(*base), fields, is_open, depth + 1);
    } else {
      is_open = true;
    }
  }
  const Node* block = type.is_dataclass ? type.unit->source->tree->block_of(*type.body) : nullptr;
  if (block == nullptr) {
    is_open = is_open || type.is_open;
    return;
  }
  spend(block->children.size() * (1 + fields.size() / 16));
  for (const Node* statement : block->children) {
    if (statement->kind != Syntax::annotated_assign) {
      continue;
    }
    if (const ast::AnnotatedAssign field(*statement);
        field.target->kind == Syntax::name && !names_class_variable(field.annotation)) {
      add_once(fields, field.target->text);
    }
  }
}

void Interpreter::initialise_dataclass(Namespace& instance, const Arguments& arguments) {
  std::vector<std::string_view> fields;
  // Without all the fields, neither a position nor a default is sure.
  bool is_open = arguments.is_open;
  collect_fields(*instance.outer, fields, is_open, 0);
  instance.is_open = is_open;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    bool may_have_others = false;
    const std::optional<Value> usual = find_in_class(*instance.outer, fields[i], may_have_others);
    std::optional<Value> value = arguments.given(is_open ? arguments.size() : i, fields[i]);
    if (!value && !is_open && usual) {
      const bool is_field =
          is(*usual, Kind::instance) && as<Namespace>(*usual)->names.find("_make_default") != nullptr;
      value = is_field ? call(attribute(*usual, "_make_default"), {}) : *usual;
    }
    instance.names.set(fields[i], value.value_or(nullptr));
    if (usual == Value() && i < arguments.size()) {
      instance.names.set(fields[i], Value());
      is_open = true;
    }
  }
  call(special_method(&instance, "__post_init__"), {.is_open = true});
}

}  // namespace elfcheck::python
