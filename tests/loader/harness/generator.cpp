// A scenario starts as a consistent family of libraries, which then gets rival copies, odd search paths and
// a varying share of faults. Names come from small pools, so that clashes are the rule.
#include "loader/harness/generator.hpp"

#include <fmt/core.h>

#include <random>
#include <vector>

#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::test {
namespace {

using Choices = std::initializer_list<const char*>;

struct Export {
  std::string name;
  /// Empty in a library without versions.
  std::string version;
};

struct Library {
  std::string name;
  std::vector<std::size_t> needs;
  std::vector<Export> exports;
  bool versioned = false;
};

class Generator {
 public:
  Generator(std::uint64_t seed, const loader::Traits& traits, bool with_dlopen)
      : random_(seed), traits_(traits), with_dlopen_(with_dlopen) {
    // Set so that about half fail. musl is stricter, and without dlopen there is less that can fail.
    faults_ = chance(traits.musl ? 50 : 20) ? 0 : 1 + below(!with_dlopen ? 20 : traits.musl ? 6 : 10);
    crowded_tls_ = chance(20);
  }

  std::string generate() && {
    design_family();
    add_environment();
    for (std::size_t index = 0; index < family_.size(); ++index) {
      place_copies(index);
    }
    add_program();
    for (std::size_t steps = with_dlopen_ ? 1 + below(5) : 0; steps != 0; --steps) {
      add_step();
    }
    return std::move(text_);
  }

 private:
  // Each draw is a statement of its own, since the order in which operands are evaluated is not fixed.
  std::size_t below(std::size_t count) { return random_() % count; }
  bool chance(std::size_t percent) { return below(100) < percent; }
  bool fault() { return chance(faults_); }
  std::string pick(Choices choices) { return choices.begin()[below(choices.size())]; }
  void say(std::string_view text) { text_ += text; }
  void maybe(std::size_t percent, std::string_view text) { say(chance(percent) ? text : ""); }
  const Library& any_library() { return family_[below(family_.size())]; }
  std::string any_directory() { return pick({"/a", "/b", "/c", "/a/sub", "/bin"}); }

  // f is a function, v a variable, u a unique variable and t a thread-local one.
  std::string any_symbol() {
    return pick({"f0", "f1", "f2", "f3", "f4", "f5", "v0", "v1", "u0", "t0", "t1"});
  }

  void design_family() {
    family_.resize(3 + below(7));
    const std::size_t backwards = chance(30) ? 15 : 0;
    for (std::size_t index = 0; index < family_.size(); ++index) {
      Library& library = family_[index];
      library.name = fmt::format("lib{}.so", index);
      library.versioned = chance(45);
      for (std::size_t tries = below(5); tries != 0; --tries) {
        const std::size_t other = below(family_.size());
        if (other > index || chance(backwards * 4)) {
          add_once(library.needs, other);
        }
      }
      StringSet names;
      for (std::size_t count = 1 + below(5); count != 0; --count) {
        if (const std::string name = any_symbol(); names.insert(name).second) {
          library.exports.push_back({name, library.versioned && chance(85) ? pick({"V1", "V2", "V3"}) : ""});
        }
      }
    }
  }

  void say_path_list(bool in_environment) {
    for (std::size_t count = 1 + below(3); count != 0; --count) {
      if (chance(65)) {
        say(any_directory());
      } else {
        say(pick({"$ORIGIN", "${ORIGIN}/../b", "$ORIGIN/sub", "/a/", "/b//", "/link", "/none", "", ".", "b",
                  "/a/../c", "/x/$LIB", "$ORIGINAL", "$ORIGIN-x", "/text", "text", "/loop"}));
      }
      say(count == 1 ? "" : in_environment && chance(10) ? ";" : ":");
    }
  }

  void add_environment() {
    say("dir /a/sub\ndir /b\nlink /link a/sub\nlink /loop loop\nfile /text text\n");
    maybe(25, "cwd /a\n");
    maybe(8, "env LD_BIND_NOW=1\n");
    maybe(8, "link /c/start ../bin/program\nrun /c/start\n");
    if (chance(50)) {
      say("env LD_LIBRARY_PATH=");
      say_path_list(true);
      say("\n");
    }
    for (const char* source : {"env LD_PRELOAD=", "file /etc/ld.so.preload "}) {
      if (chance(6)) {
        say(source);
        say(chance(25) ? "libnone.so:" : "");
        say(any_library().name + "\n");
      }
    }
  }

