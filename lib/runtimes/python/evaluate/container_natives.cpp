// Making lists, sets and dicts, and their methods.
#include <algorithm>

#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

Sequence* copy_of(Interpreter& python, Value iterable, Kind kind) {
  const Sequence* items = python.items_of(iterable);
  Sequence* made = python.sequence(kind, {items->items.begin(), items->items.end()});
  if (items->sure) {
    made->doubt_from(std::min(*items->sure, made->items.size()));
  }
  python.resume_generator(*items);
  return made;
}

template <Kind Made>
Value make_sequence(Interpreter& python, const Arguments& arguments) {
  return arguments.size() == 0 && !arguments.is_open ? python.sequence(Made)
                                                     : copy_of(python, arguments[0], Made);
}

Value copy(Interpreter& python, const Arguments& arguments) {
  return copy_of(python, arguments[0], arguments[0]->kind);
}

Value append(Interpreter& python, const Arguments& arguments) {
  python.flow().insert(*as<Sequence>(arguments[0]), Interpreter::kMaxItems, arguments[1]);
  return python.none();
}

Value add(Interpreter& python, const Arguments& arguments) {
  return python.is_in(arguments[1], arguments[0]) == true ? python.none() : append(python, arguments);
}

Value insert(Interpreter& python, const Arguments& arguments) {
  Sequence& list = *as<Sequence>(arguments[0]);
  const std::int64_t index = integer_of(arguments[1]).value_or(0);
  python.flow().insert(list, std::max<std::int64_t>(0, index < 0 ? index + std::ssize(list.items) : index),
                       arguments[2]);
  if (!integer_of(arguments[1])) {
    list.doubt_from(0);
  }
  return python.none();
}

Value extend(Interpreter& python, const Arguments& arguments) {
  Sequence& list = *as<Sequence>(arguments[0]);
  const Sequence* more = copy_of(python, arguments[1], Kind::list);
  const std::size_t size = list.items.size();
  for (Value item : more->items) {
    python.flow().insert(list, Interpreter::kMaxItems, item);
  }
  if (more->sure) {
    list.doubt_from(std::min(size + *more->sure, list.items.size()));
  }
  return python.none();
}

Value unite(Interpreter& python, const Arguments& arguments) {
  Sequence* made = copy_of(python, arguments[0], Kind::set);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    extend(python, {{made, arguments[i]}});
  }
  if (arguments.is_open) {
    forget_contents(made);
  }
  return made;
}

/// Unknown unless the item is sure to be there, and sure to go.
Value take(Interpreter& python, Sequence& list, std::optional<std::int64_t> index) {
  const auto size = static_cast<std::int64_t>(list.sure.value_or(list.items.size()));
  index = index && *index < 0 && list.is_exact() ? *index + size : index;
  if (!index || *index < 0 || *index >= size) {
    list.doubt_from(0);
    return nullptr;
  }
  Value item = list.items[*index];
  python.spend(list.items.size() / 16);
  if (python.flow().is_conditional(list)) {
    list.doubt_from(*index);
  } else {
    list.items.erase(list.items.begin() + *index);
    list.sure = list.sure ? std::optional(*list.sure - 1) : std::nullopt;
  }
  return item;
}

Value pop(Interpreter& python, const Arguments& arguments) {
  return take(python, *as<Sequence>(arguments[0]), arguments.size() == 1 ? -1 : integer_of(arguments[1]));
}

Value index_of(Interpreter& python, const Arguments& arguments) {
  const auto& items = as<Sequence>(arguments[0])->items;
  python.spend(items.size() / 8);
  const auto found =
      std::ranges::find_if(items, [&](Value item) { return are_equal(item, arguments[1]) != false; });
  return found != items.end() && are_equal(*found, arguments[1]) ? python.integer(found - items.begin())
                                                                 : nullptr;
}

Value remove(Interpreter& python, const Arguments& arguments) {
  if (python.is_in(arguments[1], arguments[0]) != false) {
    take(python, *as<Sequence>(arguments[0]), integer_of(index_of(python, arguments)));
  }
  return python.none();
}

Value reverse(Interpreter& python, const Arguments& arguments) {
  Sequence& list = *as<Sequence>(arguments[0]);
  python.spend(list.items.size() / 16);
  std::ranges::reverse(list.items);
  list.sure = list.is_exact() ? list.sure : 0;
  return python.none();
}

/// Items that cannot be compared keep their order. They are all there, which is what a search needs.
Value sort(Interpreter& python, const Arguments& arguments) {
  Sequence& list = *as<Sequence>(arguments[0]);
  Value key = arguments.given(2, "key").value_or(python.none());
  std::vector<std::pair<Value, Value>> keyed;
  for (Value item : Values(list.items.begin(), list.items.end())) {
    keyed.emplace_back(key == python.none() ? item : python.call(key, {{item}}), item);
  }
  const bool descends = python.truth_of(arguments.given(2, "reverse").value_or(python.none())) == true;
  python.spend(keyed.size() * 4);
  // Unlike std::sort, this stays within bounds when the order is not consistent.
  std::ranges::stable_sort(keyed, [&](const auto& first, const auto& second) {
    return order_of(first.first, second.first) == (descends ? 1 : -1);
  });
  list.items.resize(keyed.size());
  std::ranges::transform(keyed, list.items.begin(), [](const auto& each) { return each.second; });
  list.sure = list.is_exact() ? list.sure : 0;
  return python.none();
}

Value next(Interpreter& python, const Arguments& arguments) {
  Sequence* items = as<Sequence>(arguments[0]);
  if (items == nullptr || !items->items.empty() || !items->is_exact()) {
    return items == nullptr ? nullptr : take(python, *items, 0);
  }
  python.resume_generator(*items);
  return arguments.size() > 1 ? arguments[1] : python.fail_after_load("StopIteration", "");
}

