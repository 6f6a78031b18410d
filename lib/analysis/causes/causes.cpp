#include "causes/causes.hpp"

#include <algorithm>

#include "causes/scenario.hpp"
#include "elf/demangle.hpp"
#include "fs/path.hpp"
#include "simulate/python_steps.hpp"
#include "support/failure.hpp"

namespace elfcheck::causes {
namespace {

using loader::kNoObject;
using Part = Involved::Part;

constexpr std::size_t kMaxFiles = 4;

void note_reuse(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  if (fault.library.empty() || fault.run->object(fault.provider_id).loaded_by == fault.object_id) {
    return;
  }
  const std::string own_choice =
      simulate::chosen_path(fault.run->process->probe(fault.library, fault.object_id, true));
  if (!own_choice.empty() && !facts.view().same_file(own_choice, fault.provider)) {
    cause.clues.push_back({Clue::Kind::came_first, facts.view().tidy(own_choice)});
  }
}

void note_framework(Cause& cause) {
  const Fault& fault = cause.fault;
  for (const recipes::Framework* framework : fault.run->frameworks) {
    if (!fs::is_within(fault.object, framework->package->paths[0]) &&
        simulate::links_against(fault.run->object(fault.object_id).file, *framework)) {
      cause.clues.push_back(
          {Clue::Kind::other_framework_release, framework->recipe->module, framework->label});
    }
  }
}

void add_file(const Facts& facts, Cause& cause, Part part, const std::string& path,
              loader::ObjectId id = kNoObject) {
  if (!path.empty()) {
    cause.files.push_back(describe_file(facts, part, path, id));
  }
}

void explain_mismatch(const Facts& facts, Cause& cause, bool search_symbols) {
  Fault& fault = cause.fault;
  if (fault.provider.empty() && fault.object_id != kNoObject) {
    note_framework(cause);
    cause.suspects = rank_suspects(facts, fault, search_symbols);
    if (!cause.suspects.empty() && cause.suspects[0].confidence != Suspect::Confidence::possible) {
      fault.provider_id = cause.suspects[0].id;
      fault.provider = fault.run->path_of(fault.provider_id);
      fault.library = cause.suspects[0].library;
    }
  }
  add_file(facts, cause, Part::needs, fault.object, fault.object_id);
  add_file(facts, cause, Part::lacks, fault.provider, fault.provider_id);
  add_file(facts, cause, Part::has, copy_that_has_it(facts, fault, fault.library));
  if (fault.object_id != kNoObject && fault.provider_id != kNoObject) {
    note_reuse(facts, cause);
  }
  if (fault.symbols.empty()) {
    add_version_near_misses(facts, cause);
  } else if (search_symbols) {
    add_symbol_near_misses(facts, cause);
  }
}

void add_loaded_files(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  if (fault.object_id != kNoObject) {
    add_file(facts, cause, Part::loaded, fault.object, fault.object_id);
  }
  if (fault.provider_id != kNoObject && fault.provider_id != fault.object_id) {
    add_file(facts, cause, Part::loaded, fault.provider, fault.provider_id);
    for (const std::string& copy : usable_copies(facts, fault.object, fault.library)) {
      if (!facts.view().same_file(copy, fault.provider) && cause.files.size() < kMaxFiles) {
        add_file(facts, cause, Part::not_loaded, copy);
      }
    }
  }
}

void add_files_and_clues(const Facts& facts, Cause& cause, bool search_symbols) {
  const Fault& fault = cause.fault;
  if ((!fault.symbols.empty() && fault.code != Code::static_tls) ||
      (fault.is_load_failure() && !fault.version.empty())) {
    explain_mismatch(facts, cause, search_symbols);
  } else if (fault.failed_search() != nullptr) {
    add_file(facts, cause, Part::needs, fault.object, fault.object_id);
    add_file(facts, cause, Part::refused, fault.provider == fault.object ? "" : fault.provider);
    add_library_near_misses(facts, cause);
  } else if (std::holds_alternative<rules::Unlinked>(fault.details)) {
    for (const auto& [part, path] :
         {std::pair(Part::needs, fault.object), std::pair(Part::lacks, fault.provider)}) {
      if (!path.empty()) {
        const facts::Installed package = facts::installed_with(facts, path);
        cause.files.push_back(describe_file(facts, part, path));
        cause.files.back().owner = package ? package.label() : cause.files.back().owner;
      }
    }
  } else if (fault.code == Code::interpreter_not_found) {
    add_file(facts, cause, Part::needs, fault.object);
    if (Involved gone = describe_file(facts, Part::removed, facts.view().tidy(fault.library));
        gone.layer && gone.layer->removed) {
      cause.files.push_back(std::move(gone));
    }
  } else if (const auto* failure = std::get_if<container::StartFailure>(&fault.details)) {
    add_file(facts, cause, Part::needs, failure->script);
    for (const std::string& path : failure->candidates) {
      if (Involved file = describe_file(facts, Part::cannot_start, path); file.layer) {
        cause.files.push_back(std::move(file));
      }
    }
  } else if (fault.code == Code::compat_driver || fault.code == Code::empty_driver_file) {
    add_file(facts, cause, fault.code == Code::compat_driver ? Part::in_image : Part::empty, fault.object);
  } else if (const auto* captured = std::get_if<rules::CapturedSymbols>(&fault.details)) {
    add_file(facts, cause, Part::needs, fault.object, fault.object_id);
    if (captured->intended != fault.object_id) {
      add_file(facts, cause, Part::has, fault.run->path_of(captured->intended), captured->intended);
    }
    add_file(facts, cause, Part::captures, fault.provider, fault.provider_id);
  } else if (fault.code == Code::foreign_plug_in) {
    add_file(facts, cause, Part::refused, fault.object);
    add_file(facts, cause, Part::loaded, fault.provider, fault.provider_id);
  } else if (!std::holds_alternative<rules::GpuTrouble>(fault.details)) {
    add_loaded_files(facts, cause);
  }
}

}  // namespace

Involved describe_file(const Facts& facts, Part part, const std::string& path, loader::ObjectId id) {
  const fs::View& view = facts.view();
  Involved file{part,         path, facts.releases->label_of(view, path), facts.owners->label_of(path),
                std::nullopt, id,   facts.owners->package_of(path)};
  if (facts.subject.layer_of) {
    file.layer = facts.subject.layer_of(
        view.exists(path) ? view.real_path(path)
                          : fs::join_path(view.real_path(fs::parent_of(path)), fs::name_of(path)));
  }
  return file;
}

std::vector<std::string> usable_copies(const Facts& facts, const std::string& asker, std::string_view name) {
  const elf::Object* asking = facts.file(asker);
  std::vector<std::string> copies = facts.catalog->copies_of(facts.view(), fs::name_of(name));
  std::erase_if(copies, [&](const std::string& path) {
    const elf::Object* copy = facts.file(path);
    return copy == nullptr || (asking != nullptr && !asking->header.same_machine(copy->header)) ||
           facts.releases->is_stub_driver(facts.view(), path);
  });
  std::ranges::stable_partition(copies, [&](const std::string& path) {
    return facts.view().same_file(fs::parent_of(path), fs::parent_of(asker));
  });
  return copies;
}

Cause explain(const Facts& facts, Cause cause, bool search_symbols) {
  Fault& fault = cause.fault;
  for (MissingSymbol& symbol : fault.symbols) {
    symbol.demangled = elf::demangle(symbol.name);
  }
  if (const loader::ObjectId id = fault.object_id != kNoObject ? fault.object_id : fault.provider_id;
      id != kNoObject) {
    cause.chain = chain_of(*fault.run, id);
  }
  const bool is_complete = as_far_as_recorded([&] {
    add_files_and_clues(facts, cause, search_symbols);
    add_system_clues(facts, cause);
    if (search_symbols) {
      blame_packages(facts, cause);
    }
  });
  if (!is_complete) {
    // The release that took the snapshot did not see this fault, and so did not read its evidence.
    cause.clues.push_back({Clue::Kind::unrecorded});
  }
  return cause;
}

}  // namespace elfcheck::causes
