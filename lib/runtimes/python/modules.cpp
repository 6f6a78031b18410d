#include "python/modules.hpp"

#include <algorithm>
#include <unordered_set>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "python/import_lines.hpp"
#include "python/package.hpp"
#include "python/syntax/encoding.hpp"
#include "python/syntax/prose.hpp"
#include "python/zipped.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

using Entries = std::vector<DirectoryEntry>;

Entries::const_iterator first_from(const Entries& entries, const std::string& name) {
  return std::ranges::lower_bound(entries, name, {}, &DirectoryEntry::name);
}

const DirectoryEntry* entry_named(const Entries& entries, const std::string& name) {
  const auto found = first_from(entries, name);
  return found != entries.end() && found->name == name ? &*found : nullptr;
}

std::string without_suffixes(std::string_view path) {
  return std::string(path.substr(0, path.find('.', path.rfind('/') + 1)));
}

/// As a whole word, and not as an attribute of something else.
bool has_plain_word(std::string_view code, std::string_view word) {
  for (std::size_t at = code.find(word); at != std::string_view::npos; at = code.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || (!is_identifier_character(code[at - 1]) && code[at - 1] != '.')) &&
        (end == code.size() || !is_identifier_character(code[end]))) {
      return true;
    }
  }
  return false;
}

std::string top_level_imports(std::string bytes) {
  return import_lines(syntax::decoded_source(std::move(bytes)));
}

/// What a snapshot holds of a source file.
IoResult<std::string> abridge(const File& file) {
  const IoResult<std::string> bytes = fs::read_range(file, 0, Modules::kMaxSourceSize);
  if (!bytes) {
    return bytes.error();
  }
  // A stray triple quote can make the search for imports in a .pyx file take prose for code. The prose then
  // stays, so that the replay sees the same.
  std::string code = syntax::without_prose(*bytes);
  return trim(top_level_imports(code), "\n") == trim(top_level_imports(*bytes), "\n") ? code : *bytes;
}

IoResult<std::string> read_code(const fs::View& view, const std::string& path) {
  const auto file = view.open(path);
  if (!file || (*file)->size() > Modules::kMaxSourceSize) {
    return file ? std::errc::file_too_large : file.error();
  }
  // Taking the prose out costs time, and only a snapshot gains by it.
  const auto* recorded = dynamic_cast<const fs::SnapshotFile*>(file->get());
  return recorded != nullptr ? recorded->excerpt({kSourceKind, abridge})
                             : fs::read_range(**file, 0, Modules::kMaxSourceSize);
}

}  // namespace

bool is_standard_module(std::string_view name) {
  constexpr std::string_view kNames =
      " __future__ _abc _aix_support _android_support _ast _asyncio _bisect _blake2 _bootsubprocess _bz2 "
      "_codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _collections "
      "_collections_abc _colorize _compat_pickle _compression _contextvars _crypt _csv _ctypes _curses "
      "_curses_panel _datetime _dbm _decimal _elementtree _frozen_importlib _frozen_importlib_external "
      "_functools _gdbm _hashlib _heapq _hmac _imp _interpchannels _interpqueues _interpreters _io "
      "_ios_support _json _locale _lsprof _lzma _markupbase _md5 _multibytecodec _multiprocessing _opcode "
      "_opcode_metadata _operator _osx_support _pickle _posixshmem _posixsubprocess _py_abc _pydatetime "
      "_pydecimal _pyio _pylong _pyrepl _queue _random _remote_debugging _sha1 _sha2 _sha256 _sha3 "
      "_sha512 _signal _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string _strptime "
      "_struct _suggestions _symtable _sysconfig _thread _threading_local _tkinter _tokenize _tracemalloc "
      "_types _typing _uuid _warnings _weakref _weakrefset _zoneinfo _zstd abc aifc annotationlib "
      "argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii binhex bisect "
      "builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys "
      "compileall compression concurrent configparser contextlib contextvars copy copyreg crypt csv "
      "ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email encodings "
      "ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc "
      "genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http imaplib "
      "imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging "
      "lzma mailbox mailcap marshal math mimetypes mmap modulefinder multiprocessing netrc nis nntplib "
      "ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools "
      "pipes pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile "
      "pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy "
      "sched secrets select selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket "
      "socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string "
      "stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib "
      "tempfile termios textwrap threading time timeit tkinter token tokenize tomllib trace traceback "
      "tracemalloc tty turtle types typing unicodedata unittest urllib uu uuid venv warnings wave weakref "
      "webbrowser wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo ";
  static const auto names = [&] {
    const std::vector<std::string_view> each = split(trim(kNames), " ");
    return std::unordered_set(each.begin(), each.end());
  }();
  return names.contains(name);
}

