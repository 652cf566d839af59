#include "throttle/supervisor.h"

#include "base/units.h"
#include "host/probe.h"
#include "throttle/channel.h"
#include "throttle/scheduler.h"
#include "throttle/shim_pool.h"

#include <inttypes.h>

/* Memory is sampled this often, since a compiler can touch a new gigabyte in a second. */
static const double TIGHT_SECONDS = 0.02, ROOMY_SECONDS = 0.05;
static const double REFRESH_SECONDS = 0.5;

typedef struct {
    wf_shim_pool *pool;
    wf_cluster *cluster; /* or NULL */
    wf_process *build;
    const wf_limits *limits;
    wf_budget *budget;
    size_t compiling; /* other builds that have units */
    bool has_told_of_others;
    uint64_t other, anonymous, peak;
    double sampled, refreshed, first_unit;
} supervisor;

static void sample(wf_scope *s, supervisor *self, double now)
{
    WF_SCOPE(scratch, s);
    wf_shim_pool *pool = self->pool;
    WF_LIST(wf_pid) groups = {0};
    WF_EACH (shim, pool->shims)
        if ((*shim)->group)
            WF_PUSH(scratch, &groups, (*shim)->group);
    WF_LIST(wf_usage) usages = {0};
    usages.items = wf_require(s, wf_os_usages(&usages.count, self->build->pid, groups.items));
    wf_defer(scratch, free, usages.items);

    self->other = self->anonymous = 0;
    WF_EACH (usage, usages) {
        self->other += usage->resident;
        self->anonymous += usage->anonymous;
    }
    self->peak = WF_MAX(self->peak, self->other);
    WF_EACH (item, pool->shims) {
        wf_shim *shim = *item;
        if (!shim->group)
            continue;
        uint64_t memory = 0;
        WF_EACH (usage, usages)
            memory += usage->group == shim->group ? usage->resident : 0;
        self->other -= WF_MIN(memory, self->other);
        wf_forecast_observe(&pool->scheduler.forecast, &shim->unit.curve, memory);
        shim->seconds += shim->applied_state == WF_RUNNING ? now - self->sampled : 0;
    }
    self->sampled = now;
}

/* This is measured often, since other programs come and go. A part is left for them. */
static uint64_t memory_limit(wf_scope *s, const wf_limits *limits, uint64_t held)
{
    uint64_t available = wf_resources_read(s, "").memory + held;
    available -= WF_MIN(available / 16, 2 * WF_GIB);
    return limits->memory ? WF_MIN(limits->memory, available) : available;
}

static void read_limits(wf_scope *s, supervisor *self, const wf_other_builds *others)
{
    wf_scheduler *scheduler = &self->pool->scheduler;
    uint64_t held = self->anonymous;
    scheduler->limit = memory_limit(s, self->limits, held);
    WF_EACH (other, *others)
        held += other->share.anonymous;
    scheduler->share.budget =
        others->count ? memory_limit(s, self->limits, held) : scheduler->limit;
}

static wf_other_builds exchange_shares(wf_scope *s, supervisor *self)
{
    wf_share *share = &self->pool->scheduler.share;
    share->anonymous = self->anonymous;
    wf_other_builds others = wf_budget_exchange(s, self->budget, share);
    size_t compiling = 0;
    WF_EACH (other, others)
        compiling += other->share.in_units > 0;
    /* What another build has just freed may save this one from a refusal. */
    if (compiling < self->compiling)
        read_limits(s, self, &others);
    self->compiling = compiling;
    if (compiling && share->turn && !self->has_told_of_others) {
        wf_note(s, "Sharing memory with %s of yours",
                wf_counted(s, compiling, "other build", "other builds"));
        self->has_told_of_others = true;
    }
    return others;
}

