// Follows what Python code does at import, without running any of it.
//
// Values are known or unknown. An unknown condition sends the evaluation down both branches, after which a
// name that they bind differently is unknown. There is one current path, which is alive or not, and a list of
// the exceptions that are on their way up. So an exception beside a live path is one that may be raised, and
// one beside a dead path is certain.
//
// Only an exception that a failed load or a link error caused can fail an import. Any other may be our own
// mistake, so it is dropped at the end of the module's statement, and the evaluation goes on.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory_resource>
#include <set>
#include <string>
#include <utility>

#include "python/evaluate/effects.hpp"
#include "python/evaluate/value.hpp"

namespace elfcheck::python {

class Interpreter {
 public:
  /// Statements and expressions, in all and within one call that loads and imports nothing new.
  static constexpr std::uint64_t kMaxSteps = 6'000'000;
  static constexpr std::uint64_t kMaxIdleSteps = 40'000;
  static constexpr std::size_t kMaxItems = 4096;
  static constexpr std::size_t kMaxTextSize = std::size_t{1} << 20;
  /// Of a text that is sought in another, which can cost the product of their sizes.
  static constexpr std::size_t kMaxSoughtSize = 256;

  /// With `only_package`, this is a quick look at that package alone: it follows no other package, and it
  /// ends at the first source that could load a library by itself.
  Interpreter(const Modules& modules, Host& host, std::string only_package = {});
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  ImportResult import(const std::string& module);
  /// A module that is simply not installed is then no failure.
  ImportResult import_if_there(const std::string& module);
  ImportResult run_script(const std::string& path);
  ImportResult run_main_module(const std::string& module);

  /// Once one of the package's extension modules has loaded, its imports are followed only from source that
  /// could load a library by itself.
  void skim(const std::string& package) { is_skimmed_[package] = false; }

  bool has_imported(std::string_view module) const { return imported_->names.find(module) != nullptr; }
  /// Whether the quick look has met source that could load a library by itself.
  bool has_seen_loading_code() const { return has_seen_loading_code_; }

  // The rest is for native code.

  Value none() { return &none_; }
  Value something() { return &something_; }
  Value boolean(Truth truth) { return truth ? &booleans_.at(*truth ? 1 : 0) : nullptr; }
  Value integer(std::int64_t value) { return make<Integer>(Kind::integer, value); }
  Value text(std::string_view text, Kind kind = Kind::string, bool is_partial = false);
  Sequence* sequence(Kind kind, const Values& items = {});
  Value texts(const std::vector<std::string>& texts);
  Dict* dict();
  Namespace* space(Kind kind, std::string_view name = {}, Namespace* outer = nullptr);
  Value names_of(Namespace* space) { return make<NamesView>(Kind::names, space); }
  std::string_view keep(std::string_view text);
  /// Has messages show … for a text, or for the texts in a sequence, that was made after `since`.
  Value conceal(Value value, Moment since = 0);
  static bool is_concealed(Value value);

  Truth truth_of(Value value);
  /// As str() or repr(). Never unknown, but it may be partial.
  Value to_text(Value value, bool as_repr = false, int depth = 0);
  Value concatenate(const Values& texts, std::string_view separator = {}, Kind kind = Kind::string);
  /// Also takes what has __fspath__.
  std::optional<std::string> path_of(Value value);
  /// What a loop would get. Never null.
  Sequence* items_of(Value value);
  Truth is_in(Value item, Value container);
  Truth is_subclass(Value type, Value of, int depth = 0);
  Value type_of(Value value);

  /// Nothing if there certainly is no such attribute.
  std::optional<Value> find_attribute(Value object, std::string_view name);
  /// The same, also where it is a hook that says so by raising AttributeError.
  std::optional<Value> try_attribute(Value object, std::string_view name);
  Value attribute(Value object, std::string_view name);
  void set_attribute(Value object, std::string_view name, Value value);
  std::optional<Value> find_item(Value container, Value key);
  void set_item(Value container, Value key, std::optional<Value> value);
  void insert(Sequence& sequence, std::size_t index, Value item);
  /// For a container that code which is not followed may have changed.
  static void forget_contents(Value value);
  /// A change to the object now may not happen.
  bool is_in_doubt(const Object& object) const { return object.born < doubt_since_; }