bool is_built_in(std::string_view name) {
  // The C modules without an underscore, as zipimport was up to 3.7. Any other name would have a source file
  // if this release had it.
  constexpr std::string_view kPlainNames =
      " array atexit audioop binascii cmath errno faulthandler fcntl gc grp itertools marshal math mmap "
      "posix pwd pyexpat resource select spwd syslog termios time unicodedata zipimport zlib ";
  return name.starts_with('_') || contains(kPlainNames, " " + std::string(name) + " ");
}

std::optional<Modules::Zipped> Modules::zipped_at(std::string_view path) const {
  std::string_view archive = path;
  auto found = view_.resolve(archive);
  while (!found && found.error() == std::errc::not_a_directory && contains(archive, "/")) {
    archive = archive.substr(0, archive.rfind('/'));
    found = if_known([&] { return view_.resolve(archive); }, found);
  }
  if (!found || found->status.type != FileType::regular) {
    return found || found.error() != std::errc::not_a_directory ? std::nullopt : std::optional(Zipped());
  }
  const auto& files = zips_.get(archive, [&]() -> std::unique_ptr<const fs::MemoryFileSystem> {
    const auto file = if_known([&] { return view_.open(archive); },
                               IoResult<std::shared_ptr<const File>>(std::errc::io_error));
    return file ? read_zipped_modules(**file) : nullptr;
  });
  return Zipped{files.get(), fs::normalise("/" + std::string(path.substr(archive.size())))};
}

const std::optional<Entries>& Modules::listing(const std::string& folder) const {
  const auto list = [&]() -> std::optional<Entries> {
    auto entries = view_.list(folder.empty() ? "." : folder);
    if (!entries && entries.error() == std::errc::not_a_directory) {
      if (const std::optional<Zipped> zipped = zipped_at(folder); zipped && zipped->files != nullptr) {
        entries = zipped->files->list(zipped->path);
      }
    }
    return entries ? *std::move(entries) : Entries();
  };
  return listings_.get(folder, [&] { return if_recorded(list, std::optional<Entries>()); });
}

std::optional<FoundModule> Modules::find_file(const std::string& folder, const std::string& stem) const {
  const std::optional<Entries>& entries = listing(folder);
  if (!entries) {
    return FoundModule{FoundModule::Kind::opaque, fs::join_path(folder, stem)};
  }
  const auto has_file = [&](const std::string& suffix) {
    const DirectoryEntry* entry = entry_named(*entries, stem + suffix);
    return entry != nullptr &&
           (entry->type == FileType::regular ||
            (entry->type == FileType::symlink && view_.is_file(fs::join_path(folder, entry->name))));
  };
  if (const auto first = first_from(*entries, stem + ".");
      first == entries->end() || !first->name.starts_with(stem + ".")) {
    return std::nullopt;
  }
  for (const std::string& suffix : environment_.extension_suffixes) {
    if (has_file(suffix)) {
      return FoundModule{FoundModule::Kind::extension, fs::join_path(folder, stem + suffix)};
    }
  }
  for (const auto& [suffix, kind] :
       {std::pair(".py", FoundModule::Kind::source), std::pair(".pyc", FoundModule::Kind::opaque)}) {
    if (has_file(suffix)) {
      return FoundModule{kind, fs::join_path(folder, stem + suffix)};
    }
  }
  return std::nullopt;
}

std::optional<FoundModule> Modules::find(const std::vector<std::string>& folders,
                                         const std::string& name) const {
  return if_recorded([&] { return search(folders, name); },
                     std::optional(FoundModule{FoundModule::Kind::opaque}));
}

