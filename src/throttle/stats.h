/* A build's units by name: what each is expected to cost, and how far the build has come. */
#ifndef WF_THROTTLE_STATS_H
#define WF_THROTTLE_STATS_H

#include "fit/recipe.h"
#include "store/store.h"
#include "throttle/scheduler.h"

typedef struct {
    const char *name;
    wf_shape shape; /* zero if unknown */
    double seconds; /* 0 if unknown */
    size_t pending; /* announced and not yet done */
    bool is_done;
} wf_stats_entry;

/* The total time of the compiled units that had an expected time. */
typedef struct {
    double expected, actual;
} wf_pace;

typedef struct {
    wf_scope *scope;
    const wf_store *store;
    const char *subject;       /* the key that similar builds share */
    const wf_variant *variant; /* for its hints; may be NULL */
    WF_LIST(wf_stats_entry *) entries;
    size_t compiled, cached;
    const char *failed_unit, *failure; /* the likeliest to have ended the build; or NULL */
    bool is_joint;                     /* of several builds at once */
    bool is_native;                    /* some unit uses -march=native */
    size_t failed;                     /* announced units that failed */
    double seconds;                    /* the total time of the compiled units */
    wf_pace host_pace, gpu_pace;
} wf_stats;

/* Starts from what the last build of `subject` measured. */
wf_stats wf_stats_open(wf_scope *s, const wf_store *store, const char *subject,
                       const wf_variant *variant);
void wf_stats_save(const wf_stats *stats);

/* Adds the entry if it is new. */
wf_stats_entry *wf_stats_find(wf_stats *stats, const char *name);

void wf_stats_note_compiled(wf_stats *stats, wf_stats_entry *entry, wf_shape shape, double seconds);
void wf_stats_note_cached(wf_stats *stats, wf_stats_entry *entry);

size_t wf_stats_pending(const wf_stats *stats);

typedef struct {
    const wf_stats_entry *entry;
    double seconds; /* that it has run so far */
} wf_started_unit;

typedef struct {
    size_t running, paused, waiting, retried;
    size_t unannounced;               /* units under way that were not announced */
    WF_LIST(wf_started_unit) started; /* the units that the cache lacked, and that are not done */
    uint64_t used, peak, limit;
    const char *detail; /* or NULL */
} wf_build_report;

/* Returns the unit's part of the compiler time that is left, from 0 to 1. */
double wf_stats_share(const wf_stats *stats, const wf_stats_entry *entry,
                      const wf_build_report *report);

/* These carry only what the head of a cluster needs to know of a node. */
void wf_build_report_write(wf_json object, const wf_build_report *report);
wf_build_report wf_build_report_read(const cJSON *object);

/* Returns a text such as "about 2m10s left", or NULL if the times that are known cannot tell. */
const char *wf_time_left(wf_scope *s, const wf_stats *stats, const wf_build_report *report,
                         double elapsed);

/* Shows the units, the memory and the time left. `elapsed` counts from the first unit's start. */
void wf_show_build_progress(wf_scope *s, const wf_stats *stats, const wf_build_report *report,
                            double elapsed);

#endif
