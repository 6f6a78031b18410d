// glibc's static thread-local storage.
//
// Code of the initial-exec model finds its variables at a fixed distance from the thread pointer, so their
// block must lie in the area that every thread gets when it is created. That area is sized at start-up: the
// blocks of all objects loaded then, and a small reserve. Each dlopen that needs a fixed distance takes a
// whole block from the reserve, and fails once that is used up.
#pragma once

#include <cstdint>
#include <vector>

#include "elf/object.hpp"
#include "loader/record.hpp"
#include "loader/traits.hpp"

namespace elfcheck::loader {

class StaticTls {
 public:
  /// `optional` is the share of the reserve that TLS descriptors may take, which they do only for speed.
  void lay_out(const Traits& traits, const std::vector<LoadedObject>& start_up, std::uint64_t namespaces,
               std::uint64_t optional);

  /// For an object that dlopen loaded. True if it has its place, now or from before.
  bool place(ObjectId id, const elf::Object& file, bool optional);
  /// Gives back what a failed dlopen took for the objects from `first` on.
  void release_from(ObjectId first);
  std::uint64_t spare() const { return size_ - used_; }
  /// Those that have taken room from the reserve.
  std::vector<ObjectId> placed_objects() const;

 private:
  struct Placed {
    ObjectId object;
    /// Distances from the thread pointer.
    std::uint64_t near;
    std::uint64_t far;
  };

  bool below_ = true;
  std::uint64_t used_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t alignment_ = 1;
  std::uint64_t optional_ = 0;
  std::vector<Placed> placed_;
};

/// The room that the file's block takes, with the most padding that its alignment can need.
std::uint64_t most_static_tls_for(const elf::Object& file);

}  // namespace elfcheck::loader
