// The variables that mean nothing to the loader or to Python, but that a package's source may ask for.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "support/variables.hpp"

namespace elfcheck::target {

/// Safe for several threads.
class OtherVariables {
 public:
  /// A snapshot has only the hashes of the names that nothing asked for.
  explicit OtherVariables(Variables values, std::vector<std::string> unheld = {})
      : values_(std::move(values)), unheld_(std::move(unheld)) {}

  std::optional<std::string> find(const std::string& name) const;
  /// The same names with other values, none of which has been found yet.
  std::shared_ptr<const OtherVariables> with_values(
      const std::function<std::string(const std::string& name, const std::string& value)>& replace) const;
  /// What `find` has given so far, which is all that a snapshot needs.
  Variables found() const;
  std::vector<std::string> hashes_of_the_rest() const;

 private:
  Variables values_;
  std::vector<std::string> unheld_;
  mutable std::mutex mutex_;
  mutable Variables found_;
};

}  // namespace elfcheck::target
