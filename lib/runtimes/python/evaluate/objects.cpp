// Classes, instances, and the attributes of everything.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"
#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

constexpr int kMaxBaseDepth = 24;

std::string_view type_name_of(Kind kind) {
  // In the order of the kinds.
  constexpr std::array<std::string_view, 10> kNames{"NoneType", "bool", "int", "str",       "bytes",
                                                    "tuple",    "list", "set", "generator", "dict"};
  return kind <= Kind::dict ? kNames.at(static_cast<std::size_t>(kind)) : kind == Kind::names ? "dict" : "";
}

}  // namespace

Value Interpreter::builtin(std::string_view name) {
  if (const Value* value = builtins_ != nullptr ? builtins_->names.find(name) : nullptr) {
    return *value;
  }
  if (const auto known = natives_.find(name); known != natives_.end()) {
    return known->second;
  }
  const NativeEntry* entry = find_native(name);
  return entry == nullptr ? nullptr
                          : natives_[entry->name] = make<Native>(Kind::native, entry->name, entry->code);
}

void Interpreter::define_class(const Node& definition) {
  if (flow_.frame->unit->origin == Unit::Origin::standard_library) {
    bind_name(definition.text, something());
    return;
  }
  const Effects& effects = flow_.frame->unit->source->effects_of(definition);
  Namespace* type = space(Kind::class_, definition.text, capture(flow_.frame->locals));
  const ast::Definition parts(definition);
  Arguments bases = evaluate_arguments(parts.signature->children);
  std::erase(bases.positional, builtin("object"));
  const auto rewrites = [](Value base) {
    return is(base, Kind::class_) &&
           (as<Namespace>(base)->is_rewritten || as<Namespace>(base)->hooks_subclasses);
  };
  type->hooks_subclasses = effects.hooks_subclasses;
  type->is_rewritten = std::ranges::any_of(bases.positional, rewrites) ||
                       is(bases.given(bases.size(), "metaclass").value_or(nullptr), Kind::class_);
  // A metaclass can do anything that an unknown base can.
  if (bases.is_open || !bases.keywords.empty()) {
    bases.positional.push_back(nullptr);
  }
  type->bases = sequence(Kind::tuple, bases.positional);
  type->unit = flow_.frame->unit;
  type->body = parts.body;
  if (filter_.must_run_body(*type, effects)) {
    run_class_body(*type);
  }
  Value decorated = decorate(definition, type);
  type->is_open = type->is_open || parts.decorators.size() > (type->is_dataclass ? 1 : 0);
  if (flow_.is_alive) {
    bind_name(definition.text, decorated);
  }
}

void Interpreter::run_class_body(Namespace& type) {
  const Node* body = std::exchange(type.has_run_body, true) ? nullptr : type.body;
  const Node* block = body != nullptr ? type.unit->source->tree->block_of(*body) : nullptr;
  type.is_open = type.is_open || (body != nullptr && block == nullptr);
  if (block != nullptr) {
    Frame frame{type.unit, &type, flow_.frame};
    const Scoped current(flow_.frame, &frame);
    // However late the body is run, it is as sure as the class itself.
    const Scoped conditional(flow_.conditional_since, std::min(flow_.conditional_since, type.born));
    const std::size_t mark = flow_.raised.size();
    const bool was_alive = std::exchange(flow_.is_alive, true);
    execute(block);
    if (!flow_.has_caused_exception(mark)) {
      flow_.take_raised(mark);
      type.is_open = type.is_open || !flow_.is_alive;
      flow_.is_alive = true;
    }
    flow_.is_alive = flow_.is_alive && was_alive;
  }
}

std::optional<Value> Interpreter::find_in_class(Namespace& type, std::string_view name, bool& is_open,
                                                int depth) {
  run_class_body(type);
  const auto trusted = [&](Value member) {
    return type.is_rewritten && !is(member, Kind::function) ? nullptr : member;
  };
  if (const Value* member = type.names.find(name)) {
    return trusted(*member);
  }
  is_open = is_open || type.is_open || type.is_rewritten;
  for (Value base : type.bases->items) {
    if (!is(base, Kind::class_) || depth > kMaxBaseDepth || !budget_.take_step()) {
      is_open = true;
    } else if (const std::optional<Value> member =
                   find_in_class(*as<Namespace>(base), name, is_open, depth + 1)) {
      return trusted(*member);
    }
  }
  return std::nullopt;
}

Value Interpreter::bind_to(Value member, Value instance, Namespace* type) {
  const Function* function = as<Function>(member);
  if (function == nullptr) {
    // What a descriptor gives is not followed.
    return special_method(member, "__get__") != nullptr ? nullptr : member;
  }
  if (function->use == Function::Use::class_method) {
    return make<Method>(Kind::method, member, type);
  }
  if (instance == nullptr || function->use == Function::Use::static_method) {
    return member;
  }
  return function->use == Function::Use::property ? call(member, {{instance}})
                                                  : make<Method>(Kind::method, member, instance);
}