static int refuse_for_memory(wf_scope *s, const supervisor *self)
{
    const wf_scheduler *scheduler = &self->pool->scheduler;
    const char *reached = wf_format(s, "the build reached %s", wf_size_text(s, scheduler->used));
    WF_EACH (item, self->pool->shims) {
        const wf_shim *shim = *item;
        if (shim->group && shim->unit.state != WF_DYING)
            reached = wf_format(s, "%s alone reached %s, beside %s for the rest of the build",
                                shim->entry->name, wf_size_text(s, shim->unit.curve.memory),
                                wf_size_text(s, self->other));
    }
    wf_set_error(s, "not enough memory: %s, and %s is available", reached,
                 wf_size_text(s, scheduler->limit));
    const char *advice = "free some memory, or build on a larger machine";
    if (scheduler->limit == self->limits->memory)
        advice = "raise --memory";
    return wf_hint(s, WHEELFIT_RESOURCES, "%s; finished units are kept", advice);
}

static wf_build_report report_of(wf_scope *s, const supervisor *self)
{
    wf_build_report own = wf_shim_pool_report(s, self->pool);
    own.peak = self->peak;
    if (!self->cluster)
        return own;
    wf_build_report all = self->cluster->report(s, self->cluster);
    all.running += own.running;
    all.retried += own.retried;
    all.unannounced += own.unannounced;
    all.peak = WF_MAX(all.peak, own.peak);
    return all;
}

static void refresh_and_report(wf_scope *s, supervisor *self, const wf_other_builds *others,
                               double now)
{
    WF_SCOPE(scratch, s);
    self->refreshed = now;
    read_limits(scratch, self, others);
    wf_build_report report = report_of(scratch, self);
    wf_show_build_progress(scratch, self->pool->stats, &report, now - self->first_unit);
    if (self->limits->on_report)
        self->limits->on_report(scratch, &report);
}

static int step(wf_scope *s, supervisor *self)
{
    WF_SCOPE(scratch, s);
    wf_shim_pool *pool = self->pool;
    wf_scheduler *scheduler = &pool->scheduler;
    bool is_tight = self->cluster || self->compiling || scheduler->used > scheduler->limit / 4;
    double interval = is_tight ? TIGHT_SECONDS : ROOMY_SECONDS;
    wf_shim_pool_poll(pool, self->sampled + interval - wf_now());

    double now = wf_now();
    if (now >= self->sampled + interval)
        sample(s, self, now);
    if (self->cluster)
        WF_TRY(self->cluster->step(s, self->cluster));
    if (self->first_unit == 0 && (scheduler->units.count || wf_stats_pending(pool->stats)))
        self->first_unit = now;
    if (pool->lost_unit) {
        wf_set_error(s, "%s was killed or left no object %d times, the last while running alone",
                     pool->lost_unit, WF_MOST_LOSSES);
        return wf_hint(s, WHEELFIT_RESOURCES,
                       "look for a full disk, or a memory limit that this process cannot see");
    }
    wf_other_builds others = exchange_shares(scratch, self);
    if (!wf_scheduler_step(s, scheduler, self->other, &others) &&
        (scheduler->limit == self->limits->memory || !wf_scheduler_wait_for(scheduler, &others)))
        return refuse_for_memory(s, self);
    /* The new figures are published at once, since the other builds decide by them. */
    wf_budget_exchange(scratch, self->budget, &scheduler->share);
    wf_shim_pool_apply(pool);
    if (now >= self->refreshed + REFRESH_SECONDS)
        refresh_and_report(s, self, &others, now);
    return wf_check_cancel(s);
}

static void end_build(void *resource)
{
    enum { GRACE_MS = 300 };
    const supervisor *self = resource;
    wf_shim_pool_close(self->pool);
    /* The shims fail now, and a moment lets them and the build tidy up. */
    wf_process_await_end(self->build, GRACE_MS);
    wf_os_kill_session(self->build->pid);
}

