// Words for what one Python package needs of another and does not get.
#include <fmt/format.h>

#include "facts/packages.hpp"
#include "fs/path.hpp"
#include "installed/requirement.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

std::string package_or_file(const facts::Installed& package, const std::string& path) {
  return package ? package.label() : fs::join_path(fs::name_of(fs::parent_of(path)), fs::name_of(path));
}

std::string link_headline(const python::LinkError& error, const std::string& user,
                          const std::string& provider) {
  switch (error.kind) {
    case python::LinkError::Kind::module:
      return fmt::format("{} imports {}, which {}", user, error.module,
                         error.provider.empty() ? "is not installed" : provider + " does not have");
    case python::LinkError::Kind::name:
      return fmt::format("{} needs {}.{}, which {} does not have", user, error.module, error.name, provider);
    case python::LinkError::Kind::parameter:
      return fmt::format("{} passes {} to {}.{}, which in {} does not take it", user, error.name,
                         error.module, error.function, provider);
    case python::LinkError::Kind::version:
      return error.provider.empty()
                 ? fmt::format("{} asks for the release of {}, and refuses to go on", user, error.module)
                 : fmt::format("{} refuses to work with {}", user, provider);
    case python::LinkError::Kind::numpy:
      break;
  }
  return fmt::format("{} was built for NumPy {}, and cannot start with {}", user, error.name, provider);
}

/// Empty unless the user requires the provider in a range that allows its release.
std::string allowing_requirement(const facts::Installed& user, const facts::Installed& provider) {
  if (user.distribution == nullptr || !provider) {
    return {};
  }
  for (const std::string& line : user.distribution->requirements) {
    const installed::Requirement wanted = installed::parse_requirement(line);
    if (wanted.name == provider.name() && installed::is_in_range(provider.version(), wanted.range) == true) {
      return fmt::format("{} requires {}{}, which allows {}.", user.label(), wanted.name, wanted.range,
                         provider.version());
    }
  }
  return {};
}

}  // namespace

void word_link_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  const auto* unlinked = std::get_if<rules::Unlinked>(&fault.details);
  if (unlinked == nullptr) {
    return;
  }
  const python::LinkError& error = *unlinked->error;
  const facts::Installed user = facts::installed_with(facts, fault.object);
  const facts::Installed provider = facts::installed_with(facts, fault.provider);
  finding.message =
      link_headline(error, package_or_file(user, fault.object), package_or_file(provider, fault.provider));
  finding.when = to_words(unlinked->event->step.when);
  finding.program_message = unlinked->event->program_message;
  if (error.kind == python::LinkError::Kind::name || error.kind == python::LinkError::Kind::parameter) {
    finding.symbol = error.name;
  }
  if (error.user.line != 0) {
    finding.source_file = error.user.file;
    finding.source_line = error.user.line;
  }
  if (error.imports.size() > 1) {
    finding.evidence.push_back("The imports lead there: " + join(error.imports, " -> ") + ".");
  }
  if (std::string allowing = allowing_requirement(user, provider); !allowing.empty()) {
    finding.evidence.push_back(std::move(allowing));
  }
  if (!error.like_name.empty()) {
    finding.evidence.push_back(fmt::format("{} has {}.", error.module, error.like_name));
  } else if (!error.new_home.empty()) {
    finding.evidence.push_back(fmt::format("{} has {}.", error.new_home, error.name));
  }
}

}  // namespace elfcheck::report
