// Causes and fixes in words. Nothing reads these sentences back.
#pragma once

#include <map>

#include "causes/roots.hpp"
#include "fixes/fixes.hpp"
#include "fixes/joint.hpp"

namespace elfcheck::report {

using rules::Fault;

std::vector<Finding> findings_of(const Facts& facts, const causes::Causes& causes, const fixes::Fixes& fixes);

/// A fault alone, with the advice that needs no search.
Finding finding_of(const Facts& facts, const Fault& fault);

InvolvedFile file_of(const causes::Involved& file);
std::string evidence_of(const Facts& facts, const Fault& fault, const causes::Clue& clue);

/// One for each family of rules. Each leaves the finding alone if the code is not one of its own.
using Wording = void(const Facts& facts, const Fault& fault, Finding& finding);
Wording word_load_fault, word_link_fault, word_file_fault, word_cuda_fault, word_container_fault,
    word_binding_fault, word_use_fault;
/// Says whether the fault is one of --gpu's, which share codes with other families.
bool word_gpu_fault(const Facts& facts, const Fault& fault, Finding& finding);

/// Spells each change once, however many findings share it.
class FixWriter {
 public:
  explicit FixWriter(const Facts& facts) : facts_(facts) {}

  void add_fixes(const causes::Cause& cause, const std::vector<fixes::Attempt>& attempts,
                 const std::vector<fixes::Remedy>& remedies, const std::vector<fixes::Supposed>& supposed,
                 Finding& finding);

 private:
  Fix fix_for(const fixes::Change& change);

  const Facts& facts_;
  std::map<const fixes::Change*, Fix> written_;
};

/// `how_it_fails` follows the scenario's name, if the obstacle is a fault.
std::string describe_obstacle(const fixes::Obstacle& obstacle, const char* how_it_fails);
/// For an attempt that was not rejected. Empty if nothing is left.
std::string describe_what_is_left(const fixes::Attempt& attempt);

/// Not marked as verified.
Fix fix_of(const Facts& facts, const fixes::Change& change);
JointFix joint_fix_of(const Facts& facts, const fixes::Joint& joint);

/// The report's findings must be those of the causes, in their order.
void add_groups(const Facts& facts, const std::vector<causes::Family>& families, const fixes::Fixes& fixes,
                Report& report);

/// The options that bear on a verdict, as the command line spells them.
std::vector<std::string> spell_options(const Options& options);

/// Empty if the commands are for the shell that ran the check.
std::string commands_heading(const Subject& subject);

/// What to do when no command is known; empty if there is nothing to say.
std::string advice_for(const Facts& facts, const causes::Cause& cause);

/// For a file that no package installed; nothing if patchelf cannot mend it.
std::optional<Fix> patch_for(const Facts& facts, const causes::Cause& cause);

/// In an image, a change of packages may take a second line.
std::vector<Fix> fixes_for(const Facts& facts, const fixes::Remedy& remedy);
/// What the packages' metadata and the ranking of suspects show.
std::vector<std::string> evidence_from_packages(const causes::Cause& cause);
std::vector<std::string> evidence_from_remedies(const Facts& facts, const causes::Cause& cause,
                                                const std::vector<fixes::Remedy>& remedies);
std::string describe_suspect(const causes::Suspect& suspect);
Wording word_package_fault;

/// Completes "It strikes …".
std::string to_words(const simulate::When& when);

}  // namespace elfcheck::report
