#include "python/evaluate/value.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <bit>

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxUnindexed = 12;
// A list may hold itself, and a comparison of wide ones must not grow with the power of their depth.
constexpr int kMaxDepth = 2;
constexpr std::size_t kMaxCompared = 64;

bool is_plain(Value value) {
  return value != nullptr && value->kind != Kind::something && value->kind != Kind::instance &&
         (!Text::has(value->kind) || text_of(value));
}

std::uint32_t hash_of(std::string_view name) { return static_cast<std::uint32_t>(StringHash()(name)); }

}  // namespace

std::size_t Bindings::slot_of(std::string_view name, std::uint32_t hash) const {
  std::size_t slot = hash & (index_.size() - 1);
  while (index_[slot] != 0 &&
         (entries_[index_[slot] - 1].hash != hash || entries_[index_[slot] - 1].name != name)) {
    slot = (slot + 1) & (index_.size() - 1);
  }
  return slot;
}

const Bindings::Entry* Bindings::entry_of(std::string_view name) const {
  if (!index_.empty()) {
    const std::uint32_t number = index_[slot_of(name, hash_of(name))];
    return number == 0 ? nullptr : &entries_[number - 1];
  }
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? nullptr : &*found;
}

void Bindings::set(std::string_view name, std::optional<Value> value) {
  const Entry entry{name, value.value_or(nullptr), value.has_value(), index_.empty() ? 0 : hash_of(name)};
  if (index_.empty()) {
    const auto known = std::ranges::find(entries_, name, &Entry::name);
    (known != entries_.end() ? *known : entries_.emplace_back()) = entry;
  } else if (std::uint32_t& number = index_[slot_of(name, entry.hash)]; number != 0) {
    entries_[number - 1] = entry;
  } else {
    entries_.push_back(entry);
    number = static_cast<std::uint32_t>(entries_.size());
  }
  if (entries_.size() > kMaxUnindexed && 2 * entries_.size() > index_.size()) {
    make_index();
  }
}

void Bindings::make_index() {
  const bool has_hashes = !index_.empty();
  index_.assign(std::bit_ceil(4 * entries_.size()), 0);
  std::uint32_t number = 0;
  for (Entry& entry : entries_) {
    entry.hash = has_hashes ? entry.hash : hash_of(entry.name);
    index_[slot_of(entry.name, entry.hash)] = ++number;
  }
}

std::optional<Value> Arguments::given(std::size_t index, std::string_view name) const {
  const auto keyword = std::ranges::find(keywords, name, [](const auto& each) { return each.first; });
  return keyword != keywords.end()   ? keyword->second
         : index < size() || is_open ? std::optional((*this)[index])
                                     : std::nullopt;
}

Unknown* reason_of(Value value) {
  const Text* text = as<Text>(value);
  return text != nullptr ? text->reason : value.reason();
}

std::string file_of(const Namespace& module) {
  const Value* file = module.names.find("__file__");
  return std::string(text_of(file != nullptr ? *file : nullptr).value_or(""));
}

const Source* source_of(const Namespace& module) {
  return module.unit != nullptr ? module.unit->source : nullptr;
}

std::optional<gaps::Origin> origin_of(const Unknown* reason) {
  if (reason == nullptr || reason->source == nullptr) {
    return std::nullopt;
  }
  return gaps::Origin{reason->cause, reason->source->path, reason->line};
}

void forget_contents(Value value) {
  if (Sequence* sequence = as<Sequence>(value); sequence != nullptr && sequence->kind != Kind::tuple) {
    sequence->doubt_from(sequence->items.size());
  } else if (Dict* dict = as<Dict>(value)) {
    dict->is_exact = false;
  } else if (const NamesView* view = as<NamesView>(value)) {
    view->space->is_open = true;
  } else if (Namespace* instance = is(value, Kind::instance) ? as<Namespace>(value) : nullptr) {
    // What a model stands for keeps its meaning, as a library that ctypes has opened does.
    if (!instance->is_open && instance->outer != nullptr &&
        instance->outer->unit->origin == Unit::Origin::package) {
      instance->is_open = true;
      forget_attribute_contents(*instance);
    }
  }
}

