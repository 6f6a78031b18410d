// The built-in functions that look at values, types and names.
#include <algorithm>
#include <charconv>
#include <climits>

#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

Value to_str(Interpreter& python, const Arguments& arguments) {
  if (is(arguments[0], Kind::bytes) && arguments.size() > 1 && text_of(arguments[0])) {
    return python.text(*text_of(arguments[0]));
  }
  return arguments.size() == 0 && !arguments.is_open ? python.text("") : python.to_text(arguments[0]);
}

Value to_bytes(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::string> text = python.path_of(arguments[0]);
  return text ? python.text(*text, Kind::bytes) : nullptr;
}

Value to_int(Interpreter& python, const Arguments& arguments) {
  std::int64_t value = integer_of(arguments[0]).value_or(0);
  const std::string_view digits = trim(text_of(arguments[0]).value_or(""));
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool is_number =
      integer_of(arguments[0]) || (parsed.ec == std::errc() && parsed.ptr == digits.data() + digits.size());
  return is_number && arguments.size() == 1 && arguments.keywords.empty() ? python.integer(value) : nullptr;
}

Value length(Interpreter& python, const Arguments& arguments) {
  if (const std::optional<std::string_view> text = text_of(arguments[0])) {
    python.spend(text->size() / 64);
    return is_ascii(*text) ? python.integer(std::ssize(*text)) : nullptr;
  }
  // A set may have been given the same item twice.
  const Sequence* items =
      is(arguments[0], Kind::instance) ? nullptr : exact_sequence(python.items_of(arguments[0]));
  return items != nullptr && (items->kind != Kind::set || items->items.size() < 2)
             ? python.integer(std::ssize(items->items))
             : nullptr;
}

Value get_attribute(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::string_view> name = text_of(arguments[1]);
  if (!name || arguments.is_open) {
    return nullptr;
  }
  return arguments.size() > 2 ? python.try_attribute(arguments[0], *name).value_or(arguments[2])
                              : python.attribute(arguments[0], *name);
}

Value has_attribute(Interpreter& python, const Arguments& arguments) {
  const std::optional<Value> value =
      text_of(arguments[1]) ? python.try_attribute(arguments[0], *text_of(arguments[1])) : nullptr;
  return value == nullptr ? nullptr : python.boolean(value.has_value());
}

Value set_attribute(Interpreter& python, const Arguments& arguments) {
  if (const std::optional<std::string_view> name = text_of(arguments[1])) {
    python.set_attribute(arguments[0], *name, arguments[2]);
  } else if (Namespace* owner = as<Namespace>(arguments[0])) {
    owner->is_open = true;
  }
  return python.none();
}

Value variables(Interpreter& python, const Arguments& arguments) {
  return arguments.size() == 0 ? python.names_of(python.flow().current_locals())
                               : python.attribute(arguments[0], "__dict__");
}

/// Of a module. It lacks some of the names with two underscores, which callers filter out.
Value names_in(Interpreter& python, const Arguments& arguments) {
  const Namespace* module = is(arguments[0], Kind::module) ? as<Namespace>(arguments[0]) : nullptr;
  if (module == nullptr || module->may_have_more() || module->names.find("__dir__") != nullptr) {
    return nullptr;
  }
  std::vector<std::string> names;
  for (const Bindings::Entry& entry : module->names.entries()) {
    if (entry.is_bound) {
      names.emplace_back(entry.name);
    }
  }
  std::ranges::sort(names);
  return python.texts(names);
}

Value code_of(Interpreter& python, const Arguments& arguments) {
  const std::string_view letter = text_of(arguments[0]).value_or("");
  return letter.size() == 1 ? python.integer(static_cast<unsigned char>(letter[0])) : nullptr;
}

Value letter_of(Interpreter& python, const Arguments& arguments) {
  const std::int64_t code = integer_of(arguments[0]).value_or(-1);
  return code >= 0 && code <= SCHAR_MAX ? python.text(std::string(1, static_cast<char>(code))) : nullptr;
}

