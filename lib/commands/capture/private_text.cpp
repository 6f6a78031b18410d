#include "capture/private_text.hpp"

#include "fs/excerpt.hpp"
#include "python/import_lines.hpp"
#include "python/site.hpp"
#include "python/syntax/encoding.hpp"

namespace elfcheck::capture {
namespace {

using python::cut::CutSource;
using python::cut::Literal;
using Kind = Piece::Kind;

bool may_be_private(std::string_view kind) {
  return kind == python::kSourceKind || kind == python::kPathFileKind ||
         kind.starts_with(python::kEmbeddedImportsKind);
}

/// Of Cython, the check reads only the imports at the top level.
CutSource source_of(const std::string& path, const std::string& text) {
  if (path.ends_with(".pyx")) {
    return CutSource(python::import_lines(python::syntax::decoded_source(text)));
  }
  return CutSource(text);
}

}  // namespace

/// Applies a selection to one file or variable.
class PrivateText::Chooser final : public python::cut::Keeper {
 public:
  /// `file` is set for a source file, of which coverage is known.
  Chooser(const PrivateText& all, std::string name, std::optional<FileId> file, const Selection& selection,
          std::vector<Piece>* met)
      : all_(all), name_(std::move(name)), file_(file), selection_(selection), met_(met) {}

  bool keeps_statement(std::size_t index, std::uint32_t line) override {
    return (!file_ || all_.coverage_->has_run(*file_, line)) && keeps({Kind::statement, name_, index});
  }

  std::optional<std::string> literal(const Literal& literal) override {
    return value(Kind::literal, literal);
  }

  std::optional<std::string> value(Kind kind, const Literal& literal) {
    if (all_.vocabulary_.is_public(literal.written)) {
      return std::string(literal.written);
    }
    if (!keeps({kind, name_, literal.index})) {
      return std::nullopt;
    }
    if (literal.kind == Literal::Kind::number) {
      return keeps({Kind::word, std::string(literal.written)}) ? std::optional<std::string>(literal.written)
                                                               : std::nullopt;
    }
    // Code may need no more of a token than that it is set, or of a URL than its scheme.
    return with_words_replaced(literal, [&](std::string_view word) {
      return keeps({Kind::word, std::string(word)}) ? std::string(word) : all_.vocabulary_.pseudonym_of(word);
    });
  }

 private:
  bool keeps(const Piece& piece) {
    if (met_ != nullptr) {
      met_->push_back(piece);
    }
    return selection_.keeps(piece);
  }

  const PrivateText& all_;
  std::string name_;
  std::optional<FileId> file_;
  const Selection& selection_;
  std::vector<Piece>* met_;
};

class PrivateText::CutFile final : public fs::SnapshotFile {
 public:
  CutFile(const PrivateText& all, const Selection& selection, FileId id, std::shared_ptr<const File> file)
      : all_(all), selection_(selection), id_(id), file_(std::move(file)) {}

  std::uint64_t size() const override { return file_->size(); }
  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    return file_->read(offset, buffer);
  }
  std::optional<std::string> summary(const fs::Summariser& summariser) const override {
    return fs::summary_of(*file_, summariser);
  }
  IoResult<std::string> excerpt(const fs::Excerpt& wanted) const override {
    IoResult<std::string> text = fs::excerpt_of(*file_, wanted);
    if (!text || !may_be_private(wanted.kind)) {
      return text;
    }
    return all_.cut_excerpt(id_, wanted.kind, *text, selection_, nullptr);
  }

 private:
  const PrivateText& all_;
  const Selection& selection_;
  FileId id_;
  std::shared_ptr<const File> file_;
};

class PrivateText::CutFileSystem final : public FileSystem {
 public:
  CutFileSystem(const PrivateText& all, Selection selection, std::shared_ptr<const FileSystem> files)
      : all_(all), selection_(std::move(selection)), files_(std::move(files)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    IoResult<FileStatus> found = files_->status(path);
    // Under its own identity, a cut file would be taken for the whole one that has been parsed already.
    if (found && all_.paths_.contains(found->id)) {
      found->id.device ^= std::uint64_t{1} << 62U;
    }
    return found;
  }
  IoResult<std::string> read_link(const std::string& path) const override { return files_->read_link(path); }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return files_->list(path);
  }

  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    auto file = files_->open(path);
    const auto found = files_->status(path);
    if (!file || !found || !all_.own_files_->includes(path, found->id)) {
      return file;
    }
    return {std::make_shared<CutFile>(all_, selection_, found->id, *std::move(file))};
  }

 private:
  const PrivateText& all_;
  Selection selection_;
  std::shared_ptr<const FileSystem> files_;
};

