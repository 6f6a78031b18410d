#include "loader/path_list.hpp"

#include <algorithm>
#include <unordered_set>

#include "fs/path.hpp"

namespace elfcheck::loader {
namespace {

// Nothing longer can be opened, and tokens could otherwise multiply a long string by a long origin.
constexpr std::size_t kMaxExpandedSize = 8192;

// How much of `text`, which follows a dollar sign, is the token `name`. Zero if it is another.
std::size_t token_length(const Traits& traits, std::string_view text, std::string_view name) {
  if (text.starts_with('{')) {
    return text.substr(1).starts_with(name) && text.substr(1 + name.size()).starts_with('}') ? name.size() + 2
                                                                                             : 0;
  }
  if (!text.starts_with(name)) {
    return 0;
  }
  const char next = text.size() > name.size() ? text[name.size()] : '/';
  const bool ends = traits.tokens_end_at_any_punctuation ? !is_identifier_character(next) : next == '/';
  return ends || traits.musl ? name.size() : 0;
}

std::shared_ptr<const Directories> shared_or_null(Directories directories) {
  return directories.empty() ? nullptr : std::make_shared<const Directories>(std::move(directories));
}

std::shared_ptr<const Directories> split_as_glibc(State& state, ObjectId owner, std::string_view list,
                                                  std::string_view separators) {
  Directories directories;
  std::unordered_set<const Directory*> seen;
  for (const std::string_view entry : split(list, separators)) {
    std::optional<std::string> prefix = expand_tokens(state, owner, entry);
    if (!prefix) {
      continue;
    }
    if (contains(entry, "$PLATFORM") || contains(entry, "${PLATFORM}")) {
      add_once(state.assumptions,
               "$PLATFORM is taken to be " + std::string(state.traits().machine->platform) + ".");
    }
    while (prefix->size() > 1 && prefix->ends_with('/')) {
      prefix->pop_back();
    }
    if (prefix->empty() && state.traits().empty_entry_is_dot) {
      prefix = ".";
    }
    if (!prefix->empty() && !prefix->ends_with('/')) {
      prefix->push_back('/');
    }
    if (const Directory* directory = &state.loader->directory(*prefix); seen.insert(directory).second) {
      directories.push_back(directory);
    }
  }
  return shared_or_null(std::move(directories));
}

// `origin` is null for a list in which musl expands nothing.
std::shared_ptr<const Directories> split_as_musl(const State& state, std::string_view list,
                                                 const std::string* origin) {
  Directories directories;
  for (std::string_view entry : split(list, ":\n")) {
    std::string prefix;
    while (origin != nullptr && contains(entry, "$") && prefix.size() < kMaxExpandedSize) {
      const std::size_t dollar = entry.find('$');
      const std::size_t length = token_length(state.traits(), entry.substr(dollar + 1), "ORIGIN");
      if (length == 0) {
        return nullptr;
      }
      prefix.append(entry.substr(0, dollar)).append(*origin);
      entry.remove_prefix(dollar + 1 + length);
    }
    prefix += entry;
    if (!prefix.empty()) {
      directories.push_back(&state.loader->directory(prefix + "/"));
    }
  }
  return shared_or_null(std::move(directories));
}

}  // namespace

bool is_beneath_default_directory(const Traits& traits, std::string_view path) {
  return std::ranges::any_of(traits.default_directories,
                             [&](const std::string& directory) { return fs::is_within(path, directory); });
}

bool has_tokens(const Traits& traits, std::string_view text) {
  for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    for (const std::string_view name : {"ORIGIN", "PLATFORM", "LIB"}) {
      if (token_length(traits, text.substr(at + 1), name) != 0) {
        return true;
      }
    }
  }
  return false;
}

std::optional<std::string> expand_tokens(const State& state, ObjectId owner, std::string_view text) {
  const Traits& traits = state.traits();
  const bool secure = state.settings->secure;
  std::string expanded;
  bool must_be_trusted = false;
  for (std::size_t at = 0; at < text.size() && expanded.size() < kMaxExpandedSize;) {
    if (text[at++] != '$') {
      expanded.push_back(text[at - 1]);
      continue;
    }
    const std::string_view rest = text.substr(at);
    std::string_view value = "$";
    std::size_t length = token_length(traits, rest, "ORIGIN");
    if (length != 0) {
      // A hard link elsewhere must not let a privileged program pick up a stranger's libraries.
      const bool whole_first_component = at == 1 && (rest.size() == length || rest[length] == '/');
      value = secure && !whole_first_component ? std::string_view() : state.links[owner].origin;
      must_be_trusted = secure && owner == kProgram;
    } else if (length = token_length(traits, rest, "PLATFORM"); length != 0) {
      value = traits.machine->platform;
    } else if (length = token_length(traits, rest, "LIB"); length != 0) {
      value = traits.lib_token;
    }
    if (value.empty()) {
      return std::nullopt;
    }
    expanded += value;
    at += length;
  }
  if (must_be_trusted && !is_beneath_default_directory(traits, fs::normalise(expanded))) {
    return std::nullopt;
  }
  return expanded;
}

std::shared_ptr<const Directories> expand_tag(State& state, ObjectId owner, std::string_view list) {
  if (!state.traits().musl) {
    return split_as_glibc(state, owner, list, ":");
  }
  const std::string& origin = state.links[owner].origin;
  if (state.settings->secure && contains(list, "$") && (owner == kProgram || !origin.starts_with('/'))) {
    return nullptr;
  }
  return split_as_musl(state, list, &origin);
}

std::shared_ptr<const Directories> expand_library_path(State& state) {
  const Settings& settings = *state.settings;
  if (settings.secure) {
    return nullptr;
  }
  return state.traits().musl ? split_as_musl(state, settings.library_path, nullptr)
                             : split_as_glibc(state, kProgram, settings.library_path, ":;");
}

}  // namespace elfcheck::loader
