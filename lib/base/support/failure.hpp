// The exceptions that end an analysis. They stop at the public API, which turns them into an Error.
#pragma once

#include <stdexcept>

namespace elfcheck {

/// Input that cannot be analysed. The message is one line: the path or option, a colon, the cause.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A question that a snapshot of an earlier format holds no answer to, since its writer read less. The
/// snapshot's filesystem has noted it as a gap by then. It is an exception so that no code can take it for a
/// file that is absent.
class Unrecorded : public Failure {
 public:
  using Failure::Failure;
};

/// A question that a snapshot of this release's format cannot answer, or an image that is read in place and
/// turns out to be damaged. Not a Failure, so that no handler goes on without the answer.
class Unanswerable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What `look` gives, or `otherwise` if an old snapshot does not hold the answer.
template <typename T, typename Look>
T if_recorded(const Look& look, T otherwise) {
  try {
    return look();
  } catch (const Unrecorded&) {
    return otherwise;
  }
}

/// Does as much of the work as an old snapshot allows, and says whether that was all of it.
template <typename Work>
bool as_far_as_recorded(const Work& work) {
  return if_recorded(
      [&] {
        work();
        return true;
      },
      false);
}

/// As if_recorded, for a snapshot of any format. For a question that decides which fix is safe to print, but
/// never a finding.
template <typename T, typename Look>
T if_known(const Look& look, T otherwise) {
  try {
    return if_recorded(look, otherwise);
  } catch (const Unanswerable&) {
    return otherwise;
  }
}

/// This machine has run out of file descriptors, memory or threads. That says nothing about the target, so it
/// is not a Failure, which a handler could turn into a finding.
class Shortage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked to stop. Not a Failure, so that no handler for damaged input swallows it.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace elfcheck
