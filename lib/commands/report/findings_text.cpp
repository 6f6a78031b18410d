// The order of a report's findings on a terminal, and how much of each is shown.
#include <fmt/format.h>

#include <algorithm>

#include "report/terminal.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

constexpr std::size_t kShownNotes = 10;
constexpr std::size_t kShownNotesIfHealthy = 3;
constexpr std::size_t kShownOfGroup = 8;
constexpr std::size_t kShownChanges = 20;
// Of one code.
constexpr std::size_t kWarningsInFull = 3;

class Writer {
 public:
  Writer(Terminal& out, const Report& report)
      : out_(out), report_(report), commands_(report), members_(members_of_groups(report)) {
    for (std::vector<std::size_t>& members : members_) {
      std::erase_if(members, [&](std::size_t i) { return !counts(report.findings[i]); });
    }
  }

  void write() {
    for (std::size_t i = 0; i < report_.findings.size(); ++i) {
      const Finding& finding = report_.findings[i];
      const std::size_t group = finding.group.value_or(members_.size());
      if (!counts(finding)) {
        continue;
      }
      if (out_.is_quiet() || group >= members_.size() || members_[group].size() < 2) {
        write_alone(finding);
      } else if (members_[group][0] == i) {
        write_group(report_.groups[group], members_[group]);
      }
    }
    if (in_brief_ != 0) {
      out_.line(fmt::format("{} warnings are shown in brief (-v shows them in full)", in_brief_), Ink::faint);
    }
    write_more(notes_, most_notes_, "notes");
    if (!out_.is_quiet()) {
      write_compared();
      write_joint_fix();
    }
  }

 private:
  std::size_t shown_of(std::size_t count, std::size_t most) const {
    return out_.is_verbose() ? count : std::min(count, most);
  }

  void write_more(std::size_t count, std::size_t most, std::string_view what) {
    if (shown_of(count, most) < count) {
      out_.line(fmt::format("and {} more {} (-v lists them)", count - most, what), Ink::faint);
    }
  }

  void write_alone(const Finding& finding) {
    if (finding.severity != Severity::note || out_.is_verbose() ||
        (!out_.is_quiet() && ++notes_ <= most_notes_)) {
      const bool in_brief = finding.severity == Severity::warning && !out_.is_verbose() && !out_.is_quiet() &&
                            ++warnings_[finding.code] > kWarningsInFull;
      in_brief_ += in_brief ? 1 : 0;
      write_finding(out_, finding, in_brief, commands_);
    }
  }

  void write_group(const Group& group, const std::vector<std::size_t>& members) {
    out_.gap();
    out_.put("cause", ink_of(report_.findings[members[0]].severity)).put(": " + group.cause, Ink::bold);
    out_.line(!group.fix || group.fix_ends >= members.size()
                  ? fmt::format(" ({} findings)", members.size())
                  : fmt::format(" ({} findings, of which the fix ends {})", members.size(), group.fix_ends),
              Ink::faint);
    if (group.fix) {
      write_fix(out_, *group.fix, commands_);
    }
    out_.gap();
    const std::size_t in_full = shown_of(members.size(), 1);
    for (std::size_t i = 0; i < shown_of(members.size(), kShownOfGroup); ++i) {
      Finding finding = report_.findings[members[i]];
      if (i < in_full) {
        std::erase_if(finding.fixes, [&](const Fix& fix) {
          return group.fix && !fix.command.empty() && fix.command == group.fix->command;
        });
        write_finding(out_, finding, false, commands_);
      } else {
        out_.put("  also ", Ink::faint)
            .put(fmt::format("{}[{}]", name_of(finding.severity), finding.code), ink_of(finding.severity));
        out_.line(": " + finding.message);
      }
    }
    write_more(members.size(), kShownOfGroup, "with this cause");
    out_.gap();
  }

  void write_compared() {
    std::vector<const Finding*> listed;
    for (const Finding& finding : report_.findings) {
      if ((finding.status == Status::fixed && finding.severity != Severity::note) ||
          (!counts(finding) && out_.is_verbose())) {
        listed.push_back(&finding);
      }
    }
    for (std::size_t i = 0; i < shown_of(listed.size(), kShownChanges); ++i) {
      write_finding(out_, *listed[i], true, commands_);
    }
    write_more(listed.size(), kShownChanges, "that are fixed");
    if (!report_.changes.empty()) {
      out_.gap();
    }
    for (std::size_t i = 0; i < shown_of(report_.changes.size(), kShownChanges); ++i) {
      out_.put("changed: ", Ink::cyan).line(describe_change(report_.changes[i]));
    }
    write_more(report_.changes.size(), kShownChanges, "changes");
  }

  void write_joint_fix() {
    const std::optional<JointFix>& joint = report_.joint_fix;
    if (!joint || !report_.reaches(Severity::warning)) {
      return;
    }
    out_.gap();
    out_.put("The fewest fixes for the causes above ", Ink::bold);
    out_.line(joint->verified ? "(verified together):" : "(not enough):",
              joint->verified ? Ink::green : Ink::yellow);
    for (const Fix& fix : joint->fixes) {
      write_fix(out_, fix, commands_);
    }
    if (!joint->leaves.empty()) {
      out_.line("  " + joint->leaves + ".", Ink::yellow);
    }
  }

  Terminal& out_;
  const Report& report_;
  CommandsShown commands_;
  std::vector<std::vector<std::size_t>> members_;
  std::size_t most_notes_ = report_.reaches(Severity::warning) ? kShownNotes : kShownNotesIfHealthy;
  std::size_t notes_ = 0;
  std::size_t in_brief_ = 0;
  StringMap<std::size_t> warnings_;
};

}  // namespace

void write_findings(Terminal& out, const Report& report) { Writer(out, report).write(); }

}  // namespace elfcheck::report
