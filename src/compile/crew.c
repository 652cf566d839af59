#include "compile/crew.h"

#include "base/units.h"
#include "compile/channel.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static void signal_compiler(const wf_shim *shim, int signal)
{
    if (shim->group > 1)
        kill(-shim->group, signal);
}

static void withdraw(wf_crew *crew, wf_shim *shim)
{
    wf_scheduler_remove(&crew->scheduler, &shim->unit);
    shim->entry = NULL;
    shim->group = 0;
}

static void dismiss(wf_crew *crew, wf_shim *shim)
{
    signal_compiler(shim, SIGKILL);
    withdraw(crew, shim);
    if (shim->channel >= 0)
        close(shim->channel);
    shim->channel = -1;
}

void wf_crew_dismiss(wf_crew *crew)
{
    WF_EACH (shim, crew->shims)
        dismiss(crew, *shim);
}

int wf_crew_open(wf_scope *s, wf_crew **crew, const char **name, wf_ledger *ledger)
{
    *crew = WF_NEW(s, wf_crew);
    **crew = (wf_crew){.scope = s, .ledger = ledger};
    return wf_channel_listen(s, &(*crew)->listener, name);
}

static void enqueue(wf_crew *crew, wf_shim *shim, const wf_message *request)
{
    shim->entry = wf_ledger_find(crew->ledger, request->text);
    shim->unit = (wf_unit){.curve = {.is_gpu_code = request->number, .past = shim->entry->shape}};
    shim->ordered = WF_WAITING;
    WF_PUSH(crew->scope, &crew->scheduler.units, &shim->unit);
}

static void retry(wf_crew *crew, wf_shim *shim)
{
    WF_SCOPE(scratch, crew->scope);
    const char *name = shim->entry->name,
               *peak = wf_size_text(scratch, shim->unit.curve.shape.peak);
    bool was_shed = shim->unit.state == WF_DYING;
    *shim = (wf_shim){.channel = shim->channel, .entry = shim->entry, .unit = shim->unit};
    if (!wf_scheduler_requeue(&shim->unit)) {
        crew->lost = name;
        return;
    }
    crew->retried++;
    if (was_shed)
        wf_detail(scratch, "Stopped %s at %s to stay inside the memory limit; it will run again",
                  name, peak);
    else
        wf_warn(scratch, "%s was killed at %s or left no object; trying again with more room", name,
                peak);
}

static void hear_of_unit(wf_crew *crew, wf_shim *shim, const wf_message *message)
{
    if (message->say == WF_SAY_STARTED) {
        shim->group = (pid_t)message->number;
    } else if (message->say == WF_SAY_KILLED) {
        retry(crew, shim);
    } else if (message->say == WF_SAY_DONE) {
        wf_forecast_learn(&crew->scheduler.forecast, &shim->unit.curve);
        wf_ledger_note_compiled(crew->ledger, shim->entry, shim->unit.curve.shape, shim->seconds);
        withdraw(crew, shim);
    } else if (message->say == WF_SAY_FAILED) {
        /* A unit that ninja did not announce may be a feature test, which is allowed to fail. */
        crew->is_doomed |= shim->entry->pending > 0;
        crew->ledger->failed += shim->entry->pending > 0;
        withdraw(crew, shim);
    }
}

static void hear(wf_crew *crew, wf_shim *shim)
{
    wf_message message;
    if (!wf_channel_receive(shim->channel, &message)) {
        dismiss(crew, shim);
    } else if (shim->entry) {
        hear_of_unit(crew, shim, &message);
    } else if (message.say == WF_SAY_ASK) {
        enqueue(crew, shim, &message);
    } else if (message.say == WF_SAY_CACHED) {
        wf_ledger_note_cached(crew->ledger, wf_ledger_find(crew->ledger, message.text));
    } else if (message.say == WF_SAY_EXPECT) {
        wf_ledger_entry *entry = wf_ledger_find(crew->ledger, message.text);
        entry->pending++;
        crew->is_doomed = false;
        wf_channel_send(shim->channel, WF_SAY_DURATION, (uint64_t)(entry->seconds * 1000), NULL);
    } else if ((message.say == WF_SAY_WARNING || message.say == WF_SAY_NOTE) &&
               !wf_strings_have(&crew->said, message.text)) {
        WF_PUSH(crew->scope, &crew->said, wf_copy(crew->scope, message.text));
        wf_emit(crew->scope,
                message.say == WF_SAY_NOTE ? WHEELFIT_EVENT_NOTE : WHEELFIT_EVENT_WARNING, "%s",
                message.text);
    }
}

static void welcome(wf_crew *crew)
{
    WF_KEEP_IF(shim, crew->shims, (*shim)->channel >= 0);
    for (int channel; (channel = wf_channel_accept(crew->listener)) >= 0;) {
        wf_shim *shim = WF_NEW(crew->scope, wf_shim);
        shim->channel = channel;
        WF_PUSH(crew->scope, &crew->shims, shim);
    }
}

void wf_crew_listen(wf_crew *crew, double seconds)
{
    WF_SCOPE(scratch, crew->scope);
    size_t count = crew->shims.count;
    struct pollfd *fds = wf_alloc(scratch, (count + 1) * sizeof *fds);
    for (size_t i = 0; i < count; i++)
        fds[i] = (struct pollfd){crew->shims.items[i]->channel, POLLIN, 0};
    fds[count] = (struct pollfd){crew->listener, POLLIN, 0};
    if (poll(fds, count + 1, seconds > 0 ? (int)(seconds * 1000) + 1 : 0) <= 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (fds[i].revents)
            hear(crew, crew->shims.items[i]);
    welcome(crew);
}

void wf_crew_obey(wf_crew *crew)
{
    static const int signals[] = {
        [WF_RUNNING] = SIGCONT, [WF_PAUSED] = SIGSTOP, [WF_DYING] = SIGKILL};
    WF_EACH (item, crew->shims) {
        wf_shim *shim = *item;
        /* So that the error shows now, and not after the longest unit has finished. */
        if (shim->entry && crew->is_doomed)
            dismiss(crew, shim);
        if (!shim->entry || shim->ordered == shim->unit.state)
            continue;
        if (shim->ordered == WF_WAITING) {
            wf_channel_send(shim->channel, WF_SAY_GO, 0, NULL);
            shim->ordered = WF_RUNNING;
        } else if (shim->group) {
            signal_compiler(shim, signals[shim->unit.state]);
            shim->ordered = shim->unit.state;
        }
    }
}