  Value call(Value callee, Arguments arguments);
  Value call_super();
  /// As object.__new__.
  Value new_instance(Value type);
  Value used_as(const Function& function, Function::Use use);
  /// Raises a built-in exception if a handler is waiting for it, and else goes on with an unknown value.
  Value fail(std::string_view type, std::string_view message = {});
  /// The same, but it is raised in any case if a load has failed that is likely to be its cause.
  Value fail_after_load(std::string_view type, std::string_view message);
  /// Raises it for a load, or if the answer is not certain, maybe does. Says whether the answer is a failure.
  bool raise_for(const Answer& answer, std::string_view type, const std::string& message,
                 bool blames_earlier = false);
  /// A failure that raises nothing, but that the code may go on to raise an exception for.
  void remember_failure(FailureId failure, bool is_extension);
  void note_opened_library(Handle library);
  void note_success();
  /// The code has read the release of `provider`, whose file or metadata is at `path`.
  void note_version_read(std::string_view provider, std::string_view path);
  void resume_generator(const Sequence& generator);

  Value import_module(const std::string& name);
  std::optional<FoundModule> find_module(const std::string& name, Value parent_path);
  /// Nothing if there is no such module; no exception has then been raised.
  std::optional<Value> try_import(const std::string& name);
  std::vector<std::string> folders_in(Value path);
  /// Whether a module that the last search did not find may be there all the same.
  bool may_have_missed(const std::string& name);
  Namespace* new_module(const std::string& name, const FoundModule& found);
  void load_file(Namespace& module, const FoundModule& found);
  void run_text(const Source& source, Namespace& globals, Namespace& locals);
  Namespace& imported() { return *imported_; }
  Namespace* current_globals() const;
  Namespace* current_locals() const { return frame_->locals; }

  Host& host() { return host_; }
  const Modules& modules() const { return modules_; }
  /// The innermost line of the package that is being imported.
  Site site() const;
  /// Emits a gap at that line.
  void give_up(gaps::Reason reason, std::string detail = {});
  /// Whether a `try` or `with` of any module surrounds the current line.
  bool has_handlers() const { return !guards_.empty(); }
  void spend(std::size_t steps) { steps_ += steps; }

 private:
  struct Raised {
    Value exception = nullptr;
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

  struct Branch {
    bool is_alive = false;
    bool returned = false;
    bool left_loop = false;
    std::vector<Write> writes;
  };

  struct Guard {
    const Node* statement;
    Frame* frame;
  };

  struct PendingFailure {
    FailureId id;
    Moment moment;
    std::string_view package;
    bool is_extension;
    std::uint32_t line;
  };

  struct VersionRead {
    std::string provider;
    std::string path;
    Moment moment = 0;
    std::uint64_t step = 0;
  };

  /// Sets a variable for as long as it lives.
  template <typename T>
  class Scoped {
   public:
    Scoped(T& variable, T value) : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;
    ~Scoped() { variable_ = std::move(before_); }

   private:
    T& variable_;
    T before_;
  };

  using Code = std::function<void()>;

  template <typename T, typename... Fields>
  T* make(Kind kind, Fields&&... fields) {
    return new (memory_.allocate(sizeof(T), alignof(T))) T{{kind, ++now_}, std::forward<Fields>(fields)...};
  }

  // paths.cpp: branches, bindings and the budget.
  bool take_step();
  bool is_idle_too_long() const;
  void bind(Namespace& space, std::string_view name, std::optional<Value> value);
  Branch run_branch(const Code& code);
  void either(const Code& first, const Code& second);
  void maybe(const Code& code) {
    either(code, [] {});
  }
  void branch_on(Truth truth, const Code& if_true, const Code& if_false);

