/* What the index knows of one package; index/schema.json describes each field. */
#ifndef WF_FIT_RECIPE_H
#define WF_FIT_RECIPE_H

#include "fit/candidate.h"

/* How a package's build spells one GPU target. */
typedef struct {
    wf_target target;
    const char *spelling;
} wf_arch_value;

typedef struct {
    const char *pattern; /* for the name of a source file */
    uint64_t seconds;
    uint64_t count; /* of the units that it is for; 0 if unknown */
} wf_unit_time;

/* A part of the package that --without leaves out. */
typedef struct {
    const char *name;
    const wf_specifier *versions; /* the versions that raise an error if it is left out and used */
    wf_strings defines, environment;
    uint64_t percent_saved; /* of the GPU units' time */
    /* These are NULL unless --keep offers it, and then the rest of its group are alternatives. */
    const char *group, *units, *symbols; /* patterns, for sources' names and what they define */
} wf_feature;

/* A release whose sdist is missing or unusable. */
typedef struct {
    const wf_version *version;
    const char *url; /* git+URL@COMMIT, as pip spells it */
} wf_pinned_source;

/* One way of being the package: for one GPU stack, and maybe only some GPUs or versions. */
typedef struct {
    const char *name;
    wf_stack_kind stack; /* WF_STACK_CPU: it needs no GPU stack */
    const wf_specifier *versions;
    wf_targets gpus;             /* the supported ones, if it is a closed list */
    const wf_target *oldest_gpu; /* or NULL */
    wf_strings modules;
    wf_strings optional; /* patterns for the libraries that it works without */
    wf_strings depends;  /* requirements that its metadata leaves out */
    wf_strings imports;  /* "module" or "module:attribute", in place of its top-level modules */
    const char *smoke_test;
    const char *advice; /* what its user must know; or NULL */

    bool compiles;
    const wf_specifier *toolkit;
    wf_strings requires, environment; /* as wf_command takes it */
    const char *arch_variable;
    WF_LIST(wf_arch_value) arch_values;
    wf_targets solitary; /* GPUs that cannot share a build with any other */
    WF_LIST(wf_feature) features;
    WF_LIST(wf_unit_time) unit_times;     /* the first match counts */
    const wf_specifier *counted_versions; /* those that the counts hold for; or NULL */
    uint64_t unit_memory, disk;
    bool splits_whole; /* nvcc --split-compile leaves its machine code the same */
} wf_variant;

#define WF_IS_PLACEHOLDER "is an empty placeholder"

/* Wheels that serve more than the torch minor they were built for. */
typedef struct {
    const wf_specifier *versions, *built_for;
    const wf_specifier *torch; /* what was tested; NULL for the stable ABI: that minor and later */
} wf_torch_range;

/* Wheels that pass every check and still do not work. */
typedef struct {
    const wf_specifier *versions;
    const char *url_pattern; /* or NULL */
    wf_strings gpus;         /* none: any */
    const char *reason;
} wf_known_bad;

typedef struct {
    const char *name;
    const wf_listing_address *listed_at; /* NULL if it is built in */
    wf_strings lookalikes;
    bool pins_torch;   /* its metadata lets pip choose a torch to suit it */
    const char *index; /* the maintainers' JSON index, or NULL */
    wf_strings keys;   /* one of which signs that */
    WF_LIST(wf_torch_range) torch_ranges;
    WF_LIST(wf_known_bad) known_bad;
    const wf_specifier *placeholders; /* the versions that only hold the name; or NULL */
    const wf_version *oldest;
    const char *repository;     /* the last part of its git URL, in lower case; or NULL */
    const wf_specifier *sdists; /* the versions whose sdists can be built */
    WF_LIST(wf_pinned_source) sources;
    WF_LIST(wf_variant) variants;
} wf_recipe;

/* Whether the version is one of the project that the name means today. `recipe` may be NULL. */
static inline bool wf_is_recent(const wf_recipe *recipe, const wf_version *version)
{
    return !recipe || !recipe->oldest || wf_version_compare(version, recipe->oldest) >= 0;
}

/* Returns NULL if `variant` is NULL, or has no feature of that name. */
const wf_feature *wf_variant_feature(const wf_variant *variant, const char *name);

/* Whether it says what --keep offers. `recipe` may be NULL. */
bool wf_recipe_has_parts(const wf_recipe *recipe);
/* Returns the features that --keep offers. `variant` may be NULL. */
wf_strings wf_variant_parts(wf_scope *s, const wf_variant *variant);
/* Returns `without` and the alternatives to what is kept. `recipe` may be NULL. */
wf_strings wf_recipe_omitted(wf_scope *s, const wf_recipe *recipe, const wf_strings *without,
                             const wf_strings *keep);

/*
 * Refuses what no wheel and no compile could mend, and returns the host's GPUs that the package is
 * to serve. `recipe` may be NULL.
 */
wf_targets wf_judge_package(wf_scope *s, wf_verdict *verdict, const wf_recipe *recipe,
                            const wf_host *host);

/* Returns the first variant for this version, stack and GPUs, or NULL. `version` may be NULL. */
const wf_variant *wf_recipe_variant(const wf_recipe *recipe, const wf_version *version,
                                    wf_stack_kind stack, const wf_targets *gpus);

/* Adds the names that --variant, --without and --keep accept. */
void wf_recipe_list_choices(wf_scope *s, wf_strings *variants, wf_strings *features,
                            wf_strings *parts, const wf_recipe *recipe);

/* For both, `recipe` may be NULL. The first widens a label's torch minor to a recorded range. */
void wf_recipe_widen(wf_scope *s, wf_needs *needs, const wf_recipe *recipe,
                     const wf_version *version);
void wf_judge_known_bad(wf_scope *s, wf_verdict *verdict, const wf_recipe *recipe,
                        const wf_candidate *wheel, const wf_targets *gpus);

/* The seconds that a compile takes from a cold cache; 0 if the recipe has no counts, or the cores
 * or the memory are unknown. */
uint64_t wf_estimate(const wf_variant *variant, const wf_strings *without, size_t gpus,
                     uint64_t cpus, uint64_t memory);

#endif