  bool claim(const std::string& path) { return taken_.insert(path).second; }

  void place_copies(std::size_t index) {
    const std::string& name = family_[index].name;
    if (!fault()) {
      const bool cached = !traits_.musl && chance(30);
      const std::string path = (cached ? "/cached/" : "$DEFAULT/") + name;
      say(cached ? fmt::format("cache {} {}\n", name, path) : "");
      add_copy(index, path);
    }
    for (std::size_t rivals = below(4); rivals != 0; --rivals) {
      std::string directory = any_directory();
      const std::string level = chance(8) ? pick({"x86-64-v2", "x86-64-v3", "x86-64-v4"}) : "";
      directory += !level.empty() ? "/glibc-hwcaps/" + level
                   : chance(6)    ? pick({"/tls", "/x86_64", "/tls/x86_64"})
                                  : "";
      const std::string path = fs::join_path(directory, name);
      if (!claim(path)) {
        continue;
      }
      if (chance(8)) {
        say(fmt::format("cache {} {}{}{}", name, path, level.empty() ? "" : " hwcaps=", level));
        say(chance(20) ? " flags=0x803\n" : "\n");
      }
      if (fault() || chance(4)) {
        add_bad_candidate(path);
      } else if (chance(10)) {
        say(fmt::format("link {} $DEFAULT/{}\n", path, fault() ? any_library().name : name));
      } else {
        add_copy(index, path);
      }
    }
  }

  void add_bad_candidate(const std::string& path) {
    if (chance(20)) {
      say(replace_all(pick({"dir @\n", "link @ @\n", "link @ /none\n", "file @ text\n"}), "@", path));
    } else if (traits_.musl) {
      say(fmt::format("lib {} flaw={}\n", path, pick({"short", "relocatable", "no-dynamic", "header-only"})));
    } else if (chance(55)) {
      say(fmt::format("lib {} flaw={}\n", path, pick({"class", "machine"})));
    } else {
      say(fmt::format("lib {} flaw={}\n", path,
                      pick({"short", "header-only", "magic", "byte-order", "foreign", "ident-version",
                            "os-abi", "abi-version", "padding", "relocatable", "executable", "version",
                            "header-size", "no-segments", "no-dynamic", "misaligned", "other-system"})));
    }
  }

  void say_search_tags() {
    for (const char* tag : {" rpath=", " runpath="}) {
      if (chance(25)) {
        say(tag);
        say_path_list(false);
      }
    }
  }

  void say_definition(const Export& symbol, std::string_view version, bool& needs_tls) {
    say(fmt::format(" def={}{}", symbol.name, version));
    const char kind = symbol.name[0];
    say(kind == 'v' ? ":data" : kind == 't' ? ":tls" : kind == 'u' ? (chance(80) ? ":unique" : ":data") : "");
    needs_tls = needs_tls || kind == 't';
    maybe(kind == 'u' ? 0 : 12, ":weak");
    maybe(kind == 'f' || kind == 'v' ? 5 : 0, ":protected");
    maybe(kind == 'v' ? 10 : 0, ":big");
  }

  void say_use(const std::string& name, std::string_view version, bool by_program) {
    // One symbol has one kind of use, so that both sides count the same messages.
    if (!used_.insert(name).second) {
      return;
    }
    const char kind = name[0];
    const bool can_copy = by_program && kind == 'v' && !defined_.contains(name);
    const std::string how = kind == 'f'   ? pick({"call", "call", "call", "got", "address"})
                            : kind == 't' ? pick({"ie", "ie", "gd", "desc"})
                            : can_copy    ? pick({"copy", "got"})
                                          : pick({"got", "address"});
    say(fmt::format(" {}={}{}", how, name, version));
    maybe(kind == 't' || how == "copy" ? 0 : 10, ":weak");
    maybe(contains(version, "/") ? 4 : 0, ":weak-version");
    maybe(by_program && how == "call" && !defined_.contains(name) ? 15 : 0, ":plt-address");
  }

