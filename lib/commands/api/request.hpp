// What the C functions are given, read from JSON. All throw Failure, naming the key.
#pragma once

#include <string>
#include <vector>

#include "elfcheck/elfcheck.hpp"

namespace elfcheck::api {

struct Request {
  Options options;
  std::string command = "check";
  /// For why, explain, snapshot and bindings; and for a session's ldd, inspect and file.
  std::string name;
  std::string log;
  std::string output;
  std::string scenario;
  std::vector<std::string> paths;
  LddMode ldd;
  NeedsMode needs;
  Style style{.format = Style::Format::json};
};

/// Keys that are absent keep their values in `options`.
Request read_request(const char* text, Options options);
Options read_options(const char* text);
std::vector<Change> read_changes(const char* text);

}  // namespace elfcheck::api
