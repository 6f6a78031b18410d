// What libraries say when they meet a second copy of themselves, or lack a part that the loader knows nothing
// of.
#include <array>

#include "logs/log_parser.hpp"

namespace elfcheck::logs {
namespace {

constexpr auto kUsePhrases = std::to_array<Phrase>({
    {"registered more than once", Code::captured_symbols,
     "Two copies of LLVM in one process share their options"},
    {"file already exists in database", Code::captured_symbols,
     "Two copies of generated protobuf code in one process share their table"},
    {"could not load the qt platform plugin", Code::foreign_plug_in,
     "Qt found its platform plug-in and could not use it: it lacks a library, or is linked against another "
     "Qt"},
    {"iconv_open: invalid argument", Code::gconv_missing, "iconv has no module for a character set"},
});

}  // namespace

Messages use_messages() { return {{}, kUsePhrases}; }

}  // namespace elfcheck::logs
