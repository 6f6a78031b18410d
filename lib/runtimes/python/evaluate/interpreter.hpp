// Follows what Python code does at import, without running any of it. Values are known or unknown.
//
// Only an exception that a failed load or a link error caused can fail an import. Any other may be our own
// mistake, so it is dropped at the end of the module's statement, and the evaluation goes on.
//
// This class has the language: statements, expressions, calls and objects. Its parts have the rest.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "python/evaluate/blame.hpp"
#include "python/evaluate/call_filter.hpp"
#include "python/evaluate/importer.hpp"
#include "python/evaluate/link_check.hpp"
#include "python/syntax/views.hpp"

namespace elfcheck::python {

class Interpreter final : public Heap {
 public:
  /// Of a text that is sought in another, which can cost the product of their sizes.
  static constexpr std::size_t kMaxSoughtSize = 256;

  Interpreter(const Modules& modules, Host& host);

  ImportResult import(const std::string& module);
  /// A module that is simply not installed is then no failure.
  ImportResult import_if_there(const std::string& module);
  ImportResult run_script(const std::string& path);
  ImportResult run_main_module(const std::string& module);

  bool has_imported(std::string_view module) const {
    return importer_.imported().names.find(module) != nullptr;
  }

  // The rest is for its parts and for native code.

  Host& host() { return host_; }
  const Modules& modules() const { return modules_; }
  Flow& flow() { return flow_; }
  Importer& importer() { return importer_; }
  Blame& blame() { return blame_; }
  LinkCheck& links() { return links_; }

  // interpreter.cpp
  /// False if the path is dead or the budget is spent.
  bool take_step();
  /// A value that is not known, for a reason that arises at the current line.
  Value unknown(gaps::Cause cause);
  /// These emit a gap at the innermost line of the package that is being imported.
  void give_up(gaps::Reason reason, std::string detail = {});
  void give_up_on(Value unknown, gaps::Reason reason);

  // statements.cpp
  void execute(const Node* statement);
  void bind_name(std::string_view name, std::optional<Value> value);

  // expressions.cpp
  void resume_generator(const Sequence& generator);

  // operators.cpp
  Truth truth_of(Value value);
  /// As str() or repr(). Never unknown, but it may be partial.
  Value to_text(Value value, bool as_repr = false, int depth = 0);
  Value concatenate(const Values& texts, std::string_view separator = {}, Kind kind = Kind::string);
  /// Also takes what has __fspath__.
  std::optional<std::string> path_of(Value value);
  /// What a loop would get. Never null.
  Sequence* items_of(Value value);
  Truth is_in(Value item, Value container);
  std::optional<Value> find_item(Value container, Value key);
  void set_item(Value container, Value key, std::optional<Value> value);

  // calls.cpp
  Value call(Value callee, Arguments arguments);
  Value used_as(const Function& function, Function::Use use);

  // objects.cpp
  void set_builtins(Namespace* module) { builtins_ = module; }
  Value builtin(std::string_view name);
  Truth is_subclass(Value type, Value of, int depth = 0);
  Value type_of(Value value);
  /// Nothing if there certainly is no such attribute.
  std::optional<Value> find_attribute(Value object, std::string_view name);
  /// The same, also where it is a hook that says so by raising AttributeError.
  std::optional<Value> try_attribute(Value object, std::string_view name);
  Value attribute(Value object, std::string_view name);
  void set_attribute(Value object, std::string_view name, Value value);
  /// Sets `is_open` if the name may come from a base that is not known.
  std::optional<Value> find_in_class(Namespace& type, std::string_view name, bool& is_open, int depth = 0);
  /// A module's __getattr__; null if it has none that is known.
  Value hook_of(Namespace& module);
  Value call_super();
  /// As object.__new__.
  Value new_instance(Value type);

  // exceptions.cpp
  Value new_exception(std::string_view type, std::string_view message);
  bool is_guarded(std::string_view type, bool by_importers);
  /// Raises a built-in exception if a handler is waiting for it, and else goes on with an unknown value.
  Value fail(std::string_view type, std::string_view message = {});
  /// The same, but it is raised in any case if a load has failed that is likely to be its cause.
  Value fail_after_load(std::string_view type, std::string_view message);
  /// Raises it for a load, or if the answer is not certain, maybe does. Says whether the answer is a failure.
  bool raise_for(const Answer& answer, std::string_view type, const std::string& message,
                 bool blames_earlier = false);
  /// The last line of a traceback.
  std::string describe_exception(Value exception);