  // options.cpp
  /// What is known of a value that is one of the two.
  Value either_of(Value first, Value second);
  /// Runs the code down a branch for each text that one of the values may be. Nothing unless just one is
  /// such.
  std::optional<Value> for_each_option(const Values& values, const std::function<Value(const Values&)>& code);

  // exceptions.cpp
  void raise(Value exception, std::vector<FailureId> causes);
  Value new_exception(std::string_view type, std::string_view message);
  std::vector<Raised> take_raised(std::size_t from);
  bool is_guarded(std::string_view type, bool by_importers);
  void execute_raise(const Node& statement);
  void execute_try(const Node& statement);
  void note_skipped_bindings(const Node* code);
  void run_handler(const Node& handler, const std::vector<Raised>& caught);
  void execute_with(const Node& statement, std::size_t item);
  bool run_in_generator(const Node& context, const std::function<void(Value)>& body);
  std::string describe_exception(Value exception);

  // blame.cpp
  static Moment outermost_call_of(const Frame* frame);
  bool is_reached_anyway(const Frame& raising);
  std::vector<FailureId> likely_causes(bool is_explicit);

  // statements.cpp
  void execute(const Node* statement);
  void execute_simple(const Node& statement);
  void assign(const Node& target, std::optional<Value> value);
  void unpack(const Node& target, Value value);
  void bind_name(std::string_view name, std::optional<Value> value);
  void for_each(Value iterable, const std::function<void(Value)>& body);
  void execute_loop(const Node& statement);
  void execute_match(const Node& statement, Value subject, std::size_t first_case);
  Truth matches(const Node& pattern, Value subject);

  // expressions.cpp
  Value evaluate(const Node* expression);
  Value evaluate_collection(const Node& expression);
  Value evaluate_boolean(const Node& expression, std::size_t operand);
  Value evaluate_comparison(const Node& expression);
  Value evaluate_comprehension(const Node& expression);
  void run_clauses(const Node& expression, std::size_t clause, const Code& emit);
  Value evaluate_formatted(const Node& expression);
  Value evaluate_subscript(const Node& expression);
  Value look_up(std::string_view name);
  Value collect(const std::function<void(const std::function<void(Value)>&)>& produce);

  // operators.cpp
  Value operate(std::string_view symbol, Value left, Value right);
  Value operate_on_sequences(std::string_view symbol, Sequence& left, Value right);
  Truth compare(std::string_view symbol, Value left, Value right);
  Value slice(Value container, const Values& bounds);

  // calls.cpp
  Arguments evaluate_arguments(const Node& call, std::size_t first);
  Value call_function(Function& function, const Arguments& arguments,
                      const std::function<void(Value)>* on_yield);
  Value call_cached(Function& function, const Arguments& arguments);
  bool leads_to_load(const Function& function, int depth);
  bool serves_load();
  bool is_near_loads(const Function& function);
  bool is_worth_following(const Function& function, const Arguments& arguments);
  /// Makes unknown what a call that is not followed may have bound.
  void skip_call(const Function& function, const Arguments& arguments, bool is_recursion);
  void bind_parameters(const Function& function, const Arguments& arguments);
  Value define_function(const Node& definition);
  void note_possible_export(Value value);
  void skip_decorator(const Node& decorator, Value callee, Value decorated);
  Value decorate(const Node& definition, Value value);

  // objects.cpp
  void define_class(const Node& definition);
  void run_class_body(Namespace& type);
  /// Sets `is_open` if the name may come from a base that is not known.
  std::optional<Value> find_in_class(Namespace& type, std::string_view name, bool& is_open, int depth = 0);
  Value special_method(Value object, std::string_view name);
  Value bind_to(Value member, Value instance, Namespace* type);
  std::optional<Value> find_in_module(Namespace& module, std::string_view name);
  std::optional<Value> find_in_instance(Namespace& instance, std::string_view name);
  std::optional<Value> find_in_function(const Function& function, std::string_view name);
  Value instantiate(Namespace& type, Arguments arguments);

