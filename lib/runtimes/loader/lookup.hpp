// Symbol lookup through the scopes of one object.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

struct Resolution {
  enum class Outcome {
    bound,
    unresolved,
    /// Older glibc reached the file that the Verneed names, and the symbol is not there.
    missing_from_named_file,
    /// glibc found it in the file that the Verneed names, which has no versions at all.
    named_file_unversioned,
  };

  Outcome outcome = Outcome::unresolved;
  ObjectId provider = kNoObject;
  /// Null if the provider is assumed.
  const elf::Symbol* symbol = nullptr;

  bool fails(const Request& request) const {
    return outcome != Outcome::bound && (outcome != Outcome::unresolved || !request.weak);
  }
};

class Scope {
 public:
  /// Scopes grow, so a lazy call may see more than relocation did.
  enum class Moment { at_load, now };

  Scope(const State& state, ObjectId object, Moment moment);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  /// As the loader does it, but for the merging of unique symbols, which never makes a lookup fail.
  Resolution resolve(std::uint32_t reference, const Request& request) const;

  /// In the order of the search. One may stand there twice.
  std::vector<ObjectId> objects() const {
    std::vector<ObjectId> all;
    for (const std::span<const ObjectId> part : parts_) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  /// The object's references, in order, that may fail or that have an effect. All others are sure to resolve.
  std::vector<std::uint32_t> doubtful_references() const;

 private:
  Resolution find_first(const Request& request) const;
  ObjectId find_assumed(const Request& request) const;
  bool contains(ObjectId id) const;
  bool contains(const Satisfaction::Source& source) const;
  ObjectId find_any(const Request& request, ObjectId likely) const;
  Satisfaction find_sources() const;

  const State& state_;
  ObjectId object_;
  const Link& link_;
  std::size_t global_count_;
  std::size_t local_count_;
  std::vector<std::span<const ObjectId>> parts_;
  /// The assumed libraries that the object depends on, once they have been sought.
  mutable std::optional<std::vector<ObjectId>> assumed_dependencies_;
};

/// What the loader says of a reference that fails. A lazy call kills the process in any step.
Problem describe_failure(const State& state, ObjectId object, const Request& request,
                         const Resolution& resolution, bool at_lazy_call);

}  // namespace elfcheck::loader