std::optional<FoundModule> Modules::search(const std::vector<std::string>& folders,
                                           const std::string& name) const {
  FoundModule portions{FoundModule::Kind::namespace_package};
  for (const std::string& folder : folders) {
    const std::optional<Entries>& entries = listing(folder);
    if (!entries && !is_standard_module(name) && folders.size() > 1) {
      continue;
    }
    const DirectoryEntry* entry = entries ? entry_named(*entries, name) : nullptr;
    const std::string path = entry != nullptr ? fs::join_path(folder, name) : "";
    const bool is_folder =
        entry != nullptr && (entry->type == FileType::directory ||
                             (entry->type == FileType::symlink && view_.is_directory(path)));
    if (std::optional<FoundModule> package = is_folder ? find_file(path, "__init__") : std::nullopt) {
      package->folders = {path};
      return package;
    }
    if (std::optional<FoundModule> module = find_file(folder, name)) {
      return module;
    }
    if (is_folder) {
      portions.folders.push_back(path);
    }
  }
  return portions.folders.empty() ? std::nullopt : std::optional(portions);
}

std::set<std::string> Modules::names_in(const std::vector<std::string>& folders) const {
  std::set<std::string> names;
  for (const std::string& folder : folders) {
    for (const DirectoryEntry& entry : listing(folder).value_or(Entries())) {
      const std::string name = entry.name.substr(0, entry.name.find('.'));
      const bool is_module = entry.name.ends_with(".py") || entry.name.ends_with(".so") ||
                             (entry.type == FileType::directory && name == entry.name);
      if (is_module && is_identifier(name)) {
        names.insert(name);
      }
    }
  }
  return names;
}

std::string Modules::lost_file(const std::vector<std::string>& folders, const std::string& name) const {
  const StringMap<std::string>& recorded = recorded_.get("", [&] {
    StringMap<std::string> files;
    for (const installed::Distribution& distribution : environment_.distributions) {
      for (const installed::RecordedFile& library : distribution.libraries) {
        if (library.path.ends_with(".so") && std::ranges::count(fs::name_of(library.path), '.') <= 2) {
          files.emplace(without_suffixes(library.path), library.path);
        }
      }
    }
    return files;
  });
  for (const std::string& folder : folders) {
    if (const std::optional<Entries>& entries = listing(folder)) {
      for (auto entry = first_from(*entries, name + ".");
           entry != entries->end() && entry->name.starts_with(name + "."); ++entry) {
        // With a further dot, it is one of several variants, among which the package's own code chooses.
        if ((entry->name.ends_with(".so") || entry->name.ends_with(".pyd")) &&
            std::ranges::count(entry->name, '.') <= 2) {
          return fs::join_path(folder, entry->name);
        }
      }
    }
    if (const auto listed = recorded.find(fs::join_path(folder, name)); listed != recorded.end()) {
      return listed->second;
    }
  }
  return {};
}

Source Modules::read_source(const std::string& path) const {
  Source source{path};
  IoResult<std::string> text = std::string();
  if (!as_far_as_recorded([&] { text = read_code(view_, path); })) {
    source.is_unrecorded = true;
    return source;
  }
  if (!text && text.error() == std::errc::not_a_directory) {
    const std::optional<Zipped> zipped = zipped_at(path);
    if (const auto file =
            zipped && zipped->files != nullptr ? zipped->files->open(zipped->path) : text.error()) {
      text = fs::read_range(**file, 0, (*file)->size());
    }
  }
  if (!text) {
    source.problem = describe(text.error());
    return source;
  }
  if (text->starts_with(kBrokenSourceMark)) {
    source.problem = text->substr(kBrokenSourceMark.size());
    return source;
  }
  if (coverage_ != nullptr) {
    const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
    source.lines_run =
        &coverage_->lines_of(view_.resolve(path)->status.id, std::ranges::count_if(*text, is_line_end) + 1);
  }
  if (path.ends_with(".pyx")) {
    text = top_level_imports(*std::move(text));
  }
  source.tree = std::make_unique<Tree>(*std::move(text));
  source.problem = source.tree->error();
  return source;
}

const Modules& Modules::reader_of(const std::string& path) const {
  if (earlier_ == nullptr) {
    return *this;
  }
  return *readers_.get(path, [&] {
    const auto theirs = earlier_->view_.resolve(path);
    const auto own = view_.resolve(path);
    const bool is_same =
        theirs && own && own->status.id == theirs->status.id && own->status.mode == theirs->status.mode;
    return is_same ? &earlier_->reader_of(path) : this;
  });
}

const Source& Modules::source(const std::string& path) const {
  const Modules& reader = reader_of(path);
  return reader.sources_.get(path, [&] { return reader.read_source(path); });
}