Value Interpreter::special_method(Value object, std::string_view name) {
  bool is_open = false;
  Namespace* type = is(object, Kind::instance) ? as<Namespace>(object)->outer : nullptr;
  Value member = type != nullptr ? find_in_class(*type, name, is_open).value_or(nullptr) : nullptr;
  return is(member, Kind::function) ? bind_to(member, object, type) : nullptr;
}

std::optional<Value> Interpreter::find_in_module(Namespace& module, std::string_view name) {
  if (const Value* value = module.names.find(name)) {
    return *value;
  }
  if (Value native = module.name == "_target" ? builtin(keep("_target." + std::string(name)))
                     : &module == builtins_   ? builtin(name)
                                              : nullptr) {
    module.names.set(name, native);
    return native;
  }
  if (name == "__loader__") {
    return space(Kind::locals);
  }
  if (const Value* absent = module.names.find("_ABSENT");
      absent != nullptr && is_in(text(name), *absent) == true) {
    return std::nullopt;
  }
  if (const Value* others = module.names.find("_OTHERS");
      others != nullptr && (&module == importer_.sys() || &module == builtins_)) {
    return name.starts_with("__") || has(split(text_of(*others).value_or(""), " "), name)
               ? std::optional<Value>(nullptr)
               : std::nullopt;
  }
  if (const Value* hook = module.names.find("__getattr__"); hook != nullptr && !is_given_to_modules(name)) {
    const std::size_t mark = flow_.raised.size();
    Value value = call(*hook, {{text(name)}});
    // Python would not have asked the hook if the module has the name unseen.
    if (!flow_.is_alive && module.may_have_more() && flow_.raised.size() > mark &&
        (flow_.raised.back().causes.empty() ||
         type_of(flow_.raised.back().exception) == builtin("AttributeError"))) {
      flow_.take_raised(mark);
      flow_.is_alive = true;
    }
    return value;
  }
  return (module.may_have_more() || is_given_to_modules(name)) && name != "__path__"
             ? std::optional<Value>(nullptr)
             : std::nullopt;
}

std::optional<Value> Interpreter::find_in_instance(Namespace& instance, std::string_view name) {
  if (const Value* value = instance.names.find(name)) {
    return *value;
  }
  bool is_open = false;
  if (const std::optional<Value> member = find_in_class(*instance.outer, name, is_open)) {
    // A constructor that was not followed may have replaced the class's default.
    return instance.is_open && !is(*member, Kind::function) ? nullptr
                                                            : bind_to(*member, &instance, instance.outer);
  }
  if (Value hook = instance.is_open ? nullptr : special_method(&instance, "__getattr__");
      hook != nullptr && !name.starts_with("__")) {
    return call(hook, {{text(name)}});
  }
  // A method of a base that is not known may call those of the class, as ast.NodeVisitor's visit() does.
  if (is_open && !name.starts_with("__")) {
    spend(instance.names.entries().size() / 16);
    forget_attribute_contents(instance);
  }
  return is_open || instance.is_open || name.starts_with("__") ? std::optional<Value>(nullptr) : std::nullopt;
}

std::optional<Value> Interpreter::find_in_function(const Function& function, std::string_view name) {
  if (const Value* value = function.attributes != nullptr ? function.attributes->names.find(name) : nullptr) {
    return *value;
  }
  if (name == "__name__" || name == "__globals__") {
    return name == "__name__" ? text(function.definition->text) : names_of(function.unit->globals);
  }
  // A decorator may have given it more, and a model may stand for a class.
  const bool is_open = name.starts_with("__") || !ast::Definition(*function.definition).decorators.empty() ||
                       name.starts_with("cache_") || function.unit->origin == Unit::Origin::model;
  return is_open ? std::optional<Value>(nullptr) : std::nullopt;
}

