#include "target/other_variables.hpp"

#include "elf/symbol_table.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::target {
namespace {

std::string hash_of(const std::string& name) { return std::to_string(elf::gnu_hash(name)); }

}  // namespace

std::optional<std::string> OtherVariables::find(const std::string& name) const {
  if (has(unheld_, hash_of(name))) {
    throw Unanswerable("the snapshot does not hold the variable " + name);
  }
  const auto entry = values_.find(name);
  if (entry == values_.end()) {
    return std::nullopt;
  }
  const std::lock_guard lock(mutex_);
  return found_[name] = entry->second;
}

std::shared_ptr<const OtherVariables> OtherVariables::with_values(
    const std::function<std::string(const std::string& name, const std::string& value)>& replace) const {
  Variables replaced;
  for (const auto& [name, value] : values_) {
    replaced[name] = replace(name, value);
  }
  return std::make_shared<OtherVariables>(std::move(replaced), unheld_);
}

Variables OtherVariables::found() const {
  const std::lock_guard lock(mutex_);
  return found_;
}

std::vector<std::string> OtherVariables::hashes_of_the_rest() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> hashes = unheld_;
  for (const auto& [name, value] : values_) {
    if (!found_.contains(name)) {
      hashes.push_back(hash_of(name));
    }
  }
  return hashes;
}

}  // namespace elfcheck::target