  // dataclasses.cpp
  void collect_fields(Namespace& type, std::vector<std::string_view>& fields, bool& is_open, int depth);
  void initialise_dataclass(Namespace& instance, const Arguments& arguments);
  Value builtin(std::string_view name);

  // interpreter.cpp
  void start_up();
  ImportResult run_at_top(const Code& code);

  // imports.cpp
  void execute_import(const Node& statement);
  void execute_import_from(const Node& statement);
  void import_all(Value module);
  static const Source* model_for(const Namespace& module);
  bool is_skimming() const;
  bool is_beyond_quick_look(std::string_view module) const;
  std::string absolute_name(std::string_view module);
  std::optional<Value> ask_finders(const std::string& name, Value parent_path);
  std::optional<Value> import_model(const std::string& name);
  Value report_missing(const std::string& name, bool is_optional);
  bool has_unknown_path();
  /// Empty if there is none.
  std::string archive_on_path();
  Value load(const std::string& name, const FoundModule& found);
  void give_up_on_module(gaps::Reason reason, const std::string& file, const std::string& problem);
  void run_unit(Namespace& module, const Source& source, Unit::Origin origin);
  std::string_view current_package() const;

  // link_errors.cpp
  /// The innermost frame of a package's own code; null if there is none.
  const Frame* package_frame() const;
  std::string_view distribution_root(std::string_view module) const;
  /// Whether the code that is being run belongs to another package than the module.
  bool is_foreign(std::string_view module) const;
  bool is_being_imported(const Namespace& module) const;
  static std::string file_of(const Namespace& module);
  static const Source* source_of(const Namespace& module);
  bool quotes(const Source* source, std::string_view word);
  FailureId note_link_error(LinkError error);
  bool has_load_among(const std::vector<FailureId>& causes) const;
  std::optional<FailureId> blame_missing_module(const std::string& name);
  bool may_find_elsewhere(const std::string& name);
  bool may_register_unseen(const Namespace& parent, const std::string& name);

  // missing_names.cpp
  void add_name_source(Namespace& module, Sequence*& sources, Value source);
  void add_unread_file(Namespace& module, const std::string& path);
  bool has_submodule(const Namespace& module, std::string_view name);
  bool may_be_filled(const Namespace& module, std::string_view name);
  bool may_bind(const std::string& path, std::string_view name);
  bool may_have_unseen(const Namespace& module, std::string_view name);
  std::string new_home_of(const Namespace& module, std::string_view name);
  /// The text of the AttributeError; nothing unless the module is sure to lack the name.
  std::optional<std::string> refusal_of(Namespace& module, std::string_view name);
  std::optional<std::string> refusal_by_hook(Value hook, std::string_view name);
  /// Raises for a name that another package is sure to lack, and says whether it did.
  bool raise_if_lacking(Value module, std::string_view name, bool is_import);

  // refused_releases.cpp
  void note_name_read(Namespace& module, std::string_view name);
  std::optional<FailureId> blame_version_check(Value exception);
  void check_numpy_interface(const Namespace& module, const std::string& path, Handle library);

  // extensions.cpp
  void load_extension(Namespace& module, const std::string& path);
  void check_start_function(Handle library, std::string_view module);
  bool follow_own_source(Namespace& module, const std::string& path);
  void follow_embedded_import(const EmbeddedImport& embedded);

  const Modules& modules_;
  Host& host_;
  std::string only_package_;
  /// Whether skimming has begun, for each package that is to be.
  StringMap<bool> is_skimmed_;
  std::pmr::monotonic_buffer_resource memory_;
  Object none_{Kind::none};
  Object something_{Kind::something};
  std::array<Integer, 2> booleans_{{{{Kind::boolean}, 0}, {{Kind::boolean}, 1}}};
  std::map<std::string_view, Native*> natives_;