std::optional<Value> Interpreter::find_attribute(Value object, std::string_view name) {
  if (object == nullptr || !flow_.is_alive) {
    return nullptr;
  }
  if (Namespace* owner = as<Namespace>(object)) {
    if (name == "__dict__" || name == "__class__") {
      return name == "__dict__" ? (run_class_body(*owner), names_of(owner)) : type_of(object);
    }
    if (object->kind != Kind::class_) {
      return object->kind == Kind::instance ? find_in_instance(*owner, name) : find_in_module(*owner, name);
    }
    bool is_open = name.starts_with("__");
    const std::optional<Value> member =
        name == "__name__" ? text(owner->name) : find_in_class(*owner, name, is_open);
    return member    ? std::optional(bind_to(*member, nullptr, owner))
           : is_open ? std::optional<Value>(nullptr)
                     : std::nullopt;
  }
  if (const Function* function = as<Function>(object)) {
    return find_in_function(*function, name);
  }
  if (name == "__new__" && object == builtin("object")) {
    return builtin("object.__new__");
  }
  if (object == none()) {
    return name.starts_with("__") ? std::optional<Value>(nullptr) : std::nullopt;
  }
  const Kind kind = object->kind == Kind::bytes   ? Kind::string
                    : Sequence::has(object->kind) ? Kind::list
                                                  : object->kind;
  if (Value native = kind >= Kind::string && !type_name_of(kind).empty()
                         ? builtin(std::string(type_name_of(kind)) + "." + std::string(name))
                         : nullptr) {
    return make<Method>(Kind::method, native, object);
  }
  if (const Value* version =
          importer_.sys() != nullptr ? importer_.sys()->names.find("version_info") : nullptr;
      version != nullptr && *version == object) {
    return name == "major" || name == "minor" || name == "micro"
               ? find_item(object, integer(name == "major"   ? 0
                                           : name == "minor" ? 1
                                                             : 2))
               : nullptr;
  }
  // It may be a method that changes the container.
  forget_contents(object);
  return nullptr;
}

std::optional<Value> Interpreter::try_attribute(Value object, std::string_view name) {
  static const Node catches_all{Syntax::with};
  const std::size_t mark = flow_.raised.size();
  flow_.guards.push_back({&catches_all, flow_.frame});
  const std::optional<Value> value = find_attribute(object, name);
  flow_.guards.pop_back();
  if (flow_.raised.size() == mark) {
    const bool is_unseen = value == Value() && is(object, Kind::module) && flow_.is_alive;
    return is_unseen && links_.is_sure_to_lack(*as<Namespace>(object), name) ? std::nullopt : value;
  }
  std::vector<Raised> flying = flow_.take_raised(mark);
  const bool is_absent = std::erase_if(flying, [&](const Raised& each) {
                           return is_subclass(type_of(each.exception), builtin("AttributeError")) != false;
                         }) != 0;
  std::ranges::move(flying, std::back_inserter(flow_.raised));
  if (!is_absent) {
    return value;
  }
  return std::exchange(flow_.is_alive, true) ? std::optional<Value>(nullptr) : std::nullopt;
}

Value Interpreter::attribute(Value object, std::string_view name) {
  if (Namespace* module = as_module(object)) {
    if (module->names.find(name) == nullptr && links_.raise_if_lacking(object, name, false)) {
      return nullptr;
    }
    links_.note_name_read(*module, name);
  }
  if (const std::optional<Value> value = find_attribute(object, name)) {
    return *value;
  }
  if (object == none()) {
    return fail_after_load("AttributeError",
                           "'NoneType' object has no attribute '" + std::string(name) + "'");
  }
  return fail("AttributeError");
}

void Interpreter::set_attribute(Value object, std::string_view name, Value value) {
  if (Namespace* owner = as<Namespace>(object)) {
    run_class_body(*owner);
    // A module of a class of its own can answer for any name.
    owner->is_open = owner->is_open || name == "__class__";
    if (name == "__name__" && owner->kind == Kind::instance &&
        is_subclass(owner->outer, builtin("_Module")) == true) {
      owner->name = text_of(value).value_or("");
    }
    flow_.bind(*owner, name, value);
  } else if (Function* function = as<Function>(object)) {
    function->attributes = function->attributes != nullptr ? function->attributes : space(Kind::locals);
    function->attributes->born = function->born;
    flow_.bind(*function->attributes, name, value);
  }
}

Value Interpreter::new_instance(Value type) {
  return is(type, Kind::class_) ? space(Kind::instance, {}, as<Namespace>(type)) : nullptr;
}

bool Interpreter::is_as_written(const Namespace& type, int depth) {
  return !type.is_open && !type.is_rewritten && depth < kMaxBaseDepth && take_step() &&
         std::ranges::all_of(
             type.bases->items,
             [&](Value base) {
               return is(base, Kind::class_) && is_as_written(*as<Namespace>(base), depth + 1);
             });
}

Value Interpreter::hook_of(Namespace& module) {
  const Value* own = module.names.find("__getattr__");
  return module.kind == Kind::instance ? special_method(&module, "__getattr__")
         : own != nullptr              ? *own
                                       : nullptr;
}

