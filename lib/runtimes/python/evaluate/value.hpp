// Python's values, as far as they are known. They live in an arena, and none has a destructor to run.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "python/evaluate/host.hpp"
#include "python/modules.hpp"

namespace elfcheck::python {

enum class Kind : std::uint8_t {
  none,
  boolean,
  integer,
  string,
  bytes,
  tuple,
  list,
  set,
  generator,
  dict,
  // Spaces of names.
  locals,
  module,
  class_,
  instance,
  /// Such a space seen as a dict, as globals() gives it.
  names,
  function,
  method,
  native,
  /// True and not None, which is all that is known of it.
  something,
  unknown,
};

/// A count of the events of an evaluation, by which their order is told.
using Moment = std::uint32_t;

struct Object {
  Kind kind;
  Moment born = 0;
};

/// Why a value is not known.
struct Unknown : Object {
  gaps::Cause cause = gaps::Cause::computed;
  /// Where it arose. Null in the code of a model that no package has called.
  const Source* source = nullptr;
  std::uint32_t line = 0;
};

/// Refers to an object. A value that is not known equals null, and may keep its reason.
class Value {
 public:
  Value() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a pointer.
  Value(Object* object) : object_(object) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  Value(std::nullptr_t) {}

  Object* get() const { return reason() != nullptr ? nullptr : object_; }
  Object* operator->() const { return object_; }
  explicit operator bool() const { return get() != nullptr; }
  Unknown* reason() const {
    return object_ != nullptr && object_->kind == Kind::unknown ? static_cast<Unknown*>(object_) : nullptr;
  }

  friend bool operator==(Value first, Value second) { return first.get() == second.get(); }

 private:
  Object* object_ = nullptr;
};

using Values = std::vector<Value>;
/// Nothing if it is not known.
using Truth = std::optional<bool>;

struct Integer : Object {
  static bool has(Kind kind) { return kind == Kind::boolean || kind == Kind::integer; }
  std::int64_t value = 0;
};

struct Sequence;

struct Text : Object {
  static bool has(Kind kind) { return kind == Kind::string || kind == Kind::bytes; }
  std::string_view text;
  /// It has … for pieces that are not known, so it is good only for a message.
  bool is_partial = false;
  /// Set if it comes from an environment variable, which may be a secret: what a message shows in its place.
  const Text* shown = nullptr;
  /// Of a partial text that is known to be one of a few: those.
  const Sequence* options = nullptr;
  /// Why it is partial; null if that is not known.
  Unknown* reason = nullptr;
};

struct Sequence : Object {
  static bool has(Kind kind) { return kind >= Kind::tuple && kind <= Kind::generator; }
  std::pmr::vector<Value> items;
  /// If set, only so many of the first items are sure to be there, and there may be others.
  std::optional<std::size_t> sure;

  bool is_exact() const { return !sure; }
  void doubt_from(std::size_t index) { sure = std::min(index, sure.value_or(index)); }
};

struct Dict : Object {
  static bool has(Kind kind) { return kind == Kind::dict; }
  std::pmr::vector<std::pair<Value, Value>> entries;
  /// Otherwise it may have other keys too.
  bool is_exact = true;
  /// For a large dict, the number of each entry whose key is a string. Otherwise null.
  std::pmr::unordered_map<std::string_view, std::size_t>* index = nullptr;
};

/// Names in the order of their first binding.
class Bindings {
 public:
  struct Entry {
    std::string_view name;
    Value value = nullptr;
    bool is_bound = true;
    /// Zero until there is an index. Comparing these spares reading the names, which lie far apart.
    std::uint32_t hash = 0;
  };

  explicit Bindings(std::pmr::memory_resource* memory) : entries_(memory), index_(memory) {}

  /// Null if the name is not bound.
  const Value* find(std::string_view name) const {
    const Entry* entry = entry_of(name);
    return entry != nullptr && entry->is_bound ? &entry->value : nullptr;
  }
  /// `name` must last as long as the arena. Nothing unbinds it.
  void set(std::string_view name, std::optional<Value> value);
  void clear() {
    entries_.clear();
    index_.clear();
  }
  const std::pmr::vector<Entry>& entries() const { return entries_; }

 private:
  const Entry* entry_of(std::string_view name) const;
  std::size_t slot_of(std::string_view name, std::uint32_t hash) const;
  void make_index();

