// A scenario as text, one line for each file or step. Tests write it, and the generator prints it.
//
//   program needs=liba.so rpath=/a          the program, /bin/program
//   lib /a/liba.so def=f@@V1 call=g         a library; see below for its words
//   link PATH TARGET | dir PATH | file PATH WORD...
//   cache NAME PATH [flags=N] [hwcaps=LEVEL] [legacy=BITS]
//   ldconfig FORMAT                         runs this machine's ldconfig instead
//   env NAME=VALUE | cwd PATH | run PATH | secure
//   dlopen NAME [lazy] [global] [deepbind] [noload] [from=PATH|from=INDEX]
//
// Words of a library or the program:
//   soname= needs= filter= auxiliary= rpath= runpath= versions=V1,V2 tls=SIZE[/ALIGNMENT] isa=LEVEL
//   now symbolic nodefaultlib noopen nodelete pie execstack nostack relr sysv indirect-access flaw=NAME
//   def=NAME[@VERSION|@@VERSION][:weak|unique|local|protected|hidden|ifunc|data|big|tls|zero|absolute]...
//   call= got= address= copy= ie= gd= desc=NAME[@VERSION[/FILE]][:weak|weak-version|plt-address]...
//
// `$DEFAULT` stands for one of the loader's default directories.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "elf/object.hpp"
#include "loader/machine.hpp"
#include "loader/process.hpp"
#include "support/text.hpp"

namespace elfcheck::test {

struct SymbolText {
  std::string name;
  std::string version;
  bool default_version = false;
  std::string file;
  std::vector<std::string> traits;
  /// For a use.
  loader::Relocation relocation = loader::Relocation::none;

  bool is(std::string_view trait) const { return has(traits, trait); }
};

struct ElfText {
  std::string path;
  bool is_program = false;
  std::vector<elf::Dependency> dependencies;
  std::optional<std::string> soname;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  std::vector<std::string> versions;
  std::vector<SymbolText> definitions;
  std::vector<SymbolText> uses;
  std::uint64_t tls_size = 0;
  std::uint64_t tls_alignment = 8;
  int isa_level = 0;
  std::string flaw;
  std::vector<std::string> switches;

  bool is(std::string_view word) const { return has(switches, word); }
};

struct OtherFile {
  std::string kind;
  std::string path;
  std::string contents;
};

struct CacheText {
  std::string name;
  std::string path;
  std::optional<std::uint32_t> flags;
  std::string subfolder;
  std::uint64_t legacy = 0;
};

struct OpenText {
  loader::OpenRequest request;
  /// A path, or a position among the generated objects that are loaded.
  std::string caller = "0";
};

struct Description {
  static constexpr std::string_view kProgramPath = "/bin/program";

  /// The program is the first.
  std::vector<ElfText> objects;
  std::vector<OtherFile> others;
  std::vector<CacheText> cache;
  std::string ldconfig_format;
  std::map<std::string, std::string> environment;
  std::string working_directory = "/";
  std::string started_as{kProgramPath};
  bool secure = false;
  std::vector<OpenText> steps;
};

/// Both throw on a word that they do not know.
Description parse_description(std::string_view text);
ElfText parse_library(std::string_view words);

}  // namespace elfcheck::test
