/* elfcheck for C and for any language that can call it: options as JSON in, the JSON report out.
 *
 * Every function may be called from several threads at once. None prints, exits or reads the process's
 * environment. */
#pragma once

#include <stdint.h>

#include "elfcheck/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions return. */
enum {
  /* It succeeded, and no finding is an error. The report's "verdict" tells whether all could be followed. */
  ELFCHECK_LOADS = 0,
  ELFCHECK_FAILS = 1,
  ELFCHECK_NOT_ANALYSED = 2,
  ELFCHECK_CANCELLED = 3
};

/* `options` is a JSON object such as {"targets": ["/opt/venv"]}; docs/library.md lists its keys. Sets
 * `*report` to the JSON report or, with ELFCHECK_NOT_ANALYSED, to {"error": "the path and the cause"}. That
 * is UTF-8, and NULL only if memory ran out. Release it with elfcheck_free. `report` itself may be NULL. */
ELFCHECK_API int elfcheck_check(const char* options, char** report);

/* Reports the progress of the calls that it is given to, and ends them. Wherever one is taken, NULL will do.
 */
typedef struct elfcheck_control elfcheck_control;

/* Called from any working thread, one call at a time. `total` is 0 when it is not known. */
typedef void (*elfcheck_progress)(void* data, const char* stage, uint64_t done, uint64_t total);

/* `progress` may be NULL. Returns NULL if memory ran out. */
ELFCHECK_API elfcheck_control* elfcheck_control_new(elfcheck_progress progress, void* data);
/* From any thread. Calls with this control, running or later, soon return ELFCHECK_CANCELLED. */
ELFCHECK_API void elfcheck_cancel(elfcheck_control* control);
ELFCHECK_API void elfcheck_control_free(elfcheck_control* control);

/* Any command. `request` is the options with a "command" and its operands, such as
 * {"command": "why", "name": "libz.so.1", "targets": ["/opt/app"]}. `*answer` is as `*report` above. */
ELFCHECK_API int elfcheck_run(const char* request, elfcheck_control* control, char** answer);

/* A target that is read once. It never changes, so threads may share it. */
typedef struct elfcheck_session elfcheck_session;

/* On success these two set `*session` and make `*error` NULL, and otherwise the reverse. `changes` is a list
 * such as [{"kind": "remove", "target": "/opt/app/libz.so.1"}]. Sessions may be closed in any order. */
ELFCHECK_API int elfcheck_open(const char* options, elfcheck_control* control, elfcheck_session** session,
                               char** error);
ELFCHECK_API int elfcheck_change(const elfcheck_session* original, const char* changes,
                                 elfcheck_control* control, elfcheck_session** session, char** error);
/* The request's options are laid over the session's. */
ELFCHECK_API int elfcheck_ask(const elfcheck_session* session, const char* request, elfcheck_control* control,
                              char** answer);
ELFCHECK_API int elfcheck_diff(const elfcheck_session* older, const elfcheck_session* newer,
                               const char* request, elfcheck_control* control, char** answer);
ELFCHECK_API void elfcheck_close(elfcheck_session* session);

/* Does nothing for NULL. */
ELFCHECK_API void elfcheck_free(char* report);

/* Such as "0.1.0". Not to be freed. */
ELFCHECK_API const char* elfcheck_version(void);

#ifdef __cplusplus
}
#endif
