#include "loader/harness/description.hpp"

#include <elf.h>

#include <span>
#include <stdexcept>

namespace elfcheck::test {
namespace {

using loader::Relocation;
using Words = std::span<const std::string_view>;

struct Setting {
  std::string_view key;
  std::string value;

  explicit Setting(std::string_view word) : key(word.substr(0, word.find('='))) {
    value = word.substr(std::min(key.size() + 1, word.size()));
  }
};

[[noreturn]] void refuse(std::string_view word) {
  throw std::invalid_argument("not a word of a description: " + std::string(word));
}

void require_among(std::string_view word, std::string_view known) {
  if (!contains(known, " " + std::string(word) + " ")) {
    refuse(word);
  }
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words = split(line, " ");
  std::erase(words, "");
  return words;
}

SymbolText parse_symbol(std::string_view text, Relocation relocation) {
  SymbolText symbol{.relocation = relocation};
  for (std::size_t colon = 0; (colon = text.rfind(':')) != std::string_view::npos;
       text = text.substr(0, colon)) {
    require_among(
        symbol.traits.emplace_back(text.substr(colon + 1)),
        " weak unique local protected hidden ifunc data big tls zero absolute weak-version plt-address ");
  }
  symbol.name = text.substr(0, text.find('@'));
  text.remove_prefix(symbol.name.size());
  symbol.default_version = text.starts_with("@@");
  text = trim(text, "@");
  symbol.version = text.substr(0, text.find('/'));
  symbol.file = text.substr(std::min(symbol.version.size() + 1, text.size()));
  return symbol;
}

void parse_word(ElfText& object, std::string_view word) {
  static const std::map<std::string_view, Relocation> uses{
      {"call", Relocation::plt},           {"got", Relocation::got},       {"address", Relocation::address},
      {"copy", Relocation::copy},          {"ie", Relocation::tls_static}, {"gd", Relocation::tls_dynamic},
      {"desc", Relocation::tls_descriptor}};
  const auto [key, value] = Setting(word);
  if (const auto use = uses.find(key); use != uses.end()) {
    object.uses.push_back(parse_symbol(value, use->second));
  } else if (key == "def") {
    const SymbolText& symbol = object.definitions.emplace_back(parse_symbol(value, Relocation::none));
    if (!symbol.version.empty()) {
      add_once(object.versions, symbol.version);
    }
  } else if (key == "needs" || key == "filter" || key == "auxiliary") {
    for (const std::string_view name : split(value, ",")) {
      object.dependencies.push_back({key == "needs"    ? DT_NEEDED
                                     : key == "filter" ? DT_FILTER
                                                       : DT_AUXILIARY,
                                     std::string(name)});
    }
  } else if (key == "versions") {
    for (const std::string_view name : split(value, ",")) {
      add_once(object.versions, name);
    }
  } else if (key == "soname" || key == "rpath" || key == "runpath") {
    (key == "soname" ? object.soname : key == "rpath" ? object.rpath : object.runpath) = value;
  } else if (key == "tls") {
    object.tls_size = std::stoull(value);
    object.tls_alignment = contains(value, "/") ? std::stoull(value.substr(value.find('/') + 1)) : 8;
  } else if (key == "isa") {
    object.isa_level = std::stoi(value);
  } else if (key == "flaw") {
    object.flaw = value;
  } else {
    require_among(
        word, " now symbolic nodefaultlib noopen nodelete pie execstack nostack relr sysv indirect-access ");
    object.switches.emplace_back(word);
  }
}

void parse_words(ElfText& object, Words words) {
  for (const std::string_view word : words) {
    parse_word(object, word);
  }
}

CacheText parse_cache_entry(Words words) {
  CacheText entry{std::string(words[0]), std::string(words[1])};
  for (const std::string_view word : words.subspan(2)) {
    const auto [key, value] = Setting(word);
    require_among(key, " flags hwcaps legacy ");
    if (key == "flags") {
      entry.flags = std::stoul(value, nullptr, 0);
    } else if (key == "hwcaps") {
      entry.subfolder = value;
    } else {
      entry.legacy = std::stoull(value, nullptr, 0);
    }
  }
  return entry;
}

OpenText parse_step(Words words) {
  OpenText step{{.name = std::string(words[0])}};
  for (const std::string_view word : words.subspan(1)) {
    const auto [key, value] = Setting(word);
    require_among(key, " lazy global deepbind noload from ");
    step.request.lazy |= key == "lazy";
    step.request.global |= key == "global";
    step.request.deepbind |= key == "deepbind";
    step.request.noload |= key == "noload";
    step.caller = key == "from" ? value : step.caller;
  }
  return step;
}

void parse_line(Description& description, std::string_view kind, Words words) {
  const std::string first(words.empty() ? "" : words[0]);
  if (kind == "program") {
    parse_words(description.objects[0], words);
  } else if (kind == "secure") {
    description.secure = true;
  } else if (words.empty()) {
    refuse(kind);
  } else if (kind == "lib") {
    parse_words(description.objects.emplace_back(ElfText{first}), words.subspan(1));
  } else if (kind == "cache" && words.size() > 1) {
    description.cache.push_back(parse_cache_entry(words));
  } else if (kind == "ldconfig") {
    description.ldconfig_format = first;
  } else if (kind == "env") {
    const auto [key, value] = Setting(words[0]);
    description.environment[std::string(key)] = value;
  } else if (kind == "cwd" || kind == "run") {
    (kind == "cwd" ? description.working_directory : description.started_as) = first;
  } else if (kind == "dlopen") {
    description.steps.push_back(parse_step(words));
  } else {
    require_among(kind, " link dir file ");
    description.others.push_back(
        {std::string(kind), first, join(std::vector<std::string>(words.begin() + 1, words.end()), " ")});
  }
}

}  // namespace

Description parse_description(std::string_view text) {
  Description description;
  description.objects.push_back({.path = std::string(Description::kProgramPath), .is_program = true});
  for (const std::string_view line : trimmed_lines(text)) {
    const std::vector<std::string_view> words = words_of(line);
    parse_line(description, words[0], Words(words).subspan(1));
  }
  return description;
}

ElfText parse_library(std::string_view words) {
  ElfText library;
  parse_words(library, words_of(words));
  return library;
}

}  // namespace elfcheck::test
