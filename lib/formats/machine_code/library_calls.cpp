#include "machine_code/library_calls.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

constexpr std::size_t kMaxCopied = 256;
constexpr std::string_view kNewString = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

bool has_gap(std::string_view text) {
  return std::ranges::any_of(text, [](char letter) { return letter == kGap || letter == kCallersGap; });
}

char gap_for(Value value) { return value.kind == Value::Kind::from_caller ? kCallersGap : kGap; }

Value length_of(std::string_view text) {
  return has_gap(text)
             ? Value{contains(text, {&kCallersGap, 1}) ? Value::Kind::from_caller : Value::Kind::unknown}
             : known(text.size());
}

Value offset(Value address, std::uint64_t by) { return {address.kind, address.bits + by}; }

std::string formatted(const Machine& machine, std::size_t next) {
  const std::string format = machine.string_at(machine.argument(next++));
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%' || format[at + 1] == '%') {
      text += format[at];
      at += format[at] == '%' ? 1 : 0;
      continue;
    }
    const std::size_t letter =
        std::min(format.find_first_not_of("lzj0123456789.-+ #", at + 1), format.size());
    const bool is_plain = format.find_first_not_of("lzj", at + 1) == letter;
    const Value value = machine.argument(next++);
    if (is_plain && format[letter] == 's') {
      text += machine.string_at(value);
    } else if (is_plain && value.is_known() && contains("diu", {&format[letter], 1})) {
      text += std::to_string(static_cast<std::int32_t>(value.bits));
    } else if (contains("sdiuxc", {&format[letter], 1})) {
      text += gap_for(value);
    } else {
      // It is no longer sure which argument comes next.
      return text + kGap;
    }
    at = letter;
  }
  return text;
}

Value copy_of(Machine& machine, std::string_view text) {
  const Value copy = machine.allocate();
  machine.store_string(copy, text);
  return copy;
}

std::optional<Value> call_printer(Machine& machine, std::string_view name, bool is_checked) {
  if (!is_among(name, {"sprintf", "snprintf", "asprintf"})) {
    return std::nullopt;
  }
  const std::string text = formatted(machine, (name == "snprintf" ? 2 : 1) + (!is_checked          ? 0
                                                                              : name == "asprintf" ? 1
                                                                                                   : 2));
  if (name == "asprintf") {
    machine.store(machine.argument(0), 8, copy_of(machine, text));
  } else {
    machine.store_string(machine.argument(0), text);
  }
  return length_of(text);
}

std::optional<Value> call_c(Machine& machine, std::string_view name) {
  const Value first = machine.argument(0);
  const Value second = machine.argument(1);
  const Value count = machine.argument(2);
  if (is_among(name, {"malloc", "calloc", "_Znwm", "_Znam"})) {
    return machine.allocate();
  }
  if (name == "strlen" || name == "strdup") {
    return name == "strlen" ? length_of(machine.string_at(first))
                            : copy_of(machine, machine.string_at(first));
  }
  if (is_among(name, {"strcpy", "stpcpy", "strncpy", "strlcpy", "strcat", "strncat", "strlcat"})) {
    const std::string added = machine.string_at(second);
    const bool is_cut = contains(name, "strn") && (!count.is_known() || count.bits < added.size());
    const std::string text = (name.ends_with("cat") ? machine.string_at(first) : "") +
                             (is_cut ? std::string{gap_for(count)} : added);
    machine.store_string(first, text);
    return name == "stpcpy" ? offset(first, text.size()) : contains(name, "strl") ? length_of(text) : first;
  }
  if (is_among(name, {"memcpy", "memmove"}) && count.is_known() && count.bits <= kMaxCopied) {
    for (std::uint64_t i = 0; i < count.bits;) {
      // A pointer is known only as a whole.
      const std::size_t size = count.bits - i >= 8 && machine.load(offset(second, i), 8).is_known() ? 8 : 1;
      machine.store(offset(first, i), size, machine.load(offset(second, i), size));
      i += size;
    }
    return first;
  }
  return std::nullopt;
}

