// From the bytes of a source file to the text that the tokenizer reads.
#pragma once

#include <string>

namespace elfcheck::python::syntax {

/// UTF-8 without a byte-order mark, with \n for each line ending. Bytes that cannot be decoded stay as they
/// are: Python may know the encoding, and the code around them is ASCII.
std::string decoded_source(std::string bytes);

}  // namespace elfcheck::python::syntax