static int run(wf_scope *s, supervisor *self, wf_command command, const char *socket)
{
    wf_scheduler *scheduler = &self->pool->scheduler;
    uint64_t jobs = scheduler->slots;
    command.new_session = true;
    if (self->cluster) {
        WF_TRY(
            self->cluster->start(s, &jobs, &command.environment, self->cluster, self->pool->stats));
    } else {
        wf_note(s, "Running up to %s in %s", wf_counted(s, jobs, "compiler", "compilers"),
                wf_size_text(s, scheduler->limit));
    }
    WF_ADD(s, &command.environment, wf_format(s, WF_SUPERVISOR_VARIABLE "=%s", socket),
           wf_format(s, "MAX_JOBS=%" PRIu64, jobs),
           wf_format(s, "CMAKE_BUILD_PARALLEL_LEVEL=%" PRIu64, jobs));
    WF_TRY(wf_process_start(s, &self->build, &command));
    wf_defer(s, end_build, self);
    while (!wf_process_has_ended(self->build))
        WF_TRY(step(s, self));
    /* The last shim's message may still be on its way. */
    wf_shim_pool_poll(self->pool, 0);
    wf_shim_pool_poll(self->pool, 0);
    return WHEELFIT_OK;
}

static int join_outer_supervisor(wf_scope *s, wf_build_summary *summary, const wf_command *command)
{
    wf_process *build;
    wf_detail(s, "Joining the wheelfit that this one runs under; its limits apply");
    WF_TRY(wf_process_run(s, &build, command));
    summary->status = build->status;
    return WHEELFIT_OK;
}

int wf_supervise(wf_scope *s, wf_build_summary *summary, const wf_command *command,
                 const wf_limits *limits, wf_stats *stats)
{
    WF_SCOPE(scratch, s);
    *summary = (wf_build_summary){0};
    if (wf_channel_connect(scratch, WF_SUPERVISOR_VARIABLE) >= 0)
        return join_outer_supervisor(scratch, summary, command);

    double start = wf_now();
    supervisor *self = WF_MAKE(scratch, supervisor, .cluster = limits->cluster, .limits = limits,
                               .sampled = start, .refreshed = start);
    const char *socket;
    WF_TRY(wf_shim_pool_open(scratch, &self->pool, &socket, stats));
    wf_scheduler *scheduler = &self->pool->scheduler;
    self->budget = wf_budget_join(scratch);
    wf_other_builds others = exchange_shares(scratch, self);
    read_limits(scratch, self, &others);
    scheduler->slots = limits->jobs ? limits->jobs : wf_resources_read(scratch, "").cpus;
    scheduler->has_every_core = !limits->jobs;
    scheduler->forecast =
        wf_forecast_start(scheduler->limit, stats->variant ? stats->variant->unit_memory : 0);

    int status = run(scratch, self, *command, socket);
    const wf_error *error = wf_error_save(scratch);
    wf_build_report report = report_of(scratch, self);
    *summary = (wf_build_summary){self->build ? self->build->status : 1,
                                  stats->compiled,
                                  stats->cached,
                                  report.retried,
                                  report.peak,
                                  scheduler->limit,
                                  wf_now() - start};
    /* Only the workers have measured their units. */
    if (!self->cluster)
        wf_stats_save(stats);
    if (status != WHEELFIT_OK)
        return wf_fail_with(s, status, error);
    if (summary->compiled || summary->cached)
        wf_note(s, "Compiled %s and reused %zu in %s; peak memory %s",
                wf_counted(scratch, summary->compiled, "unit", "units"), summary->cached,
                wf_duration_text(scratch, summary->seconds),
                wf_size_text(scratch, summary->peak_memory));
    return WHEELFIT_OK;
}

void wf_build_summary_write(wf_json object, const wf_build_summary *summary)
{
    wf_json_add_count(object, "compiled", summary->compiled);
    wf_json_add_count(object, "cached", summary->cached);
    wf_json_add_count(object, "retried", summary->retried);
    wf_json_add_count(object, "peak_memory", summary->peak_memory);
    wf_json_add_count(object, "memory_limit", summary->memory_limit);
    wf_json_add_count(object, "milliseconds", (uint64_t)(summary->seconds * 1000));
}