PrivateText::PrivateText(const target::RecordedTarget& recorded, const snapshots::Recorder& recorder,
                         const OwnFiles* own_files)
    : own_files_(own_files), coverage_(recorded.subjects.begin()->second.coverage) {
  for (const snapshots::Recorder::TakenExcerpt& taken : recorder.excerpts()) {
    vocabulary_.add_public_words(taken.path);
    if (own_files == nullptr || !may_be_private(taken.kind) || !own_files->includes(taken.path, taken.id)) {
      continue;
    }
    paths_.try_emplace(taken.id, taken.path);
    own_excerpts_.push_back({taken.id, taken.kind, std::string(taken.text)});
    if (taken.kind == python::kSourceKind) {
      sources_.emplace(taken.id, source_of(taken.path, own_excerpts_.back().text));
    }
  }
  for (const auto& [question, subject] : recorded.subjects) {
    for (const auto& [name, value] :
         subject.other_variables ? subject.other_variables->found() : Variables()) {
      if (!is_switch(value) && value != kWithheldValue) {
        variables_.emplace(name, value);
      }
    }
  }
}

void PrivateText::learn_from(const std::vector<std::string>& reports) {
  for (const std::string& report : reports) {
    vocabulary_.add_report(report);
  }
  for (const std::string& name : coverage_->names()) {
    vocabulary_.add_public_words(name);
  }
  imported_names_.merge(coverage_->names_of_modules());
  for (const auto& [id, source] : sources_) {
    // Code names its own functions in strings, for getattr and __all__.
    for (const std::string_view name : source.bound_names()) {
      vocabulary_.add_public_words(name);
    }
    for (const std::string_view name : source.imported_names()) {
      imported_names_.emplace(name);
    }
  }
  for (const Piece& word :
       pieces_of(Kind::word, {.whole_kinds = {Kind::statement, Kind::variable, Kind::literal}})) {
    vocabulary_.add_private_word(word.name);
  }
}

std::string PrivateText::cut_excerpt(const FileId& id, const std::string& kind, const std::string& text,
                                     const Selection& selection, std::vector<Piece>* met) const {
  // Cutting may lead the check to a file that it did not read before. No selection has a piece of that.
  const auto path = paths_.find(id);
  const std::string name = path == paths_.end() ? "" : path->second;
  if (kind == python::kSourceKind) {
    Chooser chooser(*this, name, id, selection, met);
    const auto known = sources_.find(id);
    return known != sources_.end() ? known->second.text(chooser, imported_names_)
                                   : CutSource(text).text(chooser, imported_names_);
  }
  std::vector<std::string> lines;
  std::size_t number = 0;
  for (const std::string_view line : split(text, "\n")) {
    Chooser chooser(*this, name + ":" + std::to_string(++number), std::nullopt, selection, met);
    if (kind == python::kPathFileKind && python::is_code_line(line)) {
      const std::string code = CutSource(std::string(line)).text(chooser, {});
      lines.emplace_back(python::is_code_line(code) ? trim(code) : "import # has a syntax error");
    } else if (const std::string_view module = line.substr(line.find(' ') + 1);
               kind == python::kPathFileKind || number == 1 ||
               chooser.literal({.written = module}) == module) {
      // A constant of an extension module that may name an import is of no use under a made-up name.
      lines.emplace_back(line);
    }
  }
  return join(lines, "\n");
}

std::string PrivateText::cut_variable(const std::string& name, const std::string& value,
                                      const Selection& selection, std::vector<Piece>* met) const {
  if (is_switch(value) || value == kWithheldValue) {
    return value;
  }
  return Chooser(*this, name, std::nullopt, selection, met)
      .value(Kind::variable, {.written = value})
      .value_or(kWithheldValue);
}

std::vector<Piece> PrivateText::pieces_of(Kind kind, Selection selection) const {
  selection.whole_kinds.insert(kind);
  std::vector<Piece> met;
  for (const auto& [name, value] : variables_) {
    cut_variable(name, value, selection, &met);
  }
  for (const OwnExcerpt& each : own_excerpts_) {
    cut_excerpt(each.id, each.kind, each.text, selection, &met);
  }
  std::set<Piece> seen;
  std::erase_if(met, [&](const Piece& piece) { return piece.kind != kind || !seen.insert(piece).second; });
  return met;
}

bool PrivateText::cuts_source(const Selection& selection) const {
  class KeepsAll final : public python::cut::Keeper {
   public:
    bool keeps_statement(std::size_t /*index*/, std::uint32_t /*line*/) override { return true; }
    std::optional<std::string> literal(const Literal& literal) override {
      return std::string(literal.written);
    }
  } keeps_all;
  return std::ranges::any_of(sources_, [&](const auto& each) {
    return cut_excerpt(each.first, python::kSourceKind, {}, selection, nullptr) !=
           each.second.text(keeps_all, imported_names_);
  });
}

target::RecordedTarget PrivateText::apply(target::RecordedTarget recorded, const Selection& selection) const {
  std::shared_ptr<const FileSystem> files = recorded.subjects.begin()->second.files;
  if (own_files_ != nullptr) {
    files = std::make_shared<CutFileSystem>(*this, selection, std::move(files));
  }
  for (auto& [question, subject] : recorded.subjects) {
    subject.files = files;
    if (subject.other_variables) {
      subject.other_variables =
          subject.other_variables->with_values([&](const std::string& name, const std::string& value) {
            return cut_variable(name, value, selection, nullptr);
          });
    }
  }
  return recorded;
}

}  // namespace elfcheck::capture
