// Looks among the wheels at hand for the smallest change of releases that mends a cause.
#pragma once

#include <map>

#include "check/supposing.hpp"
#include "target/shelf.hpp"

namespace elfcheck::commands {

class ReleaseSearch {
 public:
  /// Checks of the whole target, for all causes together.
  static constexpr std::size_t kMaxRechecks = 40;
  /// Packages that one fix changes beyond those that their requirements bring.
  static constexpr std::size_t kMaxSteps = 4;

  ReleaseSearch(const Outcome& outcome, const causes::Causes& causes, const Python& python);

  static bool has_wheels(const Facts& facts);
  bool is_spent() const { return is_spent_; }

  /// All that were tried, ending with the one that works if there is one.
  std::vector<fixes::Supposed> find(const causes::Cause& cause);
  /// One change for all the causes that it can mend together, so that the first command mends the most.
  /// Nothing for a cause that it does not mend.
  std::optional<fixes::Supposed> joint_fix_for(const causes::Cause& cause);

 private:
  /// By distribution.
  using Choice = std::map<std::string, const target::ShelvedWheel*>;

  struct Candidate {
    Choice choice;
    /// The wheel that is meant to end the fault; the others came before it, or go along with it.
    const target::ShelvedWheel* newest = nullptr;
    std::size_t steps = 1;
    bool breaks_requirement = false;
  };

  /// The packages of which another release could end the fault, the likeliest first.
  std::vector<std::string> packages_in(const Facts& facts, const causes::Cause& cause);
  void add_candidates(const Candidate& base, const std::vector<std::string>& names,
                      std::vector<Candidate>& queue);
  std::vector<installed::Requirement> requirements_of(const std::string& name, const Choice& choice);
  std::string version_of(const std::string& name, const Choice& choice) const;
  /// The requirements that the choice breaks, with the name of who has each.
  std::vector<std::pair<std::string, installed::Requirement>> broken_by(const Choice& choice);
  /// With the wheels at hand that mend what it breaks.
  Choice completed(Choice choice);
  /// Why it cannot work, as far as its first bytes tell; empty if it has to be tried.
  std::string ruled_out(const Candidate& candidate, const causes::Cause& cause);
  fixes::Supposed supposed_of(const Choice& choice) const;
  fixes::Supposed verified(const Choice& choice, const Recheck& result) const;
  std::unique_ptr<Recheck> recheck(const Choice& choice);

  const Outcome& outcome_;
  const causes::Causes& causes_;
  const python::Environment& environment_;
  std::string site_;
  target::Shelf shelf_;
  /// Those that have mended a cause, and may mend the next.
  std::vector<std::pair<Choice, std::unique_ptr<Recheck>>> working_;
  std::optional<std::pair<Choice, std::unique_ptr<Recheck>>> joint_;
  std::size_t rechecks_ = 0;
  bool is_spent_ = false;
};

}  // namespace elfcheck::commands
