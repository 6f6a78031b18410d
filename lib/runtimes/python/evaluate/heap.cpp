#include "python/evaluate/heap.hpp"

#include <algorithm>

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxOptions = 4;

}  // namespace

std::string_view Heap::keep(std::string_view text) {
  constexpr std::size_t kBytesPerStep = 16;
  spend(text.size() / kBytesPerStep);
  char* copy = static_cast<char*>(memory_.allocate(text.size() + 1, 1));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

Value Heap::text(std::string_view text, Kind kind, bool is_partial) {
  return text.size() > kMaxTextSize || budget_.is_spent() ? nullptr
                                                          : make<Text>(kind, keep(text), is_partial);
}

Value Heap::conceal(Value value, Moment since) {
  const auto conceal_text = [&](Value item) {
    if (Text* made = as<Text>(item); made != nullptr && made->born > since && made->shown == nullptr) {
      made->shown = make<Text>(made->kind, "…", true);
    }
  };
  conceal_text(value);
  if (const Sequence* made = as<Sequence>(value); made != nullptr && made->born > since) {
    std::ranges::for_each(made->items, conceal_text);
  }
  return value;
}

bool Heap::is_concealed(Value value) {
  const Text* text = as<Text>(value);
  return text != nullptr && text->shown != nullptr;
}

Sequence* Heap::sequence(Kind kind, const Values& items) {
  const std::size_t count = budget_.is_spent() ? 0 : std::min(items.size(), kMaxItems);
  spend(count);
  return make<Sequence>(
      kind,
      std::pmr::vector<Value>(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count), &growing_),
      count < items.size() ? std::optional(count) : std::nullopt);
}

Value Heap::texts(const std::vector<std::string>& texts) {
  Values items;
  std::ranges::transform(texts, std::back_inserter(items),
                         [&](const std::string& each) { return text(each); });
  return sequence(Kind::list, items);
}

Dict* Heap::dict() { return make<Dict>(Kind::dict, std::pmr::vector<std::pair<Value, Value>>(&growing_)); }

Namespace* Heap::space(Kind kind, std::string_view name, Namespace* outer) {
  constexpr std::size_t kStepsForItsMemory = 8;
  spend(kStepsForItsMemory);
  return make<Namespace>(kind, Bindings(&growing_), false, name, outer);
}

Namespace* Heap::new_locals(Namespace* outer) {
  if (spare_locals_.empty()) {
    return space(Kind::locals, {}, outer);
  }
  Namespace* locals = spare_locals_.back();
  spare_locals_.pop_back();
  locals->born = tick();
  locals->outer = outer;
  return locals;
}

void Heap::drop_locals(Namespace& locals) {
  if (!locals.is_captured && !locals.may_have_more()) {
    locals.names.clear();
    spare_locals_.push_back(&locals);
  }
}

Namespace* Heap::capture(Namespace* scope) {
  for (Namespace* each = scope; each != nullptr && each->kind == Kind::locals && !each->is_captured;
       each = each->outer) {
    each->is_captured = true;
  }
  return scope;
}

Value Heap::either_of(Value first, Value second) {
  if (first == second || are_equal(first, second) == true) {
    return first;
  }
  Values options;
  for (Value side : {first, second}) {
    const Sequence* several = options_of(side);
    if (several == nullptr && (!is(side, Kind::string) || !text_of(side) || is_concealed(side))) {
      return reason_of(first) != nullptr ? reason_of(first) : reason_of(second);
    }
    for (Value option :
         several != nullptr ? Values(several->items.begin(), several->items.end()) : Values{side}) {
      if (std::ranges::none_of(options, [&](Value other) { return text_of(other) == text_of(option); })) {
        options.push_back(option);
      }
    }
  }
  return options.size() > kMaxOptions
             ? nullptr
             : make<Text>(Kind::string, "…", true, nullptr, sequence(Kind::tuple, options));
}

void Heap::index_keys(Dict& dict) {
  using Index = std::remove_pointer_t<decltype(Dict::index)>;
  spend(dict.entries.size());
  dict.index = new (memory_.allocate(sizeof(Index), alignof(Index))) Index(&growing_);
  for (std::size_t i = 0; i < dict.entries.size(); ++i) {
    dict.index->emplace(*text_of(dict.entries[i].first), i);
  }
}

const Unit* Heap::new_unit(const Source& source, Unit::Origin origin, Namespace& globals) {
  return new (memory_.allocate(sizeof(Unit), alignof(Unit))) Unit{&source, origin, &globals};
}

}  // namespace elfcheck::python
