// The messages that can end a load, and what each means.
#include <fmt/format.h>

#include <array>

#include "fs/path.hpp"
#include "logs/log_parser.hpp"
#include "support/text.hpp"

namespace elfcheck::logs {
namespace {

using Span = LogText::Span;

std::string asker(const std::string& object) {
  return object.empty() ? "A file" : std::string(fs::name_of(object));
}

LoggedError missing_symbol(std::string object, std::string symbol, std::string version, std::string library) {
  if (library.empty() && contains(version, ".so")) {
    library = version;
  }
  std::string meaning =
      library.empty()
          ? asker(object) +
                " needs a symbol that no loaded library defines, so it was built against other releases"
          : fmt::format("{} needs a symbol that the loaded {} lacks, so the two come from different releases",
                        asker(object), library);
  return {symbol.empty() ? std::nullopt : std::optional(Code::undefined_symbol),
          std::move(object),
          std::move(library),
          std::move(symbol),
          std::move(version),
          std::move(meaning)};
}

LoggedError read_undefined_symbol(const LogText& log, Span span) {
  // The phrase is matched by its end, as its start is often mistyped.
  std::size_t before = span.begin;
  log.name_before(before);
  std::string object = file_before(log, before);
  if (object.empty() && !log.follows_colon(before)) {
    log.name_before(before);
    object = file_before(log, before);
  }
  log.skip(span.end, ":");
  const std::string symbol = log.symbol_after(span.end);
  const std::string rest = log.possible_rest(span.end);
  log.skip(span.end, "...");
  std::string version = log.skip(span.end, ", version") ? log.name_after(span.end) : "";
  LoggedError error = missing_symbol(std::move(object), symbol, std::move(version), "");
  error.symbol_if_wrapped = rest.empty() ? "" : symbol + rest;
  return error;
}

LoggedError read_relocation_error(const LogText& log, Span span) {
  std::string symbol = log.symbol_after(span.end);
  std::string version = log.skip(span.end, "version", 1) ? log.name_after(span.end) : "";
  if (!log.skip(span.end, "not defined in file")) {
    return {};
  }
  return missing_symbol(file_before(log, span.begin + 1), std::move(symbol), std::move(version),
                        log.name_after(span.end));
}

LoggedError read_musl_relocation(const LogText& log, Span span) {
  std::string object = log.name_after(span.end, ':');
  log.skip(span.end, ":");
  if (log.skip(span.end, "unsupported relocation type")) {
    return {.code = Code::bad_library,
            .library = object,
            .meaning = "The file has a relocation that musl lacks, such as glibc's indirect functions"};
  }
  if (log.skip(span.end, "relro protection failed") || log.skip(span.end, "cannot allocate tlsdesc")) {
    return {.code = Code::load_refused,
            .library = object,
            .meaning = "The system denied musl's loader memory, or a change of its protection"};
  }
  std::string symbol = log.symbol_after(span.end);
  if (log.skip(span.end, ": initial-exec tls")) {
    return {.code = Code::static_tls,
            .object = object,
            .meaning = "musl cannot open a library that uses initial-exec TLS"};
  }
  LoggedError error = missing_symbol(std::move(object), std::move(symbol), "", "");
  error.meaning += ", or for glibc and not for musl";
  return error;
}

LoggedError read_musl_library(const LogText& log, Span span) {
  std::string library = log.name_after(span.end, ':');
  if (log.skip(span.end, ": exec format error")) {
    return {.code = Code::bad_library,
            .library = library,
            .meaning = library + " is not a shared library that musl can load"};
  }
  return missing_library(std::move(library),
                         log.skip(span.end, "(needed by", 40) ? log.name_after(span.end, ')') : "");
}

LoggedError read_missing_version(const LogText& log, Span span) {
  std::string version = log.name_before(span.begin);
  span.begin -= span.begin > 0 ? 1 : 0;  // The opening quote.
  log.name_before(span.begin);
  std::string library = file_before(log, span.begin);
  std::string object = log.name_after(span.end, ')');
  std::string meaning =
      fmt::format("{} needs version {}, and the {} that was loaded is older than that", asker(object),
                  version, library.empty() ? "library" : fs::name_of(library));
  return {Code::version_not_found, std::move(object), std::move(library), "",
          std::move(version),      std::move(meaning)};
}

LoggedError read_cannot_open(const LogText& log, Span span) {
  if (log.skip(span.end, "): ignored")) {
    return {};
  }
  LoggedError error = missing_library(log.name_before(span.begin));
  if (log.skip(span.end, ": permission denied")) {
    error.meaning = "The user may not read " + error.library + ", or a folder above it";
  } else if (log.skip(span.end, ": too many open files")) {
    error.meaning =
        "The process had no file descriptor left to open " + error.library + " with: look at ulimit -n";
  }
  return error;
}

LoggedError read_musl_program(const LogText& log, Span span) {
  return {.code = Code::bad_library,
          .library = file_before(log, span.begin),
          .meaning = "musl's loader cannot start the file: it is static, damaged or for another machine"};
}

LoggedError read_musl_dlsym(const LogText& log, Span span) {
  const std::string symbol = log.symbol_after(span.end);
  // macOS words its failures alike, with an underscore before each name.
  return log.skip(span.end, "referenced from") ? LoggedError() : missing_symbol("", symbol, "", "");
}

LoggedError read_module_export(const LogText& log, Span span) {
  const std::string function = log.symbol_after(span.end);
  return {.code = Code::bad_module,
          .symbol = function,
          .meaning = "The extension module lacks " + function +
                     ": its file was renamed, it was built for Python 2, or it is a plain library"};
}

LoggedError read_openssl(const LogText& log, Span span) {
  const std::string built = log.symbol_after(span.end);
  const std::string loaded = log.skip(span.end, ", you have") ? log.symbol_after(span.end) : "";
  return {.code = loaded.empty() ? std::nullopt : std::optional(Code::release_mismatch),
          .library = "libcrypto.so",
          .version = built,
          .meaning = fmt::format(
              "The program was built against OpenSSL {} and loaded {}, which it refuses. Most often "
              "LD_LIBRARY_PATH leads to another installation's copy",
              built, loaded)};
}

LoggedError read_stub_loader(const LogText& log, Span span) {
  return {.code = Code::interpreter_not_found,
          .object = log.name_after(span.end),
          .meaning =
              "The program was built for another distribution, and NixOS has only a stub where it looks "
              "for its loader"};
}

LoggedError read_unwinder(const LogText& /*log*/, Span /*span*/) { return missing_library("libgcc_s.so.1"); }

LoggedError read_other_node(const LogText& log, Span span) {
  const std::vector<std::string> paths = log.paths_before(span.begin);
  const std::string built = log.skip(span.end, "node_module_version", 20) ? log.release_after(span.end) : "";
  return {.code = Code::other_node,
          .object = !paths.empty() && paths[0].ends_with(".node") ? paths[0] : "",
          .version = built,
          .meaning = "The addon was built for another release of Node, and must be built again"};
}

constexpr auto kPatterns = std::to_array<Pattern>({
    {"ined symbol:", read_undefined_symbol},
    {": symbol", read_relocation_error},
    {"not found (required by", read_missing_version},
    {"cannot open shared object file", read_cannot_open},
    {"error relocating", read_musl_relocation},
    {"error loading shared library", read_musl_library},
    {"not a valid dynamic program", read_musl_program},
    {"symbol not found:", read_musl_dlsym},
    {"does not define module export function (", read_module_export},
    {"openssl version mismatch. built against", read_openssl},
    {"libgcc_s.so.1 must be installed for", read_unwinder},
    {"was compiled against a different node.js version", read_other_node},
    {"could not start dynamically linked executable:", read_stub_loader},
});

constexpr auto kLibrary = &LoggedError::library;
constexpr std::string_view kOtherMachine =
    "The file is built for another system or byte order, or its header is damaged";
constexpr std::string_view kDamaged =
    "The file's tables are damaged, often by a cut-off copy, or by strip after patchelf";
constexpr std::string_view kNoMemory =
    "The loader ran out of memory: look at ulimit -v and the container's limit";
constexpr std::string_view kDenied =
    "The system denied a change of memory protection, as SELinux or a sandbox may";
constexpr std::string_view kNoLibrary =
    "The file is a program or an object file, and cannot be loaded as a library";
constexpr std::string_view kBadStart =
    "The extension module's own start-up failed, most often as it was built against another release of a "
    "package that it imports";
constexpr std::string_view kBadDefinition =
    "The extension module's definition is one that this Python does not accept, so it was built for another";

// tools/make-translation-table reads the phrases from here.
constexpr auto kPhrases = std::to_array<Phrase>({
    {"file too short", Code::bad_library,
     "The file is empty or cut off, as a flattened symlink or a failed copy is", kLibrary},
    {"invalid elf header", Code::bad_library,
     "The file is no ELF library: a git-lfs pointer, a linker script or one for another system", kLibrary},
    {"cannot read file data", Code::bad_library, "The path is a folder, or the disk could not be read",
     kLibrary},
    {"cannot stat shared object", Code::bad_library,
     "The file opened and could not be examined, as on a stale network mount", kLibrary},
    {"wrong elf class", Code::library_not_found,
     "The only copy that the loader found is for the other word size", kLibrary},
    {"elf file data encoding not", Code::bad_library, kOtherMachine, kLibrary},
    {"elf file os abi invalid", Code::bad_library, kOtherMachine, kLibrary},
    {"elf file abi version invalid", Code::bad_library, kOtherMachine, kLibrary},
    {"elf file version", Code::bad_library, kOtherMachine, kLibrary},
    {"nonzero padding in e_ident", Code::bad_library, kOtherMachine, kLibrary},
    {"elf file's phentsize not the expected size", Code::bad_library, kDamaged, kLibrary},
    {"elf load command a", Code::bad_library,
     "The file's segments do not fit this kernel's page size, or were damaged by strip after patchelf",
     kLibrary},
    {"object file has no loadable segments", Code::bad_library, kDamaged, kLibrary},
    {"object file has no dynamic section", Code::bad_library,
     "The file is static, or holds only debugging information", kLibrary},
    {"unsupported version 0 of ver", Code::bad_library, kDamaged, kLibrary},
    {"unexpected reloc type", Code::bad_library,
     "The file has a relocation that the loader does not know: it is damaged, or not position-independent",
     kLibrary},
    {"unexpected plt reloc type", Code::bad_library, kDamaged, kLibrary},
    {"only et_dyn and et_exec can be loaded", Code::bad_library, kNoLibrary, kLibrary},
    {"cannot dynamically load", Code::bad_library, kNoLibrary, kLibrary},
    {"shared object cannot be dlopen()ed", Code::bad_library,
     "The library is linked with -z nodlopen, so only a program's start-up can load it", kLibrary},
    {"dt_relr without glibc_abi_dt_relr", Code::bad_library,
     "The file has packed relocations and does not say so, as from an old lld", kLibrary},
    {"rebuild shared object with", Code::bad_library,
     "The process uses control-flow protection, which the library was built without", kLibrary},
    {"loader cannot load itself", Code::bad_library, "The loader was given itself as the program"},
    {"dst not allowed in suid/sgid programs", Code::library_not_found,
     "A privileged program may not name a library through $ORIGIN", kLibrary},
    {"empty dynamic string token substitution", Code::library_not_found,
     "A library is named through $ORIGIN or the like, which has no value here, as without /proc", kLibrary},
    {"cannot allocate memory in static tls block", Code::static_tls,
     "The library was opened too late to get the thread-local storage that it needs. Loading it first helps",
     kLibrary},
    {"cannot load any more object with static tls", Code::static_tls,
     "Too many libraries use static thread-local storage. Loading this one earlier helps", kLibrary},
    {"cannot enable executable stack", Code::executable_stack,
     "The library wants an executable stack, which glibc refuses from 2.41 on", kLibrary},
    {"cpu isa level is lower than required", Code::isa_level, "The file was built for a newer CPU", kLibrary},
    {"fatal glibc error: cpu does not support", Code::isa_level,
     "The C library was built for a newer CPU, or a virtual machine hides its features"},
    {"inconsistency detected by ld.so", Code::loader_assertion,
     "The loader aborted: a file is damaged, or the loader and libc are of two releases"},
    {"no version information available", Code::no_version_information,
     "The library that was loaded is another build than the one linked against", kLibrary},
    {"cannot be preloaded", Code::preload_ignored,
     "A library named for preloading could not be loaded, and was ignored"},
    {"failed to map segment from shared object", Code::load_refused,
     "The file lies on a noexec mount, as /tmp often is, or memory ran out", kLibrary},
    {"cannot map zero-fill pages", Code::load_refused, kNoMemory, kLibrary},
    {"cannot create shared object descriptor", Code::load_refused, kNoMemory, kLibrary},
    {"cannot create search path array", Code::load_refused, kNoMemory, kLibrary},
    {"cannot create cache for search path", Code::load_refused, kNoMemory, kLibrary},
    {"cannot create runpath/rpath copy", Code::load_refused, kNoMemory, kLibrary},
    {"cannot create scope list", Code::load_refused, kNoMemory, kLibrary},
    {"cannot create tls data structures", Code::load_refused, kNoMemory, kLibrary},
    {"cannot extend global scope", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate name record", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate dependency", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate symbol search list", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate version reference table", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate address lookup data", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate memory for program header", Code::load_refused, kNoMemory, kLibrary},
    {"cannot allocate memory for thread-local data", Code::load_refused, kNoMemory},
    {"cannot set up thread-local storage", Code::load_refused,
     "The kernel or a sandbox refused the first thread's storage"},
    {"bytes thread-local storage:", Code::load_refused, kNoMemory},
    {"error allocating constructor queue", Code::load_refused, kNoMemory},
    {"error preparing lazy relocation for", Code::load_refused, kNoMemory},
    {"cannot change memory protections", Code::load_refused, kDenied, kLibrary},
    {"cannot apply additional memory protection after relocation", Code::load_refused, kDenied, kLibrary},
    {"cannot make segment writable for relocation", Code::load_refused, kDenied, kLibrary},
    {"cannot restore segment prot after reloc", Code::load_refused, kDenied, kLibrary},
    {"cannot close file descriptor", Code::load_refused,
     "The file could not be closed after it was mapped, as on a failing network mount", kLibrary},
    {"invalid mode for dlopen()", Code::load_refused, "The caller gave dlopen neither RTLD_LAZY nor RTLD_NOW",
     kLibrary},
    {"no more namespaces available for dlmopen()", Code::load_refused,
     "The process has used all of the loader's 16 namespaces", kLibrary},
    {"invalid target namespace in dlmopen()", Code::load_refused,
     "The caller gave dlmopen a namespace that does not exist", kLibrary},
    {"failed without raising an exception", Code::bad_module, kBadStart},
    {"failed without setting an exception", Code::bad_module, kBadStart},
    {"raised unreported exception", Code::bad_module, kBadStart},
    {"returned uninitialized object", Code::bad_module, kBadDefinition},
    {"did not return an extension module", Code::bad_module, kBadDefinition},
    {"did not return pymoduledef", Code::bad_module, kBadDefinition},
    {"uses unknown slot id", Code::bad_module, kBadDefinition},
    {"does not support loading in subinterpreters", Code::bad_module,
     "The extension module can be imported only by a process's main interpreter"},
});

}  // namespace

Messages loader_messages() { return {kPatterns, kPhrases}; }

}  // namespace elfcheck::logs
