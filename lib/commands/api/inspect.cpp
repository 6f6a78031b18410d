// One file in full: what the loader reads of it, and then all that LIEF can add.
#include <elf.h>

#include "api/files.hpp"
#include "api/guarded.hpp"
#include "elf/decoder.hpp"
#include "elf/lief_inspect.hpp"
#include "elf/store.hpp"
#include "elfcheck/elfcheck.hpp"
#include "target/open_files.hpp"

namespace elfcheck {
namespace {

const char* kind_of(const elf::Object& object) {
  if (object.is_program()) {
    return object.interpreter ? "program" : "static program";
  }
  return object.is_shared_library() ? "shared library" : "other";
}

Table summary_of(const std::string& path, const elf::Object& object) {
  Table table{"File",
              {"property", "value"},
              {{"path", path},
               {"kind", kind_of(object)},
               {"machine", elf::machine_name(object.header)},
               {"class", object.header.elf_class == ELFCLASS64 ? "64-bit" : "32-bit"},
               {"byte order", object.header.byte_order == ELFDATA2LSB ? "little-endian" : "big-endian"},
               {"size", std::to_string(object.size)}}};
  for (const auto& [name, value] :
       {std::pair("interpreter", &object.interpreter), std::pair("soname", &object.dynamic.soname),
        std::pair("RPATH", &object.dynamic.rpath), std::pair("RUNPATH", &object.dynamic.runpath)}) {
    if (*value) {
      table.rows.push_back({name, **value});
    }
  }
  for (const elf::Dependency& dependency : object.dynamic.dependencies) {
    table.rows.push_back({dependency.tag == DT_NEEDED ? "needed" : "filter", dependency.name});
  }
  if (object.dynamic.present) {
    const bool now = (object.dynamic.flags & DF_BIND_NOW) != 0 || (object.dynamic.flags_1 & DF_1_NOW) != 0;
    table.rows.push_back({"binding", now ? "immediate" : "lazy"});
  }
  return table;
}

Table versions_of(const elf::Object& object) {
  Table table{"Symbol versions", {"state", "version", "library"}};
  for (const elf::Version& version : object.version_definitions) {
    table.rows.push_back({"defined", version.name, ""});
  }
  for (const elf::VersionNeed& need : object.version_needs) {
    for (const elf::Version& version : need.versions) {
      table.rows.push_back({"needed", version.name, need.file});
    }
  }
  return table;
}

}  // namespace

Report api::inspect_file(const Subject& subject, const std::string& path) {
  const fs::View view(subject.files, subject.working_directory);
  const elf::Store store;
  const auto object = store.open(view, path);
  const auto file = view.open(path);
  if (!object || !file) {
    throw Failure(path + ": " + describe(object ? file.error() : object.error()));
  }
  if (!(*object)->is_readable()) {
    throw Failure(path + ": " + ((*object)->damage.empty() ? "not an ELF file" : (*object)->damage));
  }
  Report report{.command = "inspect",
                .tables = {summary_of(view.tidy(path), **object), versions_of(**object)}};
  try {
    if (!subject.snapshot.empty()) {
      throw elf::Damage("LIEF", "needs the whole file, which a snapshot does not hold");
    }
    for (Table& table : elf::inspect_with_lief(**file, **object)) {
      report.tables.push_back(std::move(table));
    }
  } catch (const elf::Damage& damage) {
    // An image too keeps only the loader's tables.
    report.remarks.push_back(std::string("Only what the loader reads is shown. ") + damage.what() + ".");
  }
  std::erase_if(report.tables, [](const Table& table) { return table.rows.empty(); });
  return report;
}

Result<Report> inspect(const Options& options) {
  return api::guarded([&] {
    Options completed = options;
    const target::OpenedFiles opened = target::open_files(completed, Control(options));
    if (opened.paths.size() > 1) {
      throw Failure(opened.paths[1] + ": inspect takes one file");
    }
    return api::inspect_file(opened.subject, opened.paths[0]);
  });
}

}  // namespace elfcheck
