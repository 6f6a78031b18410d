// Chooses the calls and class bodies that need not be evaluated.
//
// Most calls at import fill tables, thousands of times over, and following them all would take as long as
// Python does. A call is left out only if an earlier one of its function was costly, and neither that
// function nor any that it calls has an effect that could decide the import. Its result is then unknown, and
// says why.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "python/evaluate/flow.hpp"

namespace elfcheck::python {

class CallFilter {
 public:
  /// The steps of one call, above which its function is costly.
  static constexpr std::uint64_t kMaxCheapSteps = 150;

  explicit CallFilter(Interpreter& python);

  /// If not, what the call may have bound has been made unknown.
  bool should_follow(const Function& function, const Arguments& arguments);
  /// Whether the body cannot wait until a member is asked for.
  bool must_run_body(Namespace& type, const Effects& effects);

  /// Lives as long as a call that is followed.
  class Call {
   public:
    Call(CallFilter& filter, const Function& function);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    CallFilter& filter_;
    const Node* definition_;
    std::uint64_t steps_;
    std::uint64_t progress_;
  };

 private:
  /// A module that some code may import, with the name that it takes from it.
  struct Import {
    std::string module;
    std::string_view name;
  };

  /// The effects of a function and of all that it calls.
  struct Reach {
    bool loads = false;
    bool raises = false;
    bool reads_release = false;
    /// It changes what later imports find, or binds names of its module that it computes.
    bool changes_process = false;
    /// Those that had not been made when they were last looked at.
    std::vector<Import> imports;
  };

  struct Usage {
    std::size_t active_calls = 0;
    bool is_costly = false;
    /// A call of it has used up the steps that a statement may take without getting anywhere.
    bool is_endless = false;
  };

  /// What a search through calls has gathered, and what it has still to look at.
  struct Search {
    Reach reach;
    std::vector<const Function*> pending;
    std::unordered_set<const Function*> seen;
  };

  Value member_of(Value object, std::string_view name);
  Value resolve(std::string_view dotted, const Effects& effects, Namespace& scope);
  void add_callee(Value callee, Search& search);
  void add_effects(const Effects& effects, const Unit& unit, Namespace& scope, Search& search);
  void finish(Search& search);
  Reach& reach_of(const Function& function);
  bool is_made(const Import& import) const;
  bool matters(Reach& reach);
  bool is_given_something_that_matters(const Function& function, const Arguments& arguments);
  bool serves_load();
  void skip(const Function& function, const Arguments& arguments, bool is_forced);

  Interpreter& python_;
  Flow& flow_;
  Budget& budget_;
  std::unordered_map<const Node*, Usage> usage_;
  std::unordered_map<const Function*, Reach> reaches_;
};

}  // namespace elfcheck::python
