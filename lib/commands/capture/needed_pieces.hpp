// Finds the pieces of private text that a replay needs, by checking the target without them.
#pragma once

#include <functional>

#include "capture/private_text.hpp"

namespace elfcheck::capture {

/// All that the evaluator has run, with its real words.
inline const Selection kAllPieces{
    .whole_kinds = {Piece::Kind::statement, Piece::Kind::variable, Piece::Kind::literal, Piece::Kind::word}};

/// `suffices` says whether a selection gives the reports that kAllPieces does. It is called at most `trials`
/// times for each kind of piece. A word that is undecided by then is replaced, and any other piece stays.
Selection needed_pieces(const PrivateText& text, std::size_t trials,
                        const std::function<bool(const Selection&)>& suffices);

}  // namespace elfcheck::capture
