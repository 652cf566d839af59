/* Logins from Python's keyring, held in memory alone. */
#include "base/module.h"
#include "net/session.h"
#include "net/url.h"

/* The user may need this long to unlock the keyring. */
static const double KEYRING_SECONDS = 120;

/* An answer is not kept in a scope, since a download's thread may add one. */
typedef struct answer {
    struct answer *next;
    size_t origin_length;
    const char *credentials; /* empty if it has none */
    char service[];
} answer;

struct wf_keyring {
    const wf_keyring_settings *settings;
    _Atomic(answer *) answers;
};

static void forget(void *resource)
{
    wf_keyring *keyring = resource;
    for (answer *each = keyring->answers, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

wf_keyring *wf_keyring_open(wf_scope *s, const wf_keyring_settings *settings)
{
    wf_keyring *keyring = WF_MAKE(s, wf_keyring, .settings = settings);
    wf_defer(s, forget, keyring);
    return keyring;
}

static const char *look_up(wf_scope *s, const wf_keyring_settings *settings, const char *service,
                           const char *user)
{
    wf_strings argv = WF_STRINGS(s, settings->program, "get", service, wf_either(user, "--mode"),
                                 user ? NULL : "creds");
    wf_process *child;
    if (settings->python) {
        argv = wf_module_command(s, settings->python, "-B", "keyring_login");
        WF_ADD(s, &argv, service, user);
    }
    wf_command command = {argv.items, .output = WF_OUTPUT_SEPARATE, .timeout = KEYRING_SECONDS};
    WF_ADD(s, &command.environment, "PYTHONIOENCODING=utf-8");
    wf_detail(s, "Asking the keyring about %s", service);
    if (wf_process_run(s, &child, &command) != WHEELFIT_OK || child->status != 0)
        return NULL;
    wf_strings lines = wf_split(s, wf_buffer_text(&child->output), "\r\n");
    if (settings->python || !user)
        user = lines.count > 1 ? lines.items[lines.count - 2] : NULL;
    return user && lines.count ? wf_url_credentials(s, user, lines.items[lines.count - 1]) : NULL;
}

void wf_keyring_ask(wf_scope *s, wf_keyring *keyring, const char *service, const char *user)
{
    const wf_keyring_settings *settings = keyring->settings;
    if (!settings->program && !settings->python)
        return;
    for (const answer *each = keyring->answers; each; each = each->next)
        if (wf_equal(each->service, service))
            return;
    WF_SCOPE(scratch, s);
    /* pip files an index with a final slash, and uv without. Both fall back on the host. */
    const char *origin = wf_url_origin(scratch, service), *credentials = NULL;
    wf_strings names = {0};
    if (!wf_equal(service, origin))
        WF_ADD(scratch, &names, service,
               wf_ends_with(service, "/") ? wf_copy_bytes(scratch, service, strlen(service) - 1)
                                          : wf_format(scratch, "%s/", service));
    WF_ADD(scratch, &names, wf_copy_until(scratch, wf_after(origin, "://"), "/"),
           wf_copy_bytes(scratch, origin, strlen(origin) - 1));
    WF_EACH (name, names)
        if (!credentials)
            credentials = look_up(scratch, settings, *name, user);

    credentials = wf_either(credentials, "");
    size_t first = strlen(service) + 1, second = strlen(credentials) + 1;
    answer *added = wf_require(s, malloc(sizeof *added + first + second));
    memcpy(added->service, service, first);
    added->credentials = memcpy(added->service + first, credentials, second);
    added->origin_length = strlen(origin);
    added->next = keyring->answers;
    while (!atomic_compare_exchange_weak(&keyring->answers, &added->next, added))
        ;
}

const char *wf_keyring_recall(wf_keyring *keyring, const char *url)
{
    const char *best = NULL;
    size_t longest = 0;
    for (const answer *each = keyring->answers; each; each = each->next) {
        size_t shared = wf_url_shared_length(url, each->service);
        if (*each->credentials && shared >= each->origin_length && shared > longest) {
            best = each->credentials;
            longest = shared;
        }
    }
    return best;
}
