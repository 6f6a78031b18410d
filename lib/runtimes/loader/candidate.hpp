// What a loader makes of one file that a search has opened.
#pragma once

#include <optional>
#include <string_view>
#include <system_error>

#include "loader/state.hpp"

namespace elfcheck::loader {

struct Objection {
  Problem::Kind kind = Problem::Kind::bad_library;
  /// glibc's wording, or for musl and for damage, the cause in plain words.
  std::string_view reason;
  std::errc error{};
  /// The search goes on.
  bool skip = false;
  bool wrong_class = false;
  /// glibc's message names the path, and not the name that was asked for.
  bool names_path = false;
};

/// The checks made while searching.
std::optional<Objection> judge_header(const Traits& traits, const elf::Object& file);

/// The checks made while mapping, once it is clear that the file is not loaded already.
std::optional<Objection> judge_mapping(const State& state, const elf::Object& file);

bool wants_executable_stack(const Machine& machine, const elf::Object& file);

}  // namespace elfcheck::loader
