/* The options, as wheelfit_set stores them. Each member is named after its flag. */
#ifndef WF_JOB_OPTIONS_H
#define WF_JOB_OPTIONS_H

#include "installer/setting.h"
#include "plan/request.h"

typedef struct {
    const char *python, *gpu, *driver_cuda, *host, *sysroot, *locked;
    const char *index_url, *index_strategy, *cert, *client_cert, *keyring_provider;
    const char *target, *installer, *toolkit, *build_dir, *variant, *shared_cache, *sign_key;
    const char *output, *format, *as_version, *cache_dir;

    wf_strings requirement, constraint, editable, extra, group;
    wf_strings index, key, extra_index_url, find_links, trust, only, mirror, trusted_host;
    wf_strings allow, without, keep, no_binary, only_binary, config_settings, installer_option;
    wf_strings ignore_pin, for_model;

    uint64_t driver_timeout, timeout, memory, jobs, max_size, older_than;
    wf_build_policy build;

    bool system, local_torch, all_extras, pre, no_default_index, require_hashes, offline, refresh;
    bool no_index, resolved, yes, for_packages;
    bool dry_run, newest_torch, extensions_only, no_deps, upgrade, reinstall, test, user;
    bool break_system_packages, fix, deep, slurm, no_build_isolation, share, all, brief, no_cache;
    bool no_repair, no_shortcuts;
} wf_options;

/* NULL if there is none. */
const wheelfit_option *wf_option_named(const char *name);
bool wf_option_is_set(wf_scope *s, const wf_options *options, const char *name);
bool wf_option_applies(const char *name, const char *command);
/* Returns the flags that would set these options again, for one command. */
wf_strings wf_options_flags(wf_scope *s, const wf_options *options, const char *command);
/* The same for a command that the user will paste, without those that their variables set. */
wf_strings wf_options_typed_flags(wf_scope *s, const wf_options *options, const char *command);
/* A whole command for the user to paste. */
const char *wf_command_with(wf_scope *s, const char *command, const wf_options *options,
                            const wf_strings *arguments);
/* "WHEELFIT_NAME=value" for those that also hold for a build backend that pip or uv may start. */
wf_strings wf_options_for_backend(wf_scope *s, const wf_options *options);

/* The names of --only-binary if `is_binary`, and else those of --no-binary. */
typedef struct {
    const wf_strings *names;
    bool is_binary;
} wf_format_option;
typedef WF_LIST(wf_format_option) wf_format_options;

/* Returns the two options in the order in which they must be applied. */
wf_format_options wf_options_formats(wf_scope *s, const wf_options *options);

int wf_options_set(wf_scope *s, wf_options *options, const char *name, const char *value);

/* Sets each option of this command that one of the settings stands for. */
int wf_options_adopt(wf_scope *s, wf_options *options, const wf_settings *settings,
                     const char *command);

#endif
