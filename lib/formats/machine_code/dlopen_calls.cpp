#include "machine_code/dlopen_calls.hpp"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "elf/reader.hpp"
#include "machine_code/explorer.hpp"
#include "machine_code/references.hpp"
#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

constexpr int kMaxCallerLevels = 3;
constexpr std::size_t kMaxWrappers = 32;
// For one function: its places in the GOT and in tables, and those with its stubs.
constexpr std::size_t kMaxSlots = 8;
constexpr std::size_t kMaxSlotsAndStubs = 32;
constexpr std::size_t kMaxSites = 4096;
constexpr std::size_t kManyCallers = 256;
constexpr std::size_t kSampledCallers = 32;

class Search {
 public:
  Search(const File& file, const elf::Object& object, const Control& control)
      : program_(file, object), references_(program_, control), explorer_(program_) {}

  std::vector<DlopenCall> find_all() && {
    std::vector<Address> targets = program_.slots_of("dlopen");
    add_stubs(targets);
    std::map<Address, std::vector<DlopenCall>> open = explore_callers(targets);
    for (int level = 0; !open.empty(); ++level) {
      const std::map<Address, std::vector<DlopenCall>> asked = std::move(open);
      open.clear();
      if (level < kMaxCallerLevels) {
        open = explore_callers(targets_for(asked));
      }
      for (const auto& [wrapper, calls] : asked) {
        if (!explorer_.has_entered(wrapper)) {
          std::ranges::for_each(calls, [&](const DlopenCall& call) { add(call); });
        }
      }
    }
    if (explorer_.is_spent()) {
      add({});
    }
    return std::move(calls_);
  }

 private:
  void add(const DlopenCall& call) {
    if (calls_.size() < kMaxDlopenCalls) {
      add_once(calls_, call);
    }
  }

  void add_stubs(std::vector<Address>& slots) {
    for (const Address site : references_.in_stubs_to(slots, kMaxSites)) {
      // The instruction, or a mark for indirect jumps before it.
      for (const Address back :
           program_.is_x86() ? std::vector<Address>{2, 3, 6, 7} : std::vector<Address>{0, 4}) {
        const Address stub = site - back;
        if (stub % 4 == 0 && slots.size() < kMaxSlotsAndStubs && explorer_.destination_of(stub) != stub) {
          slots.push_back(stub);
          stub_sites_.insert(site);
        }
      }
    }
  }

  /// An allocator or a tracer may open a helper on its first call. Following it from each of its thousands of
  /// callers would use up the budget and tell nothing, so a sample of them decides.
  bool is_worth_asking(Address function, const std::vector<Address>& ways_in) {
    std::vector<Address> sites = references_.to(ways_in, kManyCallers + ways_in.size());
    std::erase_if(sites, [&](Address site) { return stub_sites_.contains(site); });
    if (sites.size() < kManyCallers) {
      return true;
    }
    sites.resize(kSampledCallers);
    Span explored;
    for (const Address site : sites) {
      if (!explored.holds(site)) {
        explored = program_.function_around(site);
        if (explored.holds(site) && explorer_.passes_text(explored, sites, function)) {
          return true;
        }
      }
    }
    return false;
  }

  /// The functions, with their places in the GOT and their stubs.
  std::vector<Address> targets_for(const std::map<Address, std::vector<DlopenCall>>& wrappers) {
    std::vector<Address> targets;
    for (const Address function : wrappers | std::views::keys | std::views::take(kMaxWrappers)) {
      std::vector<Address> ways_in = program_.slots_of(function);
      if (ways_in.size() > kMaxSlots) {
        // The callers that go through the others are not followed, so their names stay unknown.
        add({});
        ways_in.resize(kMaxSlots);
      }
      add_stubs(ways_in);
      ways_in.push_back(function);
      if (is_worth_asking(function, ways_in)) {
        wrappers_.insert(function);
        std::ranges::copy(ways_in, std::back_inserter(targets));
      }
    }
    return targets;
  }

