/* Opening a job, and having its environment to oneself. */
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "commit/guard.h"
#include "commit/journal.h"
#include "installer/connection.h"
#include "installer/installer.h"
#include "job/job.h"
#include "job/model_config.h"
#include "job/options.h"
#include "net/url.h"

static const double DRIVER_SECONDS = 20;

int wf_job_probe(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how)
{
    const wf_options *options = call->options;
    if (!call->helper)
        return wf_fail(s, WHEELFIT_USAGE,
                       "the wheelfit program is not on PATH; name it with wheelfit_set_helper");
    how.python =
        (wf_python_query){options->python, options->target, options->user, options->system, NULL};
    how.gpu = options->gpu;
    how.driver_cuda = options->driver_cuda;
    how.host = options->host;
    how.toolkit = options->toolkit;
    how.sysroot = options->sysroot;
    how.driver.helper = call->helper;
    how.driver.timeout = options->driver_timeout ? (double)options->driver_timeout : DRIVER_SECONDS;

    wf_job *self = *job =
        WF_MAKE(s, wf_job, options, *options, .command = call->name, .arguments = call->arguments,
                .helper = call->helper, .questioner = call->questioner, .probe = how, .scope = s);
    self->has_toolkits = how.find_toolkits || (how.profile_is_whole && how.host);
    self->permitted = WF_NEW(s, wf_table);
    self->sources = WF_NEW(s, wf_table);
    WF_TRY(wf_code_set_parse(s, &self->allowed, &options->allow));
    if (options->for_model.count && wf_option_applies("for-model", call->name))
        WF_TRY(wf_model_read(s, &self->model, &options->for_model));
    WF_TRY(wf_hash_check(s));
    WF_TRY(wf_store_open(s, &self->store, options->cache_dir, options->no_cache));
    if (how.may_recall_python)
        how.python.memory = &self->store;
    if (!how.is_skipped)
        WF_TRY(wf_host_probe(s, &self->host, &how));
    if (!how.sees_to_journal && wf_journal_exists(s, &self->host.python))
        wf_warn(s,
                "an install into %s is unfinished, so a package may be missing; if it was "
                "interrupted, run: %s",
                self->host.python.scheme.purelib, wf_fix_command(s, self));
    if (!options->slurm || !wf_option_applies("slurm", call->name) || wf_getenv("SLURM_JOB_ID"))
        return WHEELFIT_OK;
    wf_set_error(s, "--slurm needs an allocation");
    return wf_hint(s, WHEELFIT_USAGE, "%s", wf_sbatch_hint(s, self));
}

int wf_job_configure(wf_scope *s, wf_job *job)
{
    wf_options *options = &job->options;
    wf_python_query *query = &job->probe.python;
    WF_TRY(wf_installer_read(s, &job->settings, options->installer, &options->installer_option,
                             &job->host.python, options->resolved));
    const wf_setting *offline = wf_settings_find(&job->settings, "offline");
    job->is_told_offline = options->offline || (offline && offline->origin == WF_FROM_FLAG);
    WF_TRY(wf_options_adopt(s, options, &job->settings, job->command));
    job->flagged_indexes = options->extra_index_url.count;
    if ((wf_equal(query->target, options->target) && query->user == options->user) ||
        !job->host.python.executable)
        return WHEELFIT_OK;
    query->target = options->target;
    query->user = options->user;
    return wf_job_look_again(job);
}

static int read_connection(wf_scope *s, wf_connection *connection, const wf_job *job)
{
    const wf_options *options = &job->options;
    const wf_connection_options own = {.index_strategy = options->index_strategy,
                                       .cert = options->cert,
                                       .client_cert = options->client_cert,
                                       .keyring_provider = options->keyring_provider,
                                       .trusted_hosts = options->trusted_host,
                                       .extra_index_urls = options->extra_index_url,
                                       .flagged_indexes = job->flagged_indexes};
    WF_TRY(wf_connection_read(s, connection, &job->settings, &own, &job->host.python));
    connection->network.mirrors = options->mirror;
    connection->network.timeout = options->timeout;
    connection->network.offline = options->offline;
    connection->network.reaches_named = !job->is_told_offline;
    return WHEELFIT_OK;
}

int wf_job_open_net(wf_scope *s, wf_net **net, const wf_job *job)
{
    wf_connection connection;
    WF_TRY(read_connection(s, &connection, job));
    return wf_net_open(s, net, &connection.network);
}

int wf_job_open(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how)
{
    WF_TRY(wf_job_probe(s, job, call, how));
    WF_TRY(wf_job_configure(s, *job));
    return wf_job_connect(s, *job);
}

static int open_shared_cache(wf_scope *s, wf_job *self, const wf_net_settings *network)
{
    const wf_options *options = &self->options;
    wf_shared_settings settings = {options->shared_cache, options->share, options->sign_key,
                                   options->key, .net = *network};
    if (!wf_option_applies("shared-cache", self->command) ||
        (!settings.location && !options->share))
        return WHEELFIT_OK;
    if (!settings.location)
        return wf_fail(s, WHEELFIT_USAGE, "--share needs a --shared-cache to write to");
    if ((self->policy.requires_hashes || options->require_hashes) && !options->key.count) {
        wf_warn(s, "hashes are required, so the shared cache is used only with --key");
        return WHEELFIT_OK;
    }
    settings.net.offline &= !network->reaches_named;
    WF_TRY(wf_store_workspace(s, &settings.notes, &self->store));
    return wf_shared_cache_open(s, &self->shared, &settings);
}

