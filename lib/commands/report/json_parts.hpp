// What the writers of JSON share.
#pragma once

#include <array>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "elfcheck/views.hpp"

namespace elfcheck::report {

using Json = nlohmann::ordered_json;

/// ASCII only, so that not even a terminal that shows it can be steered. Invalid UTF-8 becomes U+FFFD.
inline std::string dump(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

/// Leaves out the strings that do not apply.
inline void put(Json& object, std::initializer_list<std::pair<const char*, const std::string*>> fields) {
  for (const auto& [key, value] : fields) {
    if (!value->empty()) {
      object[key] = *value;
    }
  }
}

inline Json object_of(std::initializer_list<std::pair<const char*, std::string_view>> fields) {
  Json object = Json::object();
  for (const auto& [key, value] : fields) {
    object[key] = value;
  }
  return object;
}

template <typename T, typename Convert>
Json list_of(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

Json finding_json(const Finding& finding);
Json gap_json(const Gap& gap);
Json gpu_code_json(const GpuCode& code);

/// As docs/json.md names the kinds of Change, in their order.
inline constexpr std::array<std::string_view, 9> kChangeKinds{
    "set_variable", "copy_file", "write_file",   "link",         "remove",
    "permit",       "install",   "run_ldconfig", "order_imports"};

}  // namespace elfcheck::report