/// Code cuts a list of names apart, or chooses among them, by what these give.
std::optional<Value> call_search(const Machine& machine, std::string_view name) {
  const bool compares = name == "strcmp" || name == "strncmp";
  if (!compares && !is_among(name, {"strchr", "strrchr", "strstr"})) {
    return std::nullopt;
  }
  const Value first = machine.argument(0);
  const Value second = machine.argument(1);
  const Value count = name == "strncmp" ? machine.argument(2) : known(std::string::npos);
  const std::string text = machine.string_at(first).substr(0, count.bits);
  const std::string other = !name.ends_with("chr") ? machine.string_at(second).substr(0, count.bits)
                            : second.is_known()    ? std::string{static_cast<char>(second.bits)}
                                                   : std::string{kGap};
  if (!count.is_known() || has_gap(text) || has_gap(other)) {
    return std::nullopt;
  }
  if (compares) {
    return known(text.compare(other));
  }
  const std::string_view whole(text.data(), text.size() + 1);
  const std::size_t found = name == "strrchr" ? whole.rfind(other) : whole.find(other);
  return found == std::string_view::npos ? known(0) : offset(first, found);
}

/// Both of libstdc++'s strings start with the address of their text.
std::optional<Value> call_string_method(Machine& machine, std::string_view name) {
  const std::string plain = replace_all(name, "_ZNK", "_ZN");
  const bool is_new = plain.starts_with("_Z" + std::string(kNewString));
  if (!is_new && !plain.starts_with("_ZNSs")) {
    return std::nullopt;
  }
  const std::string_view method = std::string_view(plain).substr(is_new ? 2 + kNewString.size() : 5);
  const Value self = machine.argument(0);
  const Value text = machine.load(self, 8);
  if (is_among(method, {"5c_strEv", "4dataEv", "7_M_dataEv"})) {
    return text;
  }
  if (method.starts_with("9_M_create") || method.starts_with("4_Rep9_S_create")) {
    return machine.allocate();
  }
  const bool appends = contains(method, "append") || method.starts_with("pL");
  if ((!appends && !method.starts_with('C') && !method.starts_with("aS") && !contains(method, "assign")) ||
      !contains(method, "EPKc")) {
    return std::nullopt;
  }
  std::string added = machine.string_at(machine.argument(1));
  if (const Value count = machine.argument(2); contains(method, "EPKcm") && !has_gap(added)) {
    added = count.is_known() ? added.substr(0, count.bits) : std::string{gap_for(count)};
  }
  const std::string whole = (appends ? machine.string_at(text) : "") + added;
  machine.store(self, 8, copy_of(machine, whole));
  if (is_new) {
    machine.store(offset(self, 8), 8, length_of(whole));
  }
  return self;
}

}  // namespace

void call_library(Machine& machine, std::string_view function) {
  const bool is_checked = function.starts_with("__") && function.ends_with("_chk") && function.size() > 6;
  const std::string_view name = is_checked ? function.substr(2, function.size() - 6) : function;
  std::optional<Value> result = call_printer(machine, name, is_checked);
  result = result ? result : call_c(machine, name);
  result = result ? result : call_search(machine, name);
  result = result || !name.starts_with("_ZN") ? result : call_string_method(machine, name);
  const bool only_reads = is_among(name, {"dlopen", "access", "getenv", "printf", "fprintf", "puts", "strcmp",
                                          "strncmp", "strchr", "strrchr", "strstr", "dlsym"}) ||
                          name.starts_with("_ZNSaIcE") || name.starts_with("_ZNK");
  const bool passes_on =
      machine.argument(0).kind == Value::Kind::from_caller && name != "dlopen" && name != "getenv";
  machine.return_from_call(result.value_or(passes_on ? machine.argument(0) : Value()),
                           !result && !only_reads);
}

bool never_returns(std::string_view function) {
  return is_among(function, {"abort", "exit", "_exit", "__assert_fail", "__stack_chk_fail", "__cxa_throw",
                             "__cxa_rethrow", "_Unwind_Resume", "_ZSt9terminatev"}) ||
         contains(function, "__throw_");
}

}  // namespace elfcheck::machine_code