 private:
  // interpreter.cpp
  ImportResult run_at_top(const Code& code);

  // options.cpp
  /// Runs the code down a branch for each text that one of the values may be. Nothing unless just one is
  /// such.
  std::optional<Value> for_each_option(const Values& values, const std::function<Value(const Values&)>& code);

  // exceptions.cpp
  void execute_raise(const Node& statement);
  void execute_try(const Node& statement);
  void run_handler(const Node& handler, const std::vector<Raised>& caught);
  void execute_with(const Node& statement, std::size_t item);
  bool run_in_generator(const Node& context, const std::function<void(Value)>& body);

  // statements.cpp
  void execute_simple(const Node& statement);
  void assign(const Node& target, std::optional<Value> value);
  void unpack(const Node& target, Value value);
  void for_each(Value iterable, const std::function<void(Value)>& body);
  void execute_loop(const Node& statement);
  void execute_match(ast::Nodes cases, Value subject);
  Truth matches(const Node& pattern, Value subject);

  // expressions.cpp
  Value evaluate(const Node* expression);
  Value evaluate_node(const Node& node);
  Value evaluate_attribute(const Node& expression);
  Value evaluate_call(const Node& expression);
  Value evaluate_collection(const Node& expression);
  Value evaluate_boolean(const Node& expression, std::size_t operand);
  Value evaluate_comparison(const Node& expression);
  Value evaluate_comprehension(const Node& expression);
  void run_clauses(ast::Nodes clauses, const Code& emit);
  Value evaluate_formatted(const Node& expression);
  Value evaluate_subscript(const Node& expression);
  Value look_up(std::string_view name);
  Value collect(const std::function<void(const std::function<void(Value)>&)>& produce);

  // operators.cpp
  Value operate(std::string_view symbol, Value left, Value right);
  Value operate_on_sequences(std::string_view symbol, Sequence& left, Value right);
  Truth compare(std::string_view symbol, Value left, Value right);
  Value slice(Value container, const Values& bounds);
  void set_entry(Dict& dict, Value key, std::optional<Value> value);

  // calls.cpp
  Arguments evaluate_arguments(ast::Nodes given);
  Value call_function(Function& function, const Arguments& arguments,
                      const std::function<void(Value)>* on_yield);
  Value call_cached(Function& function, const Arguments& arguments);
  void bind_parameters(const Function& function, const Arguments& arguments);
  Value define_function(const Node& definition);
  Value decorate(const Node& definition, Value value);

  // objects.cpp
  void define_class(const Node& definition);
  void run_class_body(Namespace& type);
  bool is_as_written(const Namespace& type, int depth);
  Value special_method(Value object, std::string_view name);
  Value bind_to(Value member, Value instance, Namespace* type);
  std::optional<Value> find_in_module(Namespace& module, std::string_view name);
  std::optional<Value> find_in_instance(Namespace& instance, std::string_view name);
  std::optional<Value> find_in_function(const Function& function, std::string_view name);
  Value instantiate(Namespace& type, Arguments arguments);

  // dataclasses.cpp
  void collect_fields(Namespace& type, std::vector<std::string_view>& fields, bool& is_open, int depth);
  void initialise_dataclass(Namespace& instance, const Arguments& arguments);

  const Modules& modules_;
  Host& host_;
  Flow flow_;
  Importer importer_;
  Blame blame_;
  LinkCheck links_;
  CallFilter filter_;

  Namespace* builtins_ = nullptr;
  std::map<std::string_view, Native*> natives_;
  std::map<const Sequence*, std::vector<Raised>> raised_at_end_;
  /// Why the last unknown operand of the expression that is being evaluated is not known.
  Unknown* unknown_operand_ = nullptr;
  /// One line often makes many alike, which can share it.
  Unknown* last_unknown_ = nullptr;
  bool has_started_ = false;
};

}  // namespace elfcheck::python