void forget_attribute_contents(const Namespace& instance) {
  for (const Bindings::Entry& entry : instance.names.entries()) {
    if (!is(entry.value, Kind::instance)) {
      forget_contents(entry.value);
    }
  }
}

const Sequence* options_of(Value value) {
  return is(value, Kind::string) ? as<Text>(value)->options : nullptr;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

std::optional<std::string_view> text_of(Value value) {
  const Text* text = as<Text>(value);
  return text != nullptr && !text->is_partial ? std::optional(text->text) : std::nullopt;
}

std::optional<std::int64_t> integer_of(Value value) {
  const Integer* integer = as<Integer>(value);
  return integer != nullptr ? std::optional(integer->value) : std::nullopt;
}

const Sequence* exact_sequence(Value value) {
  const Sequence* sequence = as<Sequence>(value);
  return sequence != nullptr && sequence->is_exact() ? sequence : nullptr;
}

Truth are_equal(Value first, Value second, int depth) {
  if (first != nullptr && second != nullptr && (is(first, Kind::none) || is(second, Kind::none))) {
    return first == second;
  }
  if (is(first, Kind::instance) && first == second) {
    return true;
  }
  if (!is_plain(first) || !is_plain(second)) {
    return std::nullopt;
  }
  if (Integer::has(first->kind) && Integer::has(second->kind)) {
    return integer_of(first) == integer_of(second);
  }
  if (first == second || first->kind != second->kind) {
    return first == second;
  }
  if (Text::has(first->kind)) {
    return text_of(first) == text_of(second);
  }
  if (first->kind == Kind::tuple || first->kind == Kind::list) {
    const std::optional<int> order = order_of(first, second, depth);
    return order ? Truth(*order == 0) : std::nullopt;
  }
  return first->kind == Kind::module || first->kind == Kind::class_ || first->kind == Kind::function ||
                 first->kind == Kind::native
             ? Truth(false)
             : std::nullopt;
}

std::optional<int> order_of(Value first, Value second, int depth) {
  const auto sign = [](const auto& left, const auto& right) {
    return left < right ? -1 : right < left ? 1 : 0;
  };
  if (integer_of(first) && integer_of(second)) {
    return sign(*integer_of(first), *integer_of(second));
  }
  if (text_of(first) && text_of(second)) {
    return sign(*text_of(first), *text_of(second));
  }
  if (const Text* partial = as<Text>(first); partial != nullptr && text_of(second)) {
    const std::string_view known = partial->text.substr(0, partial->text.find("…"));
    return text_of(second)->starts_with(known) ? std::nullopt : std::optional(sign(known, *text_of(second)));
  }
  const Sequence* left = exact_sequence(first);
  const Sequence* right = exact_sequence(second);
  if (left == nullptr || right == nullptr || left->kind == Kind::set || depth > kMaxDepth ||
      left->items.size() > kMaxCompared) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < std::min(left->items.size(), right->items.size()); ++i) {
    if (const std::optional<int> order = order_of(left->items[i], right->items[i], depth + 1); order != 0) {
      return order;
    }
  }
  return sign(left->items.size(), right->items.size());
}

bool is_given_to_modules(std::string_view name) {
  constexpr std::string_view kNames =
      " __annotate__ __annotations__ __builtins__ __cached__ __class__ __delattr__ __dict__ __dir__ __doc__ "
      "__eq__ __file__ __format__ __ge__ __getattribute__ __getstate__ __gt__ __hash__ __init__ "
      "__init_subclass__ __le__ __loader__ __lt__ __name__ __ne__ __new__ __package__ __path__ __reduce__ "
      "__reduce_ex__ __repr__ __setattr__ __sizeof__ __spec__ __str__ __subclasshook__ ";
  return name.starts_with("__") && contains(kNames, " " + std::string(name) + " ");
}

}  // namespace elfcheck::python