  Frame* frame_ = nullptr;
  bool is_alive_ = true;
  std::vector<Raised> raised_;
  std::vector<Raised> handling_;
  Frame* handling_frame_ = nullptr;
  Moment handling_since_ = 0;
  std::vector<Guard> guards_;
  /// The guards before this one are those of importing modules.
  std::size_t own_guards_ = 0;
  std::map<Value, std::vector<FailureId>> causes_of_;
  std::map<const Sequence*, std::vector<Raised>> raised_at_end_;
  std::vector<PendingFailure> failures_;
  /// The names that a `try` would have bound, had a load not ended it.
  std::set<std::string_view> skipped_bindings_;

  /// Made on demand: an evaluation of the same source in which every load works.
  std::unique_ptr<Host> optimist_;
  std::unique_ptr<Interpreter> optimistic_run_;
  bool is_optimistic_ = false;
  std::set<std::pair<const Source*, std::uint32_t>> raising_lines_;

  Moment now_ = 0;
  /// When the innermost unknown branch began, or a path last left; zero while all is certain.
  Moment doubt_since_ = 0;
  Moment module_began_ = 0;
  /// What the innermost unknown branch has overwritten; null outside one.
  std::vector<Write>* journal_ = nullptr;
  std::size_t doubts_ = 0;

  std::uint64_t steps_ = 0;
  std::uint64_t busy_at_ = 0;
  std::size_t depth_ = 0;
  /// The steps that each function has taken since it last loaded or imported anything.
  std::unordered_map<const Node*, std::uint64_t> idle_steps_;
  std::unordered_map<const Node*, std::size_t> active_calls_;
  EffectIndex effects_;
  std::set<FailureId> link_errors_;
  VersionRead version_read_;
  /// The handlers being run for an exception that may be our own mistake. Nothing in them is a link error.
  std::size_t guessed_handlers_ = 0;
  /// Names that code which was not followed may have given to any module.
  StringSet names_bound_unseen_;
  /// By the path of a file whose code was not followed.
  StringMap<StringSet> names_sought_;
  /// For the model of a standard module, what its real source binds.
  std::map<const Object*, Namespace*> real_modules_;
  /// The extension modules whose source is followed in their place.
  std::set<const Namespace*> compiled_;
  /// By package, the names of its functions that load a library themselves.
  std::set<std::pair<std::string_view, std::string_view>> loader_names_;
  std::unordered_map<const Node*, bool> leads_to_load_;
  /// The dotted names among the constants of the extension modules, which may register such modules.
  StringSet names_in_extensions_;
  /// The modules that hand-written C of their own package names, and so may add names to.
  StringSet filled_by_extensions_;
  /// The finders that .pth files have installed, which may supply any module.
  Values start_up_finders_;
  std::set<Handle> opened_libraries_;
  std::uint64_t successes_ = 0;

  Namespace* imported_ = nullptr;
  Namespace* builtins_ = nullptr;
  Namespace* sys_ = nullptr;
  /// Models whose real module has not been followed for its own imports yet.
  StringSet untraced_;
  std::set<const Namespace*> made_by_mypyc_;
  StringMap<std::size_t> failed_imports_;
  StringMap<Raised> last_failures_;
  bool has_started_ = false;
  /// The scenario can do without the code that is being run.
  bool is_optional_ = false;
  bool is_spent_ = false;
  bool has_nested_too_deeply_ = false;

  bool has_seen_loading_code_ = false;
  /// The last search may have missed a module, as part of the path or a finder is not known.
  bool is_search_open_ = false;
  /// The last missing module's own package has a finder, whose answer is not known.
  bool is_finder_unknown_ = false;
  /// One of the start-up finders has given an answer that is not known.
  bool may_be_supplied_ = false;
  bool is_asking_finders_ = false;
};

}  // namespace elfcheck::python
