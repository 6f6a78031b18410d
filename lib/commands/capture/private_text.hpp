// The text that a check reads and that may be a secret: the user's own source, the names in their extension
// modules, and the variables that Python code asks for. It is made of pieces, each of which can be left out.
#pragma once

#include <map>
#include <set>

#include "capture/own_files.hpp"
#include "capture/vocabulary.hpp"
#include "snapshot/recorder.hpp"
#include "target/opened.hpp"

namespace elfcheck::capture {

struct Piece {
  enum class Kind {
    /// One that the evaluator has run, and that the slice of its file does not hold anyway.
    statement,
    /// Without these two, the value is unknown.
    variable,
    literal,
    /// Of a variable or a literal, wherever it stands. Without it, a made-up word takes its place.
    word,
  };
  Kind kind = Kind::statement;
  /// The file, the variable's name, or the word.
  std::string name;
  std::size_t index = 0;

  auto operator<=>(const Piece&) const = default;
};

struct Selection {
  std::set<Piece> kept;
  /// Every piece of these kinds stays too.
  std::set<Piece::Kind> whole_kinds;

  bool keeps(const Piece& piece) const { return whole_kinds.contains(piece.kind) || kept.contains(piece); }
};

/// Its const methods are safe for several threads.
class PrivateText {
 public:
  /// Takes what a first recording of the target has met. Without `own_files`, only variables are private.
  PrivateText(const target::RecordedTarget& recorded, const snapshots::Recorder& recorder,
              const OwnFiles* own_files);

  bool empty() const { return own_excerpts_.empty() && variables_.empty(); }

  /// Takes the reports on the target itself, and must come before the methods below. A literal that a report
  /// shows anyway is not private.
  void learn_from(const std::vector<std::string>& reports);

  /// The pieces of one kind that are in the text if the selection keeps all of that kind.
  std::vector<Piece> pieces_of(Piece::Kind kind, Selection selection) const;
  /// Whether any statement or literal of the user's source is left out or replaced.
  bool cuts_source(const Selection& selection) const;

  /// The target as its snapshot would show it. It must not outlive this object.
  target::RecordedTarget apply(target::RecordedTarget recorded, const Selection& selection) const;

 private:
  class Chooser;
  class CutFile;
  class CutFileSystem;

  struct OwnExcerpt {
    FileId id;
    std::string kind;
    std::string text;
  };

  /// These two note each piece that they meet in `met`, unless that is null.
  std::string cut_excerpt(const FileId& id, const std::string& kind, const std::string& text,
                          const Selection& selection, std::vector<Piece>* met) const;
  std::string cut_variable(const std::string& name, const std::string& value, const Selection& selection,
                           std::vector<Piece>* met) const;

  const OwnFiles* own_files_;
  std::shared_ptr<const python::Coverage> coverage_;
  /// The user's own files that were read.
  std::map<FileId, std::string> paths_;
  std::map<FileId, python::cut::CutSource> sources_;
  std::vector<OwnExcerpt> own_excerpts_;
  std::set<std::pair<std::string, std::string>> variables_;
  StringSet imported_names_;
  Vocabulary vocabulary_;
};

}  // namespace elfcheck::capture
