#include "simulate/host_candidates.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "facts/symbols.hpp"
#include "fs/path.hpp"

namespace elfcheck::simulate {
namespace {

constexpr std::size_t kMaxNeighbours = 400;
constexpr std::size_t kMaxLookedAt = 2000;
constexpr std::size_t kMaxNamesakes = 64;
constexpr std::size_t kMaxSymbolWords = 16;
constexpr int kMaxLevelsUp = 12;

std::string_view without_lib(std::string_view name) { return name.substr(name.starts_with("lib") ? 3 : 0); }

/// "apache" of "apache2", and "perl" of "Perl_croak".
std::string first_word(std::string_view name) {
  const auto is_letter = [](unsigned char c) { return c < 0x80 && std::isalpha(c) != 0; };
  return to_lower({name.begin(), std::ranges::find_if_not(name, is_letter)});
}

/// Also for "rsyslogd" or "libaprutil-1.so", but a short word starts too many names by chance.
bool is_named_after(std::string_view file_name, std::string_view word) {
  constexpr std::size_t kLeastPrefix = 3;
  file_name = without_lib(file_name);
  return !word.empty() && to_lower(file_name.substr(0, word.size())) == word &&
         (word.size() >= kLeastPrefix || first_word(file_name) == word);
}

/// Packages keep their plug-ins under PREFIX/lib/NAME, and the host among the prefix's other files.
struct Layout {
  std::string prefix;
  std::string library_folder;
  std::string word;
};

std::vector<Layout> layouts_around(const std::string& library) {
  std::vector<Layout> layouts;
  std::string_view own = fs::parent_of(library);
  for (int level = 0; level < kMaxLevelsUp && own.size() > 1; ++level, own = fs::parent_of(own)) {
    const std::string_view above = fs::parent_of(own);
    const std::string_view lib = contains(fs::name_of(above), "-linux-") ? fs::parent_of(above) : above;
    if (fs::name_of(lib).starts_with("lib") && !contains(fs::name_of(own), "-linux-")) {
      layouts.push_back(
          {std::string(fs::parent_of(lib)), std::string(above), first_word(without_lib(fs::name_of(own)))});
    }
  }
  return layouts;
}

class Finder {
 public:
  Finder(const Facts& facts, const elf::Object& plug_in) : facts_(facts), plug_in_(plug_in) {}

  void add_neighbours(const std::string& folder) {
    for (const std::string& path : private_entries(folder)) {
      add(path, false);
    }
  }

  /// Among very many files a library is no likelier a host than any other, but a program still is.
  void add_own_folder(const std::string& folder) {
    if (!is_crowded(folder)) {
      add_neighbours(folder);
      return;
    }
    left_out_of_ = folder;
    const auto list = [&] {
      return entries(folder, [](std::string_view name) { return !is_library_name(name); });
    };
    for (const std::string& path : facts_.learnt->possible_programs.get(folder, list)) {
      if (!has_room_for(path)) {
        break;
      }
      add(path, false);
    }
  }

  /// The files at `within` each of them.
  void add_subfolders(const std::string& folder, std::string_view within) {
    for (const std::string& path : private_entries(folder)) {
      if (has_room_for(path) && facts_.view().is_directory(path)) {
        add_neighbours(fs::join_path(path, within));
      }
    }
  }

  void add_programs(const std::string& prefix, const std::string& word, bool is_related) {
    for (const char* folder : {"bin", "sbin"}) {
      add_named(fs::join_path(prefix, folder), word, is_related);
    }
  }

  void add_programs_of(const installed::Owner& package, const std::string& prefix) {
    for (const char* folder : {"bin", "sbin"}) {
      for (const std::string& path : all_entries(fs::join_path(prefix, folder))) {
        if (has_room_for(path) && facts_.owners->of(path) == &package) {
          add(path, true);
        }
      }
    }
  }

  void add_all(const std::string& folder) {
    for (const std::string& path : all_entries(folder)) {
      if (has_room_for(path)) {
        add(path, false);
      }
    }
  }

  void add_named(const std::string& folder, const std::string& word, bool is_related) {
    for (const std::string& path : take_namesakes(folder, word)) {
      add(path, is_related);
    }
  }

  /// Even in a crowded folder, a library that needs this one loads it.
  void add_named_users(const std::string& folder, const std::string& word) {
    for (const std::string& path : take_namesakes(folder, word)) {
      const elf::Object* file = facts_.file(path);
      if (file != nullptr && needs(*file, plug_in_.dynamic.soname.value_or("/"))) {
        add(path, false);
      }
    }
  }

  /// A check of a whole tree has read all its programs, so distance need not rule one out.
  void add_programs_that_define(const std::string& symbol) {
    for (const facts::TargetContents& target : facts_.contents->targets) {
      for (const facts::FoundFile& file : target.files) {
        if (file.is_program && facts::defines(*facts_.file(file.path), {symbol})) {
          add(file.path, false);
        }
      }
    }
  }

  HostCandidates take() && { return {std::move(found_), std::move(left_out_of_)}; }