const Source* Modules::source_beside(const std::string& extension) const {
  const std::optional<Entries>& entries = listing(std::string(fs::parent_of(extension)));
  for (const char* suffix : {".pyx", ".py"}) {
    const std::string path = without_suffixes(extension) + suffix;
    if (entries && entry_named(*entries, std::string(fs::name_of(path))) != nullptr) {
      const Source& found = source(path);
      return found.tree && found.tree->module() != nullptr ? &found : nullptr;
    }
  }
  return nullptr;
}

const Source& Modules::source_of_line(const StartUpCode& line) const {
  return sources_.get(line.file + "\n" + line.code, [&] {
    auto tree = std::make_unique<Tree>(line.code);
    std::string problem = tree->error();
    return Source{line.file, std::move(tree), std::move(problem)};
  });
}

const std::optional<EmbeddedImports>& Modules::imports_of_extension(const std::string& path,
                                                                    const std::string& module) const {
  if (const Modules& reader = reader_of(path); &reader != this) {
    return reader.imports_of_extension(path, module);
  }
  const auto read = [&] {
    const auto file = view_.open(path);
    return file ? read_embedded_imports(**file, module) : std::nullopt;
  };
  return embedded_.get(path, [&] { return if_recorded(read, std::optional<EmbeddedImports>()); });
}

const NumpyUse& Modules::numpy_use_of(const std::string& extension) const {
  if (const Modules& reader = reader_of(extension); &reader != this) {
    return reader.numpy_use_of(extension);
  }
  const auto read = [&] {
    const auto file = view_.open(extension);
    return file ? read_numpy_use(**file) : NumpyUse();
  };
  return numpy_uses_.get(extension, [&] { return if_recorded(read, NumpyUse()); });
}

bool Modules::may_bind(const std::string& path, std::string_view name) const {
  if (const Modules& reader = reader_of(path); &reader != this) {
    return reader.may_bind(path, name);
  }
  const auto look = [&] {
    if (path.ends_with(".py")) {
      const Source& file = source(path);
      const std::string code = file.tree ? syntax::without_prose(std::string(file.tree->source())) : "";
      // enum's _convert_ binds the constants of an extension module under their own names.
      return !file.tree || has_plain_word(code, name) || contains(code, "._convert_(");
    }
    const auto file = view_.open(path);
    return !file || !is_sure_to_lack(**file, name);
  };
  return possible_names_.get(path + "\n" + std::string(name), [&] { return if_recorded(look, true); });
}

std::vector<std::string> Modules::files_that_mention(const std::string& folder, std::string_view word) const {
  std::vector<std::string> paths;
  for (const DirectoryEntry& entry : listing(folder).value_or(Entries())) {
    if (entry.name.ends_with(".py")) {
      if (const Source& file = source(fs::join_path(folder, entry.name));
          file.tree && contains(file.tree->source(), word) &&
          contains(syntax::without_prose(std::string(file.tree->source())), word)) {
        paths.push_back(file.path);
      }
    }
  }
  return paths;
}

bool Modules::are_of_one_distribution(std::string_view first, std::string_view second) const {
  const auto& owners = owners_.get("", [&] {
    StringMap<const installed::Distribution*> by_module;
    for (const installed::Distribution& distribution : environment_.distributions) {
      for (const installed::RecordedFile& root : distribution.roots) {
        const std::string path = root.path.ends_with("/__init__.py") ? std::string(fs::parent_of(root.path))
                                                                     : without_suffixes(root.path);
        by_module.emplace(fs::name_of(path), &distribution);
      }
    }
    return by_module;
  });
  const auto one = owners.find(first);
  const auto other = owners.find(second);
  return one != other && one != owners.end() && other != owners.end() && one->second == other->second;
}

bool Modules::is_unread_archive(const std::string& entry) const {
  const std::optional<Zipped> zipped = if_recorded([&] { return zipped_at(entry); }, std::optional<Zipped>());
  return zipped && zipped->files == nullptr;
}

bool Modules::is_in_standard_library(std::string_view path) const {
  return !contains(path, "-packages/") &&
         std::ranges::any_of(environment_.standard_folders,
                             [&](const std::string& folder) { return fs::is_within(path, folder); });
}

}  // namespace elfcheck::python