Value Interpreter::instantiate(Namespace& type, Arguments arguments) {
  bool is_open = false;
  Value made = nullptr;
  // A class decorator or a metaclass may have replaced the constructor, or change what it is given.
  arguments.may_be_changed = !is_as_written(type, 0);
  if (const std::optional<Value> create = find_in_class(type, "__new__", is_open)) {
    Arguments with_type = arguments;
    with_type.positional.insert(with_type.positional.begin(), &type);
    made = call(*create, std::move(with_type));
    // Python initialises only an object of the class that was called.
    if (!is(made, Kind::instance) || is_subclass(type_of(made), &type) != true) {
      return made;
    }
  }
  Namespace* instance = as<Namespace>(made != nullptr ? made : new_instance(&type));
  if (type.is_dataclass && type.names.find("__init__") == nullptr) {
    initialise_dataclass(*instance, arguments);
    return instance;
  }
  Value initialise = special_method(instance, "__init__");
  // A named tuple or an unknown base takes its fields in a way that is not followed.
  instance->is_open =
      initialise == nullptr && (arguments.size() != 0 || !arguments.keywords.empty() || arguments.is_open);
  for (const auto& [name, value] : arguments.keywords) {
    if (initialise == nullptr) {
      instance->names.set(name, value);
    }
  }
  if (is_subclass(&type, builtin("BaseException")) == true) {
    instance->names.set("args", sequence(Kind::tuple, arguments.positional));
  }
  call(initialise, std::move(arguments));
  return instance;
}

Value Interpreter::call_super() {
  Namespace* type = flow_.frame->function != nullptr ? flow_.frame->function->outer : nullptr;
  Value self = flow_.frame->first_argument;
  if (!is(type, Kind::class_) || as<Namespace>(self) == nullptr) {
    return nullptr;
  }
  // The members of the bases, bound in advance.
  Namespace* proxy = space(Kind::locals);
  proxy->is_open = true;
  bool has_only_plain_bases = true;
  std::vector<Value> bases(type->bases->items.rbegin(), type->bases->items.rend());
  for (int count = 0; !bases.empty() && count < kMaxBaseDepth; ++count) {
    Namespace* base = is(bases.back(), Kind::class_) ? as<Namespace>(bases.back()) : nullptr;
    bases.pop_back();
    if (base == nullptr) {
      has_only_plain_bases = false;
      continue;
    }
    run_class_body(*base);
    spend(base->names.entries().size());
    for (const Bindings::Entry& entry : base->names.entries()) {
      const Function* function = as<Function>(entry.value);
      if (function != nullptr && function->use != Function::Use::property &&
          proxy->names.find(entry.name) == nullptr) {
        proxy->names.set(entry.name, entry.name == "__new__"
                                         ? entry.value
                                         : bind_to(entry.value, self,
                                                   is(self, Kind::class_) ? as<Namespace>(self)
                                                                          : as<Namespace>(self)->outer));
      }
    }
    bases.insert(bases.end(), base->bases->items.rbegin(), base->bases->items.rend());
  }
  if (has_only_plain_bases && bases.empty() && proxy->names.find("__new__") == nullptr) {
    proxy->names.set("__new__", builtin("object.__new__"));
  }
  return proxy;
}

Value Interpreter::type_of(Value value) {
  if (is(value, Kind::module)) {
    return builtin("_Module");
  }
  if (is(value, Kind::function) || is(value, Kind::method)) {
    return builtin("_Internal");
  }
  return is(value, Kind::instance) ? as<Namespace>(value)->outer
         : value != nullptr        ? builtin(type_name_of(value->kind))
                                   : nullptr;
}

Truth Interpreter::is_subclass(Value type, Value of, int depth) {
  if (depth > kMaxBaseDepth || !budget_.take_step()) {
    return std::nullopt;
  }
  const auto any = [&](const Sequence& candidates, const auto& test) {
    Truth found = candidates.is_exact() ? Truth(false) : std::nullopt;
    for (auto each = candidates.items.begin(); each != candidates.items.end() && found != true; ++each) {
      const Truth one = test(*each);
      found = one == false ? found : one;
    }
    return found;
  };
  if (const Sequence* alternatives = as<Sequence>(of)) {
    return any(*alternatives, [&](Value each) { return is_subclass(type, each, depth + 1); });
  }
  const auto is_type = [](Value value) { return is(value, Kind::class_) || is(value, Kind::native); };
  if (!is_type(type) || !is_type(of)) {
    // A built-in exception derives from no class that a package or an unmodelled module defines.
    return is(type, Kind::class_) && as<Namespace>(type)->unit->globals == builtins_ &&
                   is(of, Kind::something)
               ? Truth(false)
               : std::nullopt;
  }
  if (type == of || of == builtin("object") || (type == builtin("bool") && of == builtin("int"))) {
    return true;
  }
  return is(type, Kind::class_)
             ? any(*as<Namespace>(type)->bases, [&](Value base) { return is_subclass(base, of, depth + 1); })
             : false;
}

}  // namespace elfcheck::python