Value range(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::int64_t> start = arguments.size() > 1 ? integer_of(arguments[0]) : 0;
  const std::optional<std::int64_t> stop = integer_of(arguments[arguments.size() > 1 ? 1 : 0]);
  const std::int64_t step = arguments.size() > 2 ? integer_of(arguments[2]).value_or(0) : 1;
  // A longer count is work, and no search for a library.
  constexpr std::size_t kMaxCounted = 64;
  Values items;
  for (std::int64_t value = start.value_or(0); start && stop && step != 0 && items.size() <= kMaxCounted;) {
    if (step > 0 ? value >= *stop : value <= *stop) {
      return python.sequence(Kind::tuple, items);
    }
    items.push_back(python.integer(value));
    if (__builtin_add_overflow(value, step, &value)) {
      break;
    }
  }
  Sequence* unknown = python.sequence(Kind::tuple, {items.begin(), items.begin() + (items.empty() ? 0 : 1)});
  unknown->sure = unknown->items.size();
  return unknown;
}

enum class Part { keys, values, items };

template <Part Wanted>
Value view_of(Interpreter& python, const Arguments& arguments) {
  const Dict* dict = as<Dict>(arguments[0]);
  // A large table is asked for its keys to test one name, and can answer that itself.
  if (Wanted == Part::keys && dict != nullptr && dict->entries.size() > Interpreter::kMaxItems / 8) {
    return arguments[0];
  }
  Values items;
  for (std::size_t i = 0; dict != nullptr && i < dict->entries.size(); ++i) {
    const auto [key, value] = dict->entries[i];
    items.push_back(Wanted == Part::keys     ? key
                    : Wanted == Part::values ? value
                                             : python.sequence(Kind::tuple, {key, value}));
  }
  Sequence* made = python.sequence(Kind::list, items);
  if (dict == nullptr || !dict->is_exact) {
    made->doubt_from(made->items.size());
  }
  return made;
}

Value update(Interpreter& python, const Arguments& arguments) {
  if (arguments.size() > 1) {
    const Sequence* pairs = as<Dict>(arguments[1]) != nullptr
                                ? as<Sequence>(view_of<Part::items>(python, {{arguments[1]}}))
                                : copy_of(python, arguments[1], Kind::list);
    for (Value pair : pairs->items) {
      const Sequence* both = exact_sequence(pair);
      const bool is_pair = both != nullptr && both->items.size() == 2;
      python.set_item(arguments[0], is_pair ? both->items[0] : nullptr, is_pair ? both->items[1] : nullptr);
    }
    if (!pairs->is_exact()) {
      forget_contents(arguments[0]);
    }
  }
  for (const auto& [name, value] : arguments.keywords) {
    python.set_item(arguments[0], python.text(name), value);
  }
  if (arguments.is_open) {
    forget_contents(arguments[0]);
  }
  return python.none();
}

Value make_dict(Interpreter& python, const Arguments& arguments) {
  Arguments with_new = arguments;
  with_new.positional.insert(with_new.positional.begin(), python.dict());
  update(python, with_new);
  return with_new[0];
}

Value copy_dict(Interpreter& python, const Arguments& arguments) {
  const NamesView* view = as<NamesView>(arguments[0]);
  if (view == nullptr) {
    return make_dict(python, arguments);
  }
  Namespace* twin = python.space(Kind::locals, {}, view->space->outer);
  twin->is_open = view->space->may_have_more();
  for (const Bindings::Entry& entry : view->space->names.entries()) {
    twin->names.set(entry.name, entry.is_bound ? std::optional(entry.value) : std::nullopt);
  }
  python.spend(view->space->names.entries().size());
  return python.names_of(twin);
}

Value get(Interpreter& python, const Arguments& arguments) {
  return python.find_item(arguments[0], arguments[1])
      .value_or(arguments.size() > 2 ? arguments[2] : python.none());
}

Value set_default(Interpreter& python, const Arguments& arguments) {
  Value value = get(python, arguments);
  python.set_item(arguments[0], arguments[1], value);
  return value;
}

Value pop_key(Interpreter& python, const Arguments& arguments) {
  const std::optional<Value> value = python.find_item(arguments[0], arguments[1]);
  if (value) {
    python.set_item(arguments[0], arguments[1], std::nullopt);
  }
  return value ? *value : arguments.size() > 2 ? arguments[2] : python.fail("KeyError");
}

constexpr auto kContainerNatives = std::to_array<NativeEntry>({
    {"list", make_sequence<Kind::list>},
    {"tuple", make_sequence<Kind::tuple>},
    {"set", make_sequence<Kind::set>},
    {"frozenset", make_sequence<Kind::set>},
    {"iter", make_sequence<Kind::generator>},
    {"next", next},
    {"range", range},
    {"list.copy", copy},
    {"list.append", append},
    {"list.add", add},
    {"list.insert", insert},
    {"list.extend", extend},
    {"list.update", extend},
    {"list.union", unite},
    {"list.pop", pop},
    {"list.index", index_of},
    {"list.remove", remove},
    {"list.discard", remove},
    {"list.reverse", reverse},
    {"list.sort", sort},
    {"dict", make_dict},
    {"dict.copy", copy_dict},
    {"dict.keys", view_of<Part::keys>},
    {"dict.values", view_of<Part::values>},
    {"dict.items", view_of<Part::items>},
    {"dict.update", update},
    {"dict.get", get},
    {"dict.setdefault", set_default},
    {"dict.pop", pop_key},
});

}  // namespace

Natives container_natives() { return kContainerNatives; }

}  // namespace elfcheck::python
