#include "loader/bindings.hpp"

#include <elf.h>

#include <algorithm>
#include <unordered_map>

#include "loader/lookup.hpp"
#include "loader/relocate.hpp"

namespace elfcheck::loader {
namespace {

using Winners = std::unordered_map<std::string_view, ObjectId>;

bool is_looked_up(const Linkage& linkage, std::uint32_t reference) {
  const Relocation kind = linkage.kind_of(reference);
  return kind != Relocation::none && kind != Relocation::indirect && !linkage.is_internal(reference);
}

std::string_view name_of(const Linkage& linkage, std::uint32_t reference) {
  return linkage.table().name_of(linkage.table().references[reference].symbol);
}

bool is_unique(const Resolution& found) {
  return found.outcome == Resolution::Outcome::bound && found.symbol != nullptr &&
         found.symbol->binding() == STB_GNU_UNIQUE;
}

/// GNU's table holds all but the last bit of each defined symbol's hash, which spares reading the name.
bool may_be_among(const std::vector<std::uint32_t>& hashes, const elf::SymbolTable& table,
                  std::uint32_t symbol) {
  const std::size_t link = std::size_t{symbol} - table.gnu.first_symbol;
  return link >= table.gnu.chain.size() || std::ranges::binary_search(hashes, table.gnu.chain[link] | 1U);
}

// The first lookup that lands on a unique definition fixes it for the process, whatever the scopes say.
void find_winners(const State& state, ObjectId asker, Winners& winners) {
  std::size_t open = winners.size();
  std::vector<std::uint32_t> hashes;
  for (const auto& [name, winner] : winners) {
    hashes.push_back(elf::gnu_hash(name) | 1U);
  }
  std::ranges::sort(hashes);
  for (const ObjectId id : state.relocation_history) {
    if (open == 0) {
      return;
    }
    const Linkage* linkage = state.links[id].linkage;
    const bool undone = state.objects[id].rolled_back && state.objects[id].step != state.objects[asker].step;
    if (linkage == nullptr || undone) {
      continue;
    }
    const Scope scope(state, id, Scope::Moment::at_load);
    for (std::uint32_t reference = 0; reference < linkage->table().references.size() && open != 0;
         ++reference) {
      if (!may_be_among(hashes, linkage->table(), linkage->table().references[reference].symbol)) {
        continue;
      }
      const auto winner = winners.find(name_of(*linkage, reference));
      if (winner == winners.end() || winner->second != kNoObject || !is_looked_up(*linkage, reference) ||
          is_deferred(state, id, reference)) {
        continue;
      }
      const Request request = linkage->request_of(reference);
      if (const Resolution found = scope.resolve(reference, request); is_unique(found)) {
        winner->second = request.kind == Relocation::copy ? id : found.provider;
        --open;
      }
    }
  }
}

/// `is_wanted` takes the file's table and a symbol's index in it.
template <typename Filter>
std::vector<Binding> bindings_where(const State& state, ObjectId object, const Filter& is_wanted) {
  std::vector<Binding> bindings;
  const Linkage* linkage = state.links[object].linkage;
  if (linkage == nullptr) {
    return bindings;
  }
  const bool musl = state.traits().musl;
  const Scope at_load(state, object, Scope::Moment::at_load);
  const Scope now(state, object, Scope::Moment::now);
  Winners winners;
  std::vector<std::size_t> unique;
  for (std::uint32_t reference = 0; reference < linkage->table().references.size(); ++reference) {
    if (!is_wanted(linkage->table(), linkage->table().references[reference].symbol) ||
        !is_looked_up(*linkage, reference)) {
      continue;
    }
    const Request request = linkage->request_of(reference);
    bool lazy = is_deferred(state, object, reference);
    Resolution found = (lazy && !musl ? now : at_load).resolve(reference, request);
    if (musl) {
      // musl binds what it can at once, and tries the rest again after each dlopen.
      lazy = lazy && found.fails(request);
      found = lazy ? now.resolve(reference, request) : found;
    } else if (is_unique(found) && request.kind != Relocation::copy &&
               linkage->symbol_of(reference).visibility() != STV_PROTECTED) {
      winners.emplace(request.name, kNoObject);
      unique.push_back(bindings.size());
    }
    bindings.push_back({.object = object,
                        .symbol = std::string(request.name),
                        .version = request.version == nullptr ? "" : request.version->name,
                        .provider = found.outcome == Resolution::Outcome::bound ? found.provider : kNoObject,
                        .lazy = lazy,
                        .weak = request.weak});
  }
  if (!unique.empty()) {
    find_winners(state, object, winners);
  }
  for (const std::size_t index : unique) {
    if (const ObjectId winner = winners.at(bindings[index].symbol); winner != kNoObject) {
      bindings[index].provider = winner;
    }
  }
  return bindings;
}

}  // namespace

std::vector<Binding> find_bindings(const State& state, ObjectId object, std::string_view symbol) {
  return bindings_where(state, object, [&](const elf::SymbolTable& table, std::uint32_t index) {
    return symbol.empty() || table.is_named(index, symbol);
  });
}

std::vector<Binding> find_bindings_of(const State& state, ObjectId object,
                                      std::span<const std::uint32_t> symbols) {
  return bindings_where(state, object, [&](const elf::SymbolTable& /*table*/, std::uint32_t index) {
    return std::ranges::binary_search(symbols, index);
  });
}

}  // namespace elfcheck::loader
