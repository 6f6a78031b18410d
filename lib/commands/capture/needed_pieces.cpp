#include "capture/needed_pieces.hpp"

#include <deque>
#include <span>

namespace elfcheck::capture {
namespace {

using Kind = Piece::Kind;
using Pieces = std::span<const Piece>;

class Search {
 public:
  Search(const PrivateText& text, std::size_t trials, const std::function<bool(const Selection&)>& suffices)
      : text_(text), max_trials_(trials), suffices_(suffices) {}

  Selection run() && {
    // Words come first, as they are what a secret is made of.
    for (const Kind kind : {Kind::word, Kind::variable, Kind::statement, Kind::literal}) {
      reduce(kind);
    }
    return std::move(selection_);
  }

 private:
  /// Few pieces are needed, so halving finds them in few trials. Large runs are tried first.
  void reduce(Kind kind) {
    const std::vector<Piece> pieces = text_.pieces_of(kind, selection_);
    selection_.whole_kinds.erase(kind);
    selection_.kept.insert(pieces.begin(), pieces.end());
    trials_ = 0;
    // Each of these holds a piece that is needed.
    std::deque<Pieces> undecided;
    if (!pieces.empty() && !try_without(pieces)) {
      undecided.emplace_back(pieces);
    }
    for (; !undecided.empty(); undecided.pop_front()) {
      const Pieces run = undecided.front();
      if (run.size() == 1) {
        continue;
      }
      if (trials_ + 2 > max_trials_) {
        if (kind == Kind::word) {
          drop(run);
        }
        continue;
      }
      const Pieces first = run.first(run.size() / 2);
      const Pieces second = run.subspan(first.size());
      if (try_without(first)) {
        undecided.push_back(second);
        continue;
      }
      undecided.push_back(first);
      if (!try_without(second)) {
        undecided.push_back(second);
      }
    }
  }

  void drop(Pieces pieces) {
    for (const Piece& piece : pieces) {
      selection_.kept.erase(piece);
    }
  }

  /// Leaves them out if the rest suffices, and says whether it did.
  bool try_without(Pieces pieces) {
    ++trials_;
    drop(pieces);
    if (suffices_(selection_)) {
      return true;
    }
    selection_.kept.insert(pieces.begin(), pieces.end());
    return false;
  }

  const PrivateText& text_;
  std::size_t max_trials_;
  const std::function<bool(const Selection&)>& suffices_;
  Selection selection_ = kAllPieces;
  std::size_t trials_ = 0;
};

}  // namespace

Selection needed_pieces(const PrivateText& text, std::size_t trials,
                        const std::function<bool(const Selection&)>& suffices) {
  return Search(text, trials, suffices).run();
}

}  // namespace elfcheck::capture