Value is_callable(Interpreter& python, const Arguments& arguments) {
  Value value = arguments[0];
  if (value == nullptr || value->kind == Kind::instance || value->kind == Kind::something) {
    return nullptr;
  }
  return python.boolean(value->kind >= Kind::function || value->kind == Kind::class_);
}

Value mark_dataclass(Interpreter& /*python*/, const Arguments& arguments) {
  if (is(arguments[0], Kind::class_)) {
    as<Namespace>(arguments[0])->is_dataclass = true;
  }
  return arguments[0];
}

Value mark_cached(Interpreter& python, const Arguments& arguments) {
  if (Function* function = as<Function>(arguments[0])) {
    function->results = python.dict();
  }
  return arguments[0];
}

template <Function::Use Use>
Value used_as(Interpreter& python, const Arguments& arguments) {
  const Function* function = as<Function>(arguments[0]);
  return function == nullptr ? nullptr : python.used_as(*function, Use);
}

constexpr auto kBuiltinNatives = std::to_array<NativeEntry>({
    {"str", to_str},
    {"bytes", to_bytes},
    {"int", to_int},
    {"bool", [](Interpreter& python,
                const Arguments& arguments) { return python.boolean(python.truth_of(arguments[0])); }},
    {"repr",
     [](Interpreter& python, const Arguments& arguments) { return python.to_text(arguments[0], true); }},
    {"object", [](Interpreter& python, const Arguments&) -> Value { return python.space(Kind::locals); }},
    {"object.__new__",
     [](Interpreter& python, const Arguments& arguments) { return python.new_instance(arguments[0]); }},
    {"_target.mark_dataclass", mark_dataclass},
    {"_target.mark_cached", mark_cached},
    {"NoneType", [](Interpreter& python, const Arguments&) { return python.none(); }},
    {"print", [](Interpreter& python, const Arguments&) { return python.none(); }},
    {"len", length},
    {"type",
     [](Interpreter& python, const Arguments& arguments) {
       return arguments.size() == 1 ? python.type_of(arguments[0]) : nullptr;
     }},
    {"isinstance",
     [](Interpreter& python, const Arguments& arguments) {
       return python.boolean(python.is_subclass(python.type_of(arguments[0]), arguments[1]));
     }},
    {"issubclass",
     [](Interpreter& python, const Arguments& arguments) {
       return python.boolean(python.is_subclass(arguments[0], arguments[1]));
     }},
    {"callable", is_callable},
    {"getattr", get_attribute},
    {"hasattr", has_attribute},
    {"setattr", set_attribute},
    {"globals",
     [](Interpreter& python, const Arguments&) { return python.names_of(python.flow().current_globals()); }},
    {"locals", variables},
    {"vars", variables},
    {"dir", names_in},
    {"ord", code_of},
    {"chr", letter_of},
    {"super", [](Interpreter& python, const Arguments&) { return python.call_super(); }},
    {"property", used_as<Function::Use::property>},
    {"staticmethod", used_as<Function::Use::static_method>},
    {"classmethod", used_as<Function::Use::class_method>},
    {"_target.context_manager", used_as<Function::Use::context_manager>},
    {"_target.unknown",
     [](Interpreter& python, const Arguments&) { return python.unknown(gaps::Cause::outside); }},
    {"_target.something", [](Interpreter& python, const Arguments&) { return python.something(); }},
});

}  // namespace

Natives builtin_natives() { return kBuiltinNatives; }

const NativeEntry* find_native(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const NativeEntry*> table;
    for (const Natives natives :
         {text_natives(), container_natives(), builtin_natives(), target_natives(), pattern_natives()}) {
      for (const NativeEntry& entry : natives) {
        table.emplace(entry.name, &entry);
      }
    }
    return table;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace elfcheck::python
