#include "throttle/shim_pool.h"

#include "base/units.h"
#include "os/file.h"

static void signal_compiler(const wf_shim *shim, int signal)
{
    if (shim->group > 1)
        wf_os_kill(-shim->group, signal);
}

static void unschedule(wf_shim_pool *pool, wf_shim *shim)
{
    wf_scheduler_remove(&pool->scheduler, &shim->unit);
    shim->entry = NULL;
    shim->group = 0;
}

static void disconnect(wf_shim_pool *pool, wf_shim *shim)
{
    signal_compiler(shim, WF_SIGKILL);
    unschedule(pool, shim);
    wf_os_close(&shim->channel);
}

void wf_shim_pool_close(wf_shim_pool *pool)
{
    WF_EACH (shim, pool->shims)
        disconnect(pool, *shim);
}

int wf_shim_pool_open(wf_scope *s, wf_shim_pool **pool, const char **name, wf_stats *stats)
{
    *pool = WF_NEW(s, wf_shim_pool);
    **pool = (wf_shim_pool){.scope = s, .stats = stats};
    return wf_channel_listen(s, &(*pool)->listener, name);
}

static void enqueue(wf_shim_pool *pool, wf_shim *shim, const wf_message *request)
{
    shim->entry = wf_stats_find(pool->stats, request->text);
    shim->type = (wf_unit_type)request->number;
    shim->unit =
        (wf_unit){.curve = {.is_gpu_code = shim->type != WF_HOST_UNIT, .past = shim->entry->shape}};
    shim->applied_state = WF_WAITING;
    WF_PUSH(pool->scope, &pool->scheduler.units, &shim->unit);
}

static void retry(wf_shim_pool *pool, wf_shim *shim)
{
    WF_SCOPE(scratch, pool->scope);
    const char *name = shim->entry->name,
               *peak = wf_size_text(scratch, shim->unit.curve.shape.peak);
    bool was_shed = shim->unit.state == WF_DYING;
    *shim = (wf_shim){
        .channel = shim->channel, .entry = shim->entry, .unit = shim->unit, .type = shim->type};
    if (!wf_scheduler_requeue(&shim->unit)) {
        pool->lost_unit = name;
        return;
    }
    pool->retried++;
    if (was_shed)
        wf_detail(scratch, "Stopped %s at %s to stay inside the memory limit; it will run again",
                  name, peak);
    else
        wf_warn(scratch, "%s was killed at %s or left no object; trying again with more room", name,
                peak);
}

static void handle_unit_message(wf_shim_pool *pool, wf_shim *shim, const wf_message *message)
{
    if (message->kind == WF_MSG_STARTED) {
        shim->group = (wf_pid)message->number;
    } else if (message->kind == WF_MSG_KILLED) {
        retry(pool, shim);
    } else if (message->kind == WF_MSG_DONE) {
        wf_forecast_learn(&pool->scheduler.forecast, &shim->unit.curve);
        wf_stats_note_compiled(pool->stats, shim->entry, shim->unit.curve.shape, shim->seconds);
        unschedule(pool, shim);
    } else if (message->kind == WF_MSG_FAILED) {
        /* A unit that was not announced may be a feature test, which is allowed to fail. */
        if (!pool->has_failed_unit) {
            pool->stats->failed_unit = shim->entry->name;
            pool->stats->failure = wf_copy(pool->stats->scope, message->text);
        }
        pool->has_failed_unit |= shim->entry->pending > 0;
        pool->stats->failed += shim->entry->pending > 0;
        unschedule(pool, shim);
    }
}

/* A build may go on after a failure. With joint builds, this may be another one's message. */
static void forgive_failure(wf_shim_pool *pool)
{
    pool->has_failed_unit &= pool->stats->is_joint;
}

static void handle_message(wf_shim_pool *pool, wf_shim *shim)
{
    wf_message message;
    if (!wf_channel_receive(shim->channel, &message)) {
        disconnect(pool, shim);
    } else if (shim->entry && message.kind != WF_MSG_WARNING && message.kind != WF_MSG_NOTE) {
        handle_unit_message(pool, shim, &message);
    } else if (message.kind == WF_MSG_ASK) {
        enqueue(pool, shim, &message);
    } else if (message.kind == WF_MSG_CACHED) {
        wf_stats_note_cached(pool->stats, wf_stats_find(pool->stats, message.text));
    } else if (message.kind == WF_MSG_NATIVE) {
        pool->stats->is_native = true;
    } else if (message.kind == WF_MSG_GOING_ON) {
        forgive_failure(pool);
    } else if (message.kind == WF_MSG_EXPECT) {
        wf_stats_entry *entry = wf_stats_find(pool->stats, message.text);
        entry->pending += message.number;
        if (message.number)
            forgive_failure(pool);
        wf_channel_send(shim->channel, WF_MSG_DURATION, (uint64_t)(entry->seconds * 1000), NULL);
    } else if ((message.kind == WF_MSG_WARNING || message.kind == WF_MSG_NOTE) &&
               !wf_strings_have(&pool->shown_messages, message.text)) {
        WF_PUSH(pool->scope, &pool->shown_messages, wf_copy(pool->scope, message.text));
        wf_emit(pool->scope,
                message.kind == WF_MSG_NOTE ? WHEELFIT_EVENT_NOTE : WHEELFIT_EVENT_WARNING, "%s",
                message.text);
    }
}