  void say_needs(const std::vector<std::size_t>& needs, bool by_program) {
    for (const std::size_t index : needs) {
      const Library& library = family_[index];
      const bool by_token = !traits_.musl && fault() && chance(30);
      const std::string name = (by_token                ? "$ORIGIN/"
                                : fault() && chance(30) ? any_directory() + "/"
                                                        : "") +
                               library.name;
      say(" needs=" + name);
      for (const Export& symbol : library.exports) {
        if (chance(55)) {
          const bool versioned = !symbol.version.empty() && !by_token && chance(85);
          say_use(symbol.name, versioned ? "@" + symbol.version + "/" + name : "", by_program);
        }
      }
    }
    while (chance(faults_ * 2)) {
      say_use(any_symbol(), "", by_program);
    }
  }

  void say_exports(const Library& library) {
    const bool versioned = library.versioned != (fault() && chance(40));
    say(!versioned   ? ""
        : fault()    ? " versions=V1"
        : chance(70) ? " versions=V1,V2,V3"
                     : " versions=V3,V2,V1");
    bool needs_tls = false;
    for (const Export& symbol : library.exports) {
      if (fault()) {
        if (chance(30)) {
          say(" def=" + symbol.name);
          say(symbol.name[0] == 't' ? ":tls:local" : pick({":local", ":zero"}));
          used_.insert(symbol.name);
        }
        continue;
      }
      const std::string version = !versioned ? "" : fault() ? pick({"", "V1", "V2"}) : symbol.version;
      const std::string spelled = version.empty() ? "" : (chance(90) ? "@@" : "@") + version;
      say_definition(symbol, spelled, needs_tls);
      defined_.insert(symbol.name);
      if (!version.empty() && chance(20)) {
        say_definition(symbol, version == "V1" ? "@V2" : "@V1", needs_tls);
      }
      if (chance(40)) {
        say_use(symbol.name, version.empty() ? "" : "@" + version, false);
      }
    }
    if (needs_tls) {
      say(fmt::format(" tls={}", 1 + below(crowded_tls_ ? 1900 : 200)));
      say(pick({"/1", "/8", "/8", "/16", "/32", crowded_tls_ ? "/128" : "/4"}));
    }
  }

  void begin_object(std::string_view head) {
    say(head);
    used_.clear();
    defined_.clear();
    say_search_tags();
    maybe(12, " now");
    maybe(15, " sysv");
  }

  void add_copy(std::size_t index, const std::string& path) {
    const Library& library = family_[index];
    begin_object("lib " + path);
    say(chance(15) ? "" : " soname=" + (fault() ? any_library().name : library.name));
    maybe(8, " symbolic");
    maybe(3, " nodelete");
    if (fault()) {
      say(pick({" nodefaultlib", " noopen", " execstack", " nostack", " pie", " isa=2", " isa=4"}));
    }
    say_exports(library);
    say_needs(library.needs, false);
    if (index + 1 < family_.size() && traits_.sorts_depth_first && chance(4)) {
      say(pick({" filter=", " auxiliary="}));
      say(fault() ? "libnone.so" : family_[index + 1 + below(family_.size() - index - 1)].name);
    }
    say("\n");
  }

  void add_program() {
    begin_object("program");
    if (chance(40)) {
      const std::string name = pick({"f0", "f1", "v0", "u0"});
      bool needs_tls = false;
      say_definition({name}, "", needs_tls);
      defined_.insert(name);
    }
    std::vector<std::size_t> needs;
    for (std::size_t count = with_dlopen_ ? below(3) : 1 + below(3); count != 0; --count) {
      add_once(needs, below(family_.size()));
    }
    say_needs(needs, true);
    say("\n");
  }

  void add_step() {
    say("dlopen ");
    if (chance(faults_ * 2)) {
      say(chance(70) ? any_directory() + "/" : pick({"$ORIGIN/", "./", "/link/"}));
    }
    say(any_library().name);
    maybe(50, " lazy");
    maybe(30, " global");
    maybe(15, " deepbind");
    maybe(traits_.musl ? faults_ : 6, " noload");
    say(chance(50) ? fmt::format(" from={}\n", below(12)) : "\n");
  }

  std::mt19937_64 random_;
  const loader::Traits& traits_;
  bool with_dlopen_;
  /// The chance, in percent, of each possible fault.
  std::size_t faults_ = 0;
  bool crowded_tls_ = false;
  std::vector<Library> family_;
  StringSet taken_;
  /// In the object being described.
  StringSet used_;
  StringSet defined_;
  std::string text_;
};

}  // namespace

std::string generate_scenario(std::uint64_t seed, const loader::Traits& traits, bool with_dlopen) {
  return Generator(seed, traits, with_dlopen).generate();
}

}  // namespace elfcheck::test
