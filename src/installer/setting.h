/*
 * The flags, variables and files that pip or uv would obey, as one list of settings. Each has a
 * class in options.json, which says what wheelfit does about it, so that none is ignored.
 */
#ifndef WF_INSTALLER_SETTING_H
#define WF_INSTALLER_SETTING_H

#include "base/json.h"
#include "fit/host.h"

typedef enum {
    WF_OURS,              /* it sets the option of ours that means the same */
    WF_OURS_IF_FLAG,      /* the same, but a variable or a file ranks below our options */
    WF_OURS_ONLY_AS_FLAG, /* the same, but a variable or a file is refused */
    WF_READ,              /* wheelfit obeys it, and tells the installer the outcome */
    WF_READ_AND_PASSED,   /* wheelfit and the installer each obey it */
    WF_ASKED,             /* it rules files out, and the installer is asked which */
    WF_PASSED,            /* it concerns only how the installer does its own share */
    WF_HARMLESS,          /* it changes nothing that is installed */
    WF_REFUSED_FOR_INSTALL,
    WF_REFUSED,
    WF_UNCLASSIFIED,
} wf_setting_class;

typedef enum { WF_FROM_FLAG, WF_FROM_VARIABLE, WF_FROM_FILE } wf_setting_origin;

typedef struct {
    const char *name; /* the flag's, without dashes, and one for all its synonyms */
    wf_setting_class kind;
    const char *option; /* ours that means the same; or NULL */
    wf_setting_origin origin;
    const char *place;  /* for people: "--root", "PIP_ROOT" or "`root` in FILE" */
    const char *flag;   /* the argument that hands it on; NULL unless it came as one */
    const char *text;   /* "1" or "0" for a switch; NULL for a list or a table of TOML */
    const cJSON *value; /* from a TOML file; else NULL */
    const char *folder; /* of that file */
} wf_setting;

typedef WF_LIST(wf_setting) wf_setting_list;

/* A uv.toml, or the [tool.uv] of a pyproject.toml. */
typedef struct {
    const char *path, *folder;
    const cJSON *values;    /* NULL if it has none for uv */
    const cJSON *pyproject; /* all of such a file, if it has been parsed */
} wf_uv_file;

typedef WF_LIST(wf_uv_file) wf_uv_files;

typedef struct {
    bool is_uv;
    const cJSON *classes; /* this installer's part of options.json */
    wf_setting_list all;  /* the flags in their order, then the rest by precedence */
    wf_uv_files project;  /* that of the working folder, as wf_uv_project_files gives it */
} wf_settings;

/*
 * Each flag is "NAME" or "NAME=VALUE". With `is_for_project`, uv's files are read as `uv sync`
 * reads them, which is without their [pip] tables.
 */
int wf_pip_settings_read(wf_scope *s, wf_settings *settings, const wf_strings *flags,
                         const wf_python *python);
int wf_uv_settings_read(wf_scope *s, wf_settings *settings, const wf_strings *flags,
                        const wf_python *python, bool is_for_project);

/* These two are helpers for the readers above. */
wf_settings wf_settings_of_flags(wf_scope *s, bool is_uv, const wf_strings *flags);
/* Resolves the setting's synonyms and finds its class. */
wf_setting wf_setting_classify(const wf_settings *settings, wf_setting setting);

/* Returns the setting of this name that takes precedence, or NULL. */
const wf_setting *wf_settings_find(const wf_settings *settings, const char *name);
const char *wf_settings_text(const wf_settings *settings, const char *name);
bool wf_settings_is_on(const wf_settings *settings, const char *name);
/* Returns the values of every setting of this name. */
wf_strings wf_settings_values(wf_scope *s, const wf_settings *settings, const char *name);
/* Returns those values as normalised package names, split at commas too. */
wf_strings wf_settings_names(wf_scope *s, const wf_settings *settings, const char *name);

static inline bool wf_setting_is_our_flag(const wf_setting *setting)
{
    return setting->option && setting->origin == WF_FROM_FLAG;
}

bool wf_setting_is_on(const wf_setting *setting);
/* A table gives "KEY=VALUE" for each of its members. */
wf_strings wf_setting_values(wf_scope *s, const wf_setting *setting);
wf_strings wf_toml_values(wf_scope *s, const cJSON *value);

/* Where uv keeps its settings: uv.toml files, and the [tool.uv] tables of projects. */

/*
 * Returns the project that `folder` is in, and then the root of its workspace if it has one. As in
 * uv, an invalid pyproject.toml only gets a warning. The `known` files are not parsed again.
 */
wf_uv_files wf_uv_project_files(wf_scope *s, const char *folder, const wf_uv_files *known,
                                const char *python);

/*
 * Returns an XDG_CONFIG_DIRS that makes uv read `folder`/uv/uv.toml too. Returns NULL if uv would
 * not read it, or if it would hide a system file.
 */
const char *wf_uv_system_folders_with(wf_scope *s, const wf_settings *settings, const char *folder);

#endif
