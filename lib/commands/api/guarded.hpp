// The edge of the library, where exceptions become error values.
#pragma once

#include <exception>
#include <new>
#include <string>

#include "elfcheck/result.hpp"
#include "support/failure.hpp"
#include "support/stack.hpp"

namespace elfcheck::api {

template <typename Work>
auto guarded(Work work) -> Result<decltype(work())> {
  try {
    return on_large_stack(work);
  } catch (const Cancelled& cancelled) {
    return Error{cancelled.what(), true};
  } catch (const Failure& failure) {
    return Error{failure.what()};
  } catch (const Unanswerable& lack) {
    return Error{lack.what()};
  } catch (const Shortage& shortage) {
    return Error{shortage.what()};
  } catch (const std::bad_alloc&) {
    return Error{"out of memory"};
  } catch (const std::exception& error) {
    return Error{std::string("internal error: ") + error.what()};
  }
}

}  // namespace elfcheck::api