  std::pmr::vector<Entry> entries_;
  /// An open hash table of each entry's number, from 1. Most spaces are the few locals of a call, and have
  /// none.
  std::pmr::vector<std::uint32_t> index_;
};

struct Namespace;

/// A file's code, and how it is run.
struct Unit {
  enum class Origin {
    package,
    /// Only its imports are followed.
    standard_library,
    /// Our own account of a library module.
    model,
  };
  const Source* source = nullptr;
  Origin origin = Origin::package;
  Namespace* globals = nullptr;
};

struct Namespace : Object {
  static bool has(Kind kind) { return kind >= Kind::locals && kind <= Kind::instance; }
  Bindings names;
  /// It may have names that are not known.
  bool is_open = false;
  /// Of a module, an object that stands in for one, or a class.
  std::string_view name;
  /// For locals and a class, where the code stands; for an instance, its class.
  Namespace* outer = nullptr;
  /// Of a class. Its body is run when it is first needed.
  Sequence* bases = nullptr;
  const Node* body = nullptr;
  /// Of a class, and of a module that has source.
  const Unit* unit = nullptr;
  /// Of locals: a function, a class or a dict refers to them, so they outlast their call.
  bool is_captured = false;
  bool has_run_body = false;
  bool is_dataclass = false;
  /// Of a class: a package's metaclass or __init_subclass__, which are not followed, may have replaced its
  /// data.
  bool is_rewritten = false;
  bool hooks_subclasses = false;
  /// It may have names that are not known, but only such as its `name_sources` can give.
  bool is_partly_read = false;
  /// Of a module: the modules that it imports * from, and the paths of files whose code was not followed.
  /// Null if there are none.
  Sequence* name_sources = nullptr;
  /// The same for modules whose __all__ seemed to be wholly known.
  Sequence* listed_sources = nullptr;

  bool may_have_more() const { return is_open || is_partly_read; }
};

struct NamesView : Object {
  static bool has(Kind kind) { return kind == Kind::names; }
  Namespace* space = nullptr;
};

struct Function : Object {
  static bool has(Kind kind) { return kind == Kind::function; }
  enum class Use : std::uint8_t { plain, static_method, class_method, property, context_manager };
  const Node* definition = nullptr;
  const Unit* unit = nullptr;
  Namespace* outer = nullptr;
  Use use = Use::plain;
  /// It has a decorator that was not followed, and that may catch what it raises.
  bool is_wrapped = false;
  /// It has a decorator whose result is not known, and so may take other arguments than it says.
  bool is_decorated = false;
  /// Null until one is set.
  Namespace* attributes = nullptr;
  /// Under functools.cache: what it has returned, by its arguments. Otherwise null.
  Dict* results = nullptr;
};

struct Method : Object {
  static bool has(Kind kind) { return kind == Kind::method; }
  Value function = nullptr;
  Value self = nullptr;
};

struct Arguments {
  Values positional;
  std::vector<std::pair<std::string_view, Value>> keywords;
  /// There may be more, from a * or ** of something unknown.
  bool is_open = false;
  /// Code that is not followed may come between the call and the function.
  bool may_be_changed = false;

  std::size_t size() const { return positional.size(); }
  /// Unknown past the end.
  Value operator[](std::size_t index) const { return index < size() ? positional[index] : nullptr; }
  /// By position or by name; nothing if it was left out.
  std::optional<Value> given(std::size_t index, std::string_view name) const;
};

class Interpreter;
using NativeCode = Value (*)(Interpreter& python, const Arguments& arguments);

struct Native : Object {
  static bool has(Kind kind) { return kind == Kind::native; }
  std::string_view name;
  NativeCode code = nullptr;
};

template <typename T>
T* as(Value value) {
  return value != nullptr && T::has(value->kind) ? static_cast<T*>(value.get()) : nullptr;
}

inline bool is(Value value, Kind kind) { return value != nullptr && value->kind == kind; }

/// A module, or an object of a class that derives from the type of modules. Otherwise null.
inline Namespace* as_module(Value value) {
  Namespace* space = as<Namespace>(value);
  const bool is_module = space != nullptr && (space->kind == Kind::module ||
                                              (space->kind == Kind::instance && !space->name.empty()));
  return is_module ? space : nullptr;
}

/// These give nothing for a value of another kind, or one that is not fully known.
std::optional<std::string_view> text_of(Value value);
std::optional<std::int64_t> integer_of(Value value);
const Sequence* exact_sequence(Value value);

/// Of an unknown value or a partial text; null for any other, and where the reason is not known.
Unknown* reason_of(Value value);
/// Of a string that is one of a few, those; otherwise null.
const Sequence* options_of(Value value);
std::optional<gaps::Origin> origin_of(const Unknown* reason);

/// Empty, and null, where a module has none.
std::string file_of(const Namespace& module);
const Source* source_of(const Namespace& module);

/// For a container that code which is not followed may have changed.
void forget_contents(Value value);
/// For an object whose methods may have run unseen, and added to the lists and tables that it holds.
void forget_attribute_contents(const Namespace& instance);

bool is_ascii(std::string_view text);
/// Whether every module has such an attribute, from its type or from the import system.
bool is_given_to_modules(std::string_view name);

Truth are_equal(Value first, Value second, int depth = 0);
/// The sign of the difference.
std::optional<int> order_of(Value first, Value second, int depth = 0);

}  // namespace elfcheck::python
