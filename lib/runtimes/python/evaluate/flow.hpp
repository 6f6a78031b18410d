// The path that an evaluation is on: its frames, its branches, and the exceptions that are on their way up.
//
// An unknown condition sends the evaluation down both branches, after which a name that they bind differently
// is unknown. There is one current path, which is alive or not. So an exception beside a live path is one
// that may be raised, and one beside a dead path is certain.
#pragma once

#include <functional>
#include <map>

#include "python/evaluate/heap.hpp"

namespace elfcheck::python {

using Code = std::function<void()>;

struct Raised {
  Value exception = nullptr;
  /// The failed loads and link errors that it is blamed on.
  std::vector<FailureId> causes;
};

struct Loop {
  bool broke = false;
  bool continued = false;
};

struct Frame {
  const Unit* unit = nullptr;
  Namespace* locals = nullptr;
  Frame* caller = nullptr;
  const Function* function = nullptr;
  Value first_argument = nullptr;
  std::uint32_t line = 0;
  std::vector<std::pair<std::string_view, Namespace*>> declared;
  std::optional<Value> result;
  /// Receives what a generator yields.
  const std::function<void(Value)>* on_yield = nullptr;
  Loop* loop = nullptr;
  /// Counts that tell whether a branch has left by return, or by break or continue.
  std::size_t returns = 0;
  std::size_t loop_exits = 0;
  /// Some path has left already, so what follows may not happen.
  bool partly_returned = false;
  bool partly_left_loop = false;
};

struct Write {
  Namespace* space;
  std::string_view name;
  std::optional<Value> value;
};

/// A `try`, or a `with` that may swallow an exception.
struct Guard {
  const Node* statement;
  Frame* frame;
};

/// Statements set its public fields for as long as they run.
class Flow {
 public:
  explicit Flow(Heap& heap) : heap_(heap), budget_(heap.budget()) {}

  /// Nothing unbinds the name.
  void bind(Namespace& space, std::string_view name, std::optional<Value> value);
  void insert(Sequence& sequence, std::size_t index, Value item);
  /// A change to the object now may not happen.
  bool is_conditional(const Object& object) const { return object.born < conditional_since; }

  void either(const Code& first, const Code& second);
  void maybe(const Code& code) {
    either(code, [] {});
  }
  /// `reason` is why the truth is not known.
  void branch_on(Truth truth, const Code& if_true, const Code& if_false, Unknown* reason = nullptr);
  /// If every open branch is on the result of a call that was not followed, the innermost such. Otherwise
  /// null.
  const Unknown* skipped_condition() const {
    return open_branches > 0 && skipped_conditions_ == open_branches ? condition_ : nullptr;
  }

  void raise(Value exception, std::vector<FailureId> causes);
  std::vector<Raised> take_raised(std::size_t from);
  /// Whether one of the exceptions from that index on has a cause, and so is no mistake of ours.
  bool has_caused_exception(std::size_t from) const;
  /// Those that it had when it was last raised.
  std::vector<FailureId> causes_of(Value exception) const;
  /// Whether a `try` or `with` of any module surrounds the current line.
  bool has_handlers() const { return !guards.empty(); }

  /// The innermost line of the package that is being imported.
  Site site() const;
  std::string_view current_package() const;
  /// The innermost frame of a package's own code; null if there is none.
  const Frame* package_frame() const;
  Namespace* current_globals() const;
  Namespace* current_locals() const { return frame->locals; }
  bool is_being_imported(const Namespace& module) const;

  Frame* frame = nullptr;
  bool is_alive = true;
  Moment module_began = 0;

  /// When the innermost unknown branch began, or a path last left; zero while all is certain.
  Moment conditional_since = 0;
  std::size_t open_branches = 0;
  /// What the innermost unknown branch has overwritten; null outside one.
  std::vector<Write>* journal = nullptr;

  std::vector<Raised> raised;
  std::vector<Guard> guards;
  /// The guards before this one are those of importing modules.
  std::size_t own_guards = 0;
  std::vector<Raised> handling;
  Frame* handling_frame = nullptr;
  Moment handling_since = 0;
  /// The handlers being run for an exception that may be our own mistake. Nothing in them is a link error.
  std::size_t guessed_handlers = 0;

 private:
  struct Branch {
    bool is_alive = false;
    bool returned = false;
    bool left_loop = false;
    std::vector<Write> writes;
  };

  Branch run_branch(const Code& code);
  Value merged(Value first, Value second);

  Heap& heap_;
  Budget& budget_;
  std::map<const Object*, std::vector<FailureId>> causes_of_;
  /// Why the condition of the innermost unknown branch is not known.
  Unknown* condition_ = nullptr;
  std::size_t skipped_conditions_ = 0;
};

}  // namespace elfcheck::python