 private:
  template <typename Test>
  std::vector<std::string> entries(const std::string& folder, const Test& is_wanted) const {
    std::vector<std::string> paths;
    if (const std::optional<StringSet>& names = facts_.view().names_in(folder)) {
      for (const std::string& name : *names) {
        if (is_wanted(name)) {
          paths.push_back(fs::join_path(folder, name));
        }
      }
    }
    std::ranges::sort(paths);
    return paths;
  }

  std::vector<std::string> all_entries(const std::string& folder) const {
    return entries(folder, [](std::string_view) { return true; });
  }

  bool has_room_for(const std::string& path) {
    if (looked_at_ >= kMaxLookedAt && left_out_of_.empty()) {
      left_out_of_ = fs::parent_of(path);
    }
    return looked_at_ < kMaxLookedAt;
  }

  bool is_crowded(const std::string& folder) const {
    const std::optional<StringSet>& names = facts_.view().names_in(folder);
    return names && names->size() > kMaxNeighbours;
  }

  /// As many as the limit for the whole search still allows.
  std::vector<std::string> take_namesakes(const std::string& folder, const std::string& word) {
    std::vector<std::string> paths =
        entries(folder, [&](std::string_view name) { return is_named_after(name, word); });
    if (paths.size() > kMaxNamesakes - named_) {
      left_out_of_ = folder;
      paths.resize(kMaxNamesakes - named_);
    }
    named_ += paths.size();
    return paths;
  }

  /// In a folder of the system, lying side by side means nothing.
  std::vector<std::string> private_entries(const std::string& folder) const {
    if (is_crowded(folder)) {
      return {};
    }
    return entries(folder, [](std::string_view name) { return !name.starts_with('.'); });
  }

  void add(const std::string& path, bool is_related) {
    ++looked_at_;
    const elf::Object* file = facts_.file(path);
    // Another copy of a library that it has got is no host.
    if (file != nullptr && file != &plug_in_ && file->header.same_machine(plug_in_.header) &&
        !needs(plug_in_, file->dynamic.soname.value_or("/"))) {
      const auto [index, is_new] = indexes_.try_emplace(file, found_.size());
      if (is_new) {
        found_.push_back({facts_.view().tidy(path), file});
      }
      found_[index->second].is_related |= is_related;
    }
  }

  const Facts& facts_;
  const elf::Object& plug_in_;
  std::map<const elf::Object*, std::size_t> indexes_;
  std::size_t looked_at_ = 0;
  std::size_t named_ = 0;
  std::vector<HostCandidate> found_;
  std::string left_out_of_;
};

}  // namespace

bool is_module(const elf::Object& file) { return !contains(file.dynamic.soname.value_or(""), ".so."); }

bool needs(const elf::Object& file, std::string_view name) {
  return std::ranges::count(file.dynamic.dependencies, name, &elf::Dependency::name) != 0;
}

HostCandidates host_candidates(const Facts& facts, const std::string& library,
                               const std::vector<std::string>& symbols) {
  const elf::Object& file = *facts.file(library);
  Finder finder(facts, file);
  const std::string folder(fs::parent_of(library));
  finder.add_own_folder(folder);
  for (const char* relative : {"..", "../bin", "../sbin", "../../bin", "../../sbin"}) {
    finder.add_neighbours(fs::join_path(folder, relative));
  }
  finder.add_subfolders(folder, ".");
  std::vector<std::string> prefixes;
  std::string above(fs::parent_of(folder));
  for (const Layout& layout : layouts_around(facts.view().tidy(library))) {
    for (; above.size() > layout.library_folder.size(); above = fs::parent_of(above)) {
      finder.add_neighbours(above);
      finder.add_neighbours(fs::join_path(above, "bin"));
      // As Erlang keeps its runtime in erts-13.1/bin.
      finder.add_subfolders(above, "bin");
    }
    finder.add_programs(layout.prefix, layout.word, true);
    if (is_module(file)) {
      finder.add_named(layout.library_folder, layout.word, true);
      if (const installed::Owner* package = facts.owners->of(library)) {
        finder.add_programs_of(*package, layout.prefix);
      }
    }
    add_once(prefixes, layout.prefix);
  }
  // conda puts some plug-ins among all the libraries.
  if (is_module(file) && fs::name_of(folder).starts_with("lib")) {
    finder.add_all(fs::join_path(fs::parent_of(folder), "bin"));
  }
  // Wherever the module of an interpreter lies, the names that it lacks start with that interpreter's.
  std::vector<std::string> words;
  for (const std::string& symbol : symbols) {
    if (words.size() < kMaxSymbolWords && contains(symbol, "_")) {
      add_once(words, first_word(symbol));
    }
  }
  add_once(prefixes, "/usr/local");
  add_once(prefixes, "/usr");
  for (const std::string& prefix : prefixes) {
    std::ranges::for_each(words, [&](const std::string& word) { finder.add_programs(prefix, word, false); });
  }
  std::ranges::for_each(words, [&](const std::string& word) { finder.add_named_users(folder, word); });
  const auto first_symbol =
      std::ranges::find_if(symbols, [](const std::string& name) { return !name.empty(); });
  if (facts.options.all && first_symbol != symbols.end()) {
    finder.add_programs_that_define(*first_symbol);
  }
  return std::move(finder).take();
}

}  // namespace elfcheck::simulate
