/* A build's units by name: what each is expected to cost, and how far the build has come. */
#ifndef WF_COMPILE_LEDGER_H
#define WF_COMPILE_LEDGER_H

#include "compile/forecast.h"
#include "fit/recipe.h"
#include "store/store.h"

typedef struct {
    const char *name;
    wf_shape shape; /* zero if unknown */
    double seconds; /* 0 if unknown */
    size_t pending; /* announced by ninja and not yet done */
    bool is_done;
} wf_ledger_entry;

typedef struct {
    wf_scope *scope;
    const wf_store *store;
    const char *subject;       /* what makes two builds alike */
    const wf_variant *variant; /* for its hints; may be NULL */
    WF_LIST(wf_ledger_entry *) entries;
    size_t compiled, cached;
    size_t failed;                  /* of those that ninja announced */
    double seconds;                 /* that the compiled ones ran for */
    double foretold, foretold_took; /* for those of them with an expected time */
} wf_ledger;

/* Starts from what the last build of `subject` measured. */
wf_ledger wf_ledger_open(wf_scope *s, const wf_store *store, const char *subject,
                         const wf_variant *variant);
void wf_ledger_save(const wf_ledger *ledger);

/* Adds the entry if it is new. */
wf_ledger_entry *wf_ledger_find(wf_ledger *ledger, const char *name);

void wf_ledger_note_compiled(wf_ledger *ledger, wf_ledger_entry *entry, wf_shape shape,
                             double seconds);
void wf_ledger_note_cached(wf_ledger *ledger, wf_ledger_entry *entry);

size_t wf_ledger_pending(const wf_ledger *ledger);

/* The compiler time that the pending units need in all; 0 while there is nothing to go by. */
double wf_ledger_seconds_pending(const wf_ledger *ledger);

#endif