static void accept_shims(wf_shim_pool *pool)
{
    WF_KEEP_IF(shim, pool->shims, (*shim)->channel >= 0);
    for (int channel; (channel = wf_os_accept(pool->listener)) >= 0;) {
        wf_shim *shim = WF_NEW(pool->scope, wf_shim);
        shim->channel = channel;
        WF_PUSH(pool->scope, &pool->shims, shim);
    }
}

void wf_shim_pool_poll(wf_shim_pool *pool, double seconds)
{
    WF_SCOPE(scratch, pool->scope);
    size_t count = pool->shims.count;
    wf_watch *fds = wf_alloc(scratch, (count + 1) * sizeof *fds);
    for (size_t i = 0; i < count; i++)
        fds[i] = (wf_watch){.fd = pool->shims.items[i]->channel};
    fds[count] = (wf_watch){.fd = pool->listener};
    if (!wf_os_wait_readable(fds, count + 1, seconds > 0 ? (int)(seconds * 1000) + 1 : 0))
        return;
    for (size_t i = 0; i < count; i++)
        if (fds[i].is_ready)
            handle_message(pool, pool->shims.items[i]);
    accept_shims(pool);
}

static void start(wf_shim_pool *pool, wf_shim *shim)
{
    WF_SCOPE(scratch, pool->scope);
    const wf_scheduler *scheduler = &pool->scheduler;
    uint64_t threads = 1;
    if (shim->type == WF_THREADED_GPU_UNIT) {
        wf_build_report report = wf_shim_pool_report(scratch, pool);
        threads = wf_scheduler_threads(scheduler, &shim->unit,
                                       wf_stats_share(pool->stats, shim->entry, &report));
    }
    shim->unit.is_accelerated = threads > 1;
    wf_channel_send(shim->channel, WF_MSG_GO, threads, NULL);
}

void wf_shim_pool_apply(wf_shim_pool *pool)
{
    static const int signals[] = {
        [WF_RUNNING] = WF_SIGCONT, [WF_PAUSED] = WF_SIGSTOP, [WF_DYING] = WF_SIGKILL};
    WF_EACH (item, pool->shims) {
        wf_shim *shim = *item;
        /* After a failure the other units are stopped, so that the error shows at once. */
        if (shim->entry && pool->has_failed_unit)
            disconnect(pool, shim);
        if (!shim->entry || shim->applied_state == shim->unit.state)
            continue;
        if (shim->applied_state == WF_WAITING) {
            start(pool, shim);
            shim->applied_state = WF_RUNNING;
        } else if (shim->group) {
            signal_compiler(shim, signals[shim->unit.state]);
            shim->applied_state = shim->unit.state;
        }
    }
}

wf_build_report wf_shim_pool_report(wf_scope *s, const wf_shim_pool *pool)
{
    wf_build_report report = {
        .retried = pool->retried, .used = pool->scheduler.used, .limit = pool->scheduler.limit};
    const wf_shim *oldest = NULL;
    WF_EACH (item, pool->shims) {
        const wf_shim *shim = *item;
        if (!shim->entry)
            continue;
        report.unannounced += !shim->entry->pending;
        report.running += shim->unit.state == WF_RUNNING;
        report.paused += shim->unit.state == WF_PAUSED;
        report.waiting += shim->unit.state == WF_WAITING;
        WF_PUSH(s, &report.started, (wf_started_unit){shim->entry, shim->seconds});
        if (shim->group && (!oldest || shim->seconds > oldest->seconds))
            oldest = shim;
    }
    if (oldest)
        report.detail = wf_format(s, "%s for %s in %s", oldest->entry->name,
                                  wf_duration_text(s, oldest->seconds),
                                  wf_size_text(s, oldest->unit.curve.memory));
    return report;
}
