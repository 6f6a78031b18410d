// Lets each level of an archive add its own name to an error from the level below.
#pragma once

#include <string>

#include "support/failure.hpp"

namespace elfcheck::archive {

/// Runs `work`, and puts `name` in front of a Failure. Names come from the input, so control characters
/// are replaced to keep the message one line.
template <typename Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    std::string message = name + ": " + failure.what();
    for (char& c : message) {
      c = static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
    }
    throw Failure(message);
  }
}

}  // namespace elfcheck::archive
