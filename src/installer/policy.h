/* What the installer's settings allow, forbid and prefer, in terms that are the same for both. */
#ifndef WF_INSTALLER_POLICY_H
#define WF_INSTALLER_POLICY_H

#include "installer/setting.h"

#define WF_ALL_NAMES ":all:"

typedef enum { WF_NEWEST, WF_OLDEST, WF_OLDEST_IF_DIRECT } wf_preference;

/* Requirements that a setting gives by itself, and the files that have more. */
typedef struct {
    wf_strings texts, files;
} wf_requirement_sources;

/* What the user says that a package requires, in place of what the package says. */
typedef struct {
    const char *name;
    const wf_version *version; /* NULL for every version */
    const char *metadata;
} wf_stated_metadata;

/* A zeroed policy restricts nothing. */
typedef struct {
    /* Names of packages, or WF_ALL_NAMES. */
    wf_strings no_binary, only_binary, prereleases, upgrade, reinstall, not_editable;
    bool binds_named_files; /* no_binary and only_binary apply to named files too */
    bool requires_hashes;
    bool hashes_spread;  /* a hash on one line makes hashes required on all */
    bool prefers_final;  /* even where a bound names a pre-release */
    bool has_own_target; /* --target is set, so the installer would ignore what is installed */
    bool is_resolved;    /* the installer has chosen the versions, so only the files are open */
    wf_preference preference;
    const char *torch_backend; /* or NULL */
    const char *restriction;   /* a setting whose effect only the installer can tell; or NULL */
    WF_LIST(wf_stated_metadata) stated;

    /* These are filled in once the files of wf_policy_lists have been read. */
    wf_requirements overrides; /* one for each name */
    wf_strings exclusions;
    wf_strings build_constraints; /* as lines of a requirements file */
} wf_policy;

typedef struct {
    wf_requirement_sources constraints, overrides, exclusions, build_constraints;
} wf_policy_lists;

int wf_policy_read(wf_scope *s, wf_policy *policy, wf_policy_lists *lists,
                   const wf_settings *settings, bool is_resolved);
/* Applies --no-binary or --only-binary. Each takes its names out of the other's list. */
void wf_policy_add_format(wf_scope *s, wf_policy *policy, const wf_strings *names, bool is_binary);

/* Applies the overrides, and returns false if the requirement is excluded. */
bool wf_policy_amend(const wf_policy *policy, wf_requirement *requirement);
/* Returns the metadata that the user has stated for this release, or else `own`. */
const char *wf_policy_metadata(const wf_policy *policy, const char *name, const wf_version *version,
                               const char *own);
/* As in pip, a package's own name counts for more than WF_ALL_NAMES. uv can rule out both. */
bool wf_policy_allows_wheel(const wf_policy *policy, const char *name);
bool wf_policy_allows_source(const wf_policy *policy, const char *name);
/* Whether one of the policy's lists has this name, or all names. */
bool wf_names_cover(const wf_strings *names, const char *name);

/* What the settings add to the build of one package. */
typedef struct {
    wf_strings settings;  /* PEP 517's, as "KEY=VALUE" */
    wf_strings variables; /* "NAME=value" */
    wf_strings requirements;
} wf_build_additions;

wf_build_additions wf_build_additions_for(wf_scope *s, const wf_settings *settings,
                                          const char *name);

#endif
