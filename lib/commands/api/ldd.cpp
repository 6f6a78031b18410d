// ldd's listing of each file, with nothing executed.
#include "api/files.hpp"
#include "api/guarded.hpp"
#include "elfcheck/elfcheck.hpp"
#include "facts/facts.hpp"
#include "loader/trace.hpp"
#include "target/open_files.hpp"

namespace elfcheck {
namespace {

Listing listing_of(const loader::System& system, const std::string& path, const loader::Settings& settings,
                   const LddMode& mode) {
  try {
    // ldd makes a bare name relative, so that the loader does not search for it.
    loader::Listing traced =
        loader::trace_loaded_objects(system, contains(path, "/") ? path : "./" + path, settings, mode);
    return {path, std::move(traced.text), traced.complete && traced.dynamic};
  } catch (const Failure& failure) {
    return {.path = path, .complete = false, .error = failure.what()};
  }
}

}  // namespace

Report api::list_files(const Subject& subject, const loader::System& system,
                       const std::vector<std::string>& paths, const Options& options, const LddMode& mode) {
  const loader::Settings settings = facts::settings_of(subject, options);
  Report report{.command = "ldd", .assumptions = subject.assumptions};
  report.listings.resize(paths.size());
  Control(options).for_each(paths.size(), [&](std::size_t i) {
    report.listings[i] = listing_of(system, paths[i], settings, mode);
  });
  // Among many files, as from a shell's wildcard, a script is no error to ldd.
  for (Listing& listing : report.listings) {
    if (const auto object = system.store().open(system.view(), listing.path);
        !listing.error.empty() && report.listings.size() > 1 && object &&
        (*object)->readability == elf::Readability::not_elf) {
      listing = {listing.path, "\tnot a dynamic executable\n", false};
    }
  }
  return report;
}

Result<Report> ldd(const Options& options, const LddMode& mode) {
  return api::guarded([&] {
    const Control control(options);
    Options completed = options;
    const target::OpenedFiles opened = target::open_files(completed, control);
    const Subject& subject = opened.subject;

    const loader::System system(std::make_shared<fs::View>(subject.files, subject.working_directory),
                                std::make_shared<elf::Store>(options.parser));
    return api::list_files(subject, system, opened.paths, completed, mode);
  });
}

}  // namespace elfcheck
