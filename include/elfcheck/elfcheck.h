/* elfcheck for C and for any language that can call it: options as JSON in, the JSON report out.
 *
 * Every function may be called from several threads at once. None prints, exits or reads the process's
 * environment. */
#pragma once

#include "elfcheck/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What elfcheck_check returns, which is also the program's exit status. */
enum {
  /* No finding is an error. */
  ELFCHECK_LOADS = 0,
  ELFCHECK_FAILS = 1,
  ELFCHECK_NOT_ANALYSED = 2
};

/* `options` is a JSON object such as {"targets": ["/opt/venv"]}; docs/library.md lists its keys. Sets
 * `*report` to the JSON report or, with ELFCHECK_NOT_ANALYSED, to {"error": "the path and the cause"}. That
 * is UTF-8, and NULL only if memory ran out. Release it with elfcheck_free. `report` itself may be NULL. */
ELFCHECK_API int elfcheck_check(const char* options, char** report);

/* Does nothing for NULL. */
ELFCHECK_API void elfcheck_free(char* report);

/* Such as "0.1.0". Not to be freed. */
ELFCHECK_API const char* elfcheck_version(void);

#ifdef __cplusplus
}
#endif