  /// Gives the functions whose own callers may tell more, with what is known without them.
  std::map<Address, std::vector<DlopenCall>> explore_callers(const std::vector<Address>& targets) {
    const std::vector<Address> all = references_.to(targets, kMaxSites);
    if (all.size() >= kMaxSites) {
      add({});
    }
    std::vector<Address> sites = all;
    std::erase_if(sites, [&](Address site) { return stub_sites_.contains(site); });
    std::map<Address, std::vector<DlopenCall>> open;
    const auto take = [&](Span function, Explorer::Result result) {
      std::ranges::for_each(result.calls, [&](const DlopenCall& call) { add(call); });
      if (!result.open_calls.empty() && !wrappers_.contains(function.begin)) {
        open[function.begin] = std::move(result.open_calls);
      }
    };
    Span explored;
    for (const Address site : all) {
      if (explored.holds(site)) {
        continue;
      }
      const Span function = program_.function_around(site);
      if (!stub_sites_.contains(site)) {
        explored = function;
        take(function, function.holds(site) ? explorer_.explore(function, sites, wrappers_)
                                            : Explorer::Result{{DlopenCall()}});
      } else if (function.holds(site) && explorer_.destination_of(function.begin) == function.begin) {
        // Without a PLT, a tail call looks just like a stub.
        take(function, explorer_.explore_from_start(function, wrappers_));
      }
    }
    return open;
  }

  Program program_;
  References references_;
  Explorer explorer_;
  std::set<Address> wrappers_;
  std::set<Address> stub_sites_;
  std::vector<DlopenCall> calls_;
};

/// A line for each call: its flags or a dash, a space, and its name.
std::optional<std::string> summarise(const File& file, const Control& control) {
  const std::shared_ptr<const elf::Object> object =
      elf::read_in_place(file, [&]() -> IoResult<std::shared_ptr<const File>> {
        return std::shared_ptr<const File>(std::shared_ptr<const File>(), &file);
      });
  if (!object->is_readable() || object->header.elf_class != ELFCLASS64 ||
      object->header.byte_order != ELFDATA2LSB ||
      (object->header.machine != EM_X86_64 && object->header.machine != EM_AARCH64) ||
      !imports_function(*object, "dlopen")) {
    return std::nullopt;
  }
  try {
    std::string text;
    for (const DlopenCall& call : Search(file, *object, control).find_all()) {
      text += (call.flags ? std::to_string(*call.flags) : "-") + " " + call.name + "\n";
    }
    return text;
  } catch (const elf::Damage&) {
    return std::nullopt;
  }
}

}  // namespace

bool imports_function(const elf::Object& object, std::string_view name) {
  const elf::SymbolTable& table = object.symbols().table;
  const auto is_import = [&](std::uint32_t index) { return !table.symbols[index].is_defined(); };
  // GNU's table leaves out the symbols before its first, and linkers put the imports there.
  const std::size_t unhashed = table.gnu.buckets.empty()
                                   ? table.symbols.size()
                                   : std::min<std::size_t>(table.gnu.first_symbol, table.symbols.size());
  for (std::uint32_t i = 0; i < unhashed; ++i) {
    if (is_import(i) && table.is_named(i, name)) {
      return true;
    }
  }
  if (table.gnu.buckets.empty()) {
    return false;
  }
  // A file that exports nothing may have no chain, and then the table says nothing of where the imports end.
  for (std::size_t i = unhashed + table.gnu.chain.size(); i < table.symbols.size(); ++i) {
    if (is_import(i) && table.is_named(i, name)) {
      return true;
    }
  }
  return table.find(name, elf::gnu_hash(name), is_import);
}

const fs::Summariser& dlopen_summariser() {
  static const fs::Summariser summariser{"dlopen",
                                         [](const File& file) { return summarise(file, Control()); }};
  return summariser;
}

std::optional<std::vector<DlopenCall>> dlopen_calls(const File& file, const Control& control) {
  const auto* summarised = dynamic_cast<const fs::SummarisedFile*>(&file);
  const std::optional<std::string> summary =
      summarised != nullptr ? summarised->summary(dlopen_summariser()) : summarise(file, control);
  if (!summary) {
    return std::nullopt;
  }
  std::vector<DlopenCall> calls;
  for (const std::string_view line : split(*summary, "\n")) {
    if (const std::size_t space = line.find(' ');
        space != std::string_view::npos && calls.size() < kMaxDlopenCalls) {
      int flags = 0;
      const bool has_flags = std::from_chars(line.begin(), line.begin() + space, flags).ec == std::errc();
      calls.push_back({std::string(line.substr(space + 1)), has_flags ? std::optional(flags) : std::nullopt});
    }
  }
  return calls;
}

}  // namespace elfcheck::machine_code
