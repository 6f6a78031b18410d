// The exceptions that end an analysis. They stop at the public API, which turns them into an Error.
#pragma once

#include <stdexcept>

namespace elfcheck {

/// Input that cannot be analysed. The message is one line: the path or option, a colon, the cause.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A question that a snapshot of an earlier format holds no answer to, since its writer read less. What only
/// adds detail to a finding can go on without it, and says so.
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

/// What `look` gives, or `otherwise` if the target is a snapshot that does not hold the answer. For a
/// question that earlier releases did not ask, and that decides which fix is safe to print but never a
/// finding.
template <typename T, typename Look>
T if_known(const Look& look, T otherwise) {
  try {
    return look();
  } catch (const Unrecorded&) {
    return otherwise;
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