int wf_job_connect(wf_scope *s, wf_job *self)
{
    const wf_options *options = &self->options;
    wf_connection connection;
    WF_TRY(read_connection(s, &connection, self));
    if (!self->settings.is_uv && connection.strategy != WF_BEST_MATCH)
        wf_warn(s, "pip has no --index-strategy, so it applies only to extensions; --installer uv "
                   "would apply it to every package");
    /* An override takes the place of a pin. And a command of uv's own gets only uv's pins. */
    WF_KEEP_IF(pin, connection.configured.pins,
               !options->extensions_only &&
                   !wf_requirements_find(&self->policy.overrides, pin->package));
    WF_TRY(wf_store_hold(s, &self->store));
    WF_TRY(wf_net_open(s, &self->net, &connection.network));
    WF_TRY(open_shared_cache(s, self, &connection.network));
    wf_catalog_settings sources = {
        .indexes = options->index,
        .keys = options->key,
        .only = options->only,
        .trust = options->trust,
        .no_default_index = options->no_default_index,
        .no_index = options->no_index,
        .refresh = options->refresh || options->upgrade,
        .named = {.index_url = options->index_url,
                  .extra_index_urls = options->extra_index_url,
                  .find_links = options->find_links},
        .configured = connection.configured,
        .priority = connection.extra_index_urls,
        .strategy = connection.strategy,
        .store = &self->store,
        .host = &self->host,
    };
    WF_TRY(wf_catalog_open(s, &self->catalog, self->net, &sources));
    self->environment = wf_environment_read(s, &self->host);
    /* A build backend runs in another folder, so the paths that it gets must be absolute. */
    wf_options for_backend = *options;
    for_backend.cert = options->cert ? connection.network.ca_bundle : NULL;
    for_backend.client_cert = options->client_cert ? connection.network.client_cert : NULL;
    for_backend.sign_key = options->sign_key ? wf_path_absolute(s, options->sign_key) : NULL;
    if (options->shared_cache)
        for_backend.shared_cache = wf_url_from_location(s, options->shared_cache);
    self->pip = (wf_pip){
        .environment = &self->environment,
        .settings = &self->settings,
        .policy = &self->policy,
        .store = &self->store,
        /* uv can install from its cache when it is offline, and pip cannot. */
        .sources =
            wf_catalog_pip_sources(s, self->catalog, options->offline && !self->settings.is_uv),
        .torch_backend = self->policy.torch_backend,
        .is_uv = self->settings.is_uv,
        .net = self->net,
        .cert = for_backend.cert,
        .index_strategy = connection.strategy_name,
        .cache = options->no_cache ? wf_path_join(s, self->store.root, "installer") : NULL,
        .break_system_packages = options->break_system_packages,
        .backend_variables = wf_options_for_backend(s, &for_backend),
    };
    WF_EACH (format, wf_options_formats(s, options))
        WF_EACH (name, *format->names)
            WF_PUSHF(s, &self->pip.format_flags, "--%s-binary=%s",
                     format->is_binary ? "only" : "no", *name);
    /* A backend does not get --key, so it must not use a shared cache that needs signatures. */
    if (options->key.count)
        WF_ADD(s, &self->pip.backend_variables, "WHEELFIT_SHARED_CACHE", "WHEELFIT_SHARE");
    if (options->installer)
        WF_PUSHF(s, &self->pip.backend_variables, "WHEELFIT_INSTALLER=%s", options->installer);
    return WHEELFIT_OK;
}

/* Between our look at Python and our getting the lock, another command may have changed it. */
static bool has_other_torch(wf_scope *s, const wf_host *host)
{
    const char *folder = host->torch.folder;
    if (!folder)
        return wf_exists(wf_path_join(s, host->python.scheme.platlib, "torch"));
    return !wf_equal(wf_version_text(wf_torch_read(s, folder).version),
                     wf_version_text(host->torch.version));
}

int wf_job_undo(wf_scope *s, const wf_python *python)
{
    WF_SCOPE(locked, s);
    if (wf_journal_exists(s, python))
        WF_TRY(wf_lock_out_uv(locked, python));
    WF_TRY(wf_guard_spare_edits(s, python));
    return wf_journal_undo(s, python);
}

int wf_job_claim(wf_scope *s, wf_job *job)
{
    const wf_python *python = &job->host.python;
    if (job->is_claimed)
        return WHEELFIT_OK;
    WF_TRY(wf_environment_check_writable(s, python, job->options.break_system_packages));
    WF_TRY(wf_lock_out_wheelfit(job->scope, python));
    job->is_claimed = true;
    bool was_interrupted = wf_journal_exists(s, python);
    if (was_interrupted)
        wf_note(s, "Undoing an install that was interrupted");
    WF_TRY(wf_job_undo(s, python));
    if (was_interrupted || has_other_torch(s, &job->host))
        return wf_job_look_again(job);
    if (job->environment.host)
        job->environment = wf_environment_read(job->scope, &job->host);
    return WHEELFIT_OK;
}
