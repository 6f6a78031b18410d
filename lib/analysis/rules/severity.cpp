#include "rules/severity.hpp"

#include <algorithm>

namespace elfcheck::rules {
namespace {

Severity most_for(Effect effect) {
  switch (effect) {
    case Effect::stops:
      return Severity::error;
    case Effect::may_misbehave:
      return Severity::warning;
    case Effect::none:
      break;
  }
  return Severity::note;
}

Severity most_for(Reach reach) {
  switch (reach) {
    case Reach::certain:
      return Severity::error;
    case Reach::conditional:
      return Severity::warning;
    case Reach::optional:
      break;
  }
  return Severity::note;
}

}  // namespace

Severity severity_of(Code code, const Evidence& evidence) {
  const Severity by_effect = evidence.effect ? most_for(*evidence.effect) : row_of(code).severity;
  const Severity severity = std::min(by_effect, most_for(evidence.reach));
  if (!evidence.guess && !evidence.gap) {
    return severity;
  }
  // Not knowing lowers a finding by one step. It never erases one.
  return severity == Severity::error ? Severity::warning : Severity::note;
}

}  // namespace elfcheck::rules
