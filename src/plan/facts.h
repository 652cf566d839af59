/* What the solver knows, and how it asks for more. Facts only grow. */
#ifndef WF_PLAN_FACTS_H
#define WF_PLAN_FACTS_H

#include "binary/library.h"
#include "catalog/catalog.h"
#include "installer/pip.h"
#include "plan/request.h"
#include "wheel/wheel.h"

typedef struct wf_choice wf_choice;
typedef WF_LIST(const wf_choice *) wf_choices;
typedef struct wf_facts wf_facts;

/* What the solver can ask. Beside each topic stands the type of its answer. */
typedef enum {
    /* The search waits for these. */
    WF_ASK_PACKAGE,     /* wf_package */
    WF_ASK_INSTALLED,   /* wf_evidence, with no version if there is none */
    WF_ASK_LOCATION,    /* wf_candidate, for a requirement's URL */
    WF_ASK_LISTING,     /* wf_lookup, sorted */
    WF_ASK_COMMUNITY,   /* the same, with the untrusted publishers' files too */
    WF_ASK_PERMISSION,  /* bool: whether pip or uv would take the file */
    WF_ASK_TRUST,       /* bool, for the file's publisher */
    WF_ASK_REPOSITORY,  /* wf_repository */
    WF_ASK_SHARED,      /* wf_shared_wheel */
    WF_ASK_TOOLKITS,    /* wf_compilers */
    WF_ASK_DESCRIPTION, /* wf_evidence, from what is cheap to read */

    /* The choice of torch waits for these. Each has a wf_torch_fact. */
    WF_ASK_TORCHES,        /* the files in the place that the name gives */
    WF_ASK_TORCH_BUILD,    /* what a file or a version is for, by its label and its metadata */
    WF_ASK_TORCH_CONTENTS, /* the same, from a download if need be */
    WF_ASK_SOURCE_NEEDS,   /* the metadata of a named source */
    WF_ASK_EXTENSIONS,     /* nothing, once the extensions among the lines have been taken over */
    WF_ASK_TORCH_DRY_RUN,  /* what pip or uv makes of torch's lines beside the others */

    /* The search hopes for the best of these, which are in the order of their cost. All but the dry
     * run add to a file's description. */
    WF_ASK_BINARIES, /* of a wheel, where they can be read without a download */
    WF_ASK_DOWNLOAD,
    WF_ASK_DRY_RUN, /* wf_dry_run */
    WF_ASK_CONFIGURE,
    WF_ASK_COMPILE,
    WF_ASK_STAGING, /* of the whole plan. What its tests show is added to each file's evidence */
    WF_ASK_NOTHING,
} wf_topic;

typedef unsigned wf_topics;
#define WF_TOPIC(topic) (1u << (topic))

/* What is left open by a dry run of a command, and by a plan that goes by the listings alone. */
#define WF_WITHOUT_DOWNLOADS (WF_TOPIC(WF_ASK_DOWNLOAD) | WF_TOPIC(WF_ASK_CONFIGURE))
#define WF_FROM_LISTINGS                                                                           \
    (WF_WITHOUT_DOWNLOADS | WF_TOPIC(WF_ASK_BINARIES) | WF_TOPIC(WF_ASK_DRY_RUN))

typedef struct {
    wf_topic topic;
    const char *name;
    const wf_choice *choice;
    const wf_candidate *file;
    const wf_version *version;
    const wf_variant *variant;
    wf_requirements requirements; /* for a location, a dry run or a listing of torch */
    wf_choices planned;           /* beside a dry run or a costly step */
    wf_strings lines;             /* that bring in torch */
    bool is_alone;                /* those lines are to be tried without the others */
    bool is_root;                 /* of a package */
    bool is_urgent;               /* any refusal is in doubt until it is answered */
    bool follows_conflict;        /* the search has had to go back, so a hope may well be vain */
    bool is_for_advice;           /* so a failure to find out is no failure */

    /* The solver fills these in. They are not the command's own if the request is hypothetical. */
    const wf_plan_request *request;
    wf_facts *facts;
} wf_question;

static inline bool wf_downloads(const wf_plan_request *request)
{
    return !(request->left_open & WF_TOPIC(WF_ASK_DOWNLOAD));
}

/* Whether a file may be opened before the plan has chosen it. */
static inline bool wf_may_open(const wf_plan_request *request, const wf_candidate *file)
{
    return !request->only_lists || wf_starts_with(file->url, "file:");
}

/* What a package's files are judged against, besides the host. */
typedef struct {
    const wf_recipe *recipe; /* or NULL */
    wf_targets gpus;
    bool is_incidental;      /* only a dependency, and maybe no extension at all */
    wf_strings ignored_pins; /* the packages on which its source's upper bounds do not count */
    wf_code_set allowed;
} wf_criteria;

/* What is known of a package, whichever version is taken. */
typedef struct {
    const char *name;
    wf_criteria criteria;
    bool is_requested; /* and not only a dependency */
    wf_build_policy build;
    wf_strings hashes, without, settings;
    const char *variant;     /* that was asked for, or NULL */
    const wf_repeat *repeat; /* with only the dependents that stay as they are; or NULL */
    wf_verdict verdict;
    const char *unasked_publisher; /* an official one that the options leave out; or NULL */
} wf_package;

/* What a wheel or an installed package really holds, and what the gate makes of it. */
typedef struct {
    const char *metadata;
    wf_build_record build;
    wf_libraries libraries;
    const wf_variant *variant; /* or NULL */
    wf_needs needs;
    bool lacks_gpu_code, compiles_at_first_use;
    wf_verdict verdict;
} wf_inspection;

/* All that has been found out of one file, or of an installed package. */
typedef struct {
    wf_topic next;
    wf_inspection inspection; /* until it is gated: only its metadata, needs and problems, so far */
    bool is_gated, was_compiled;
    bool is_out_of_reach; /* its binaries were sought in vain */
    bool is_unreadable;   /* its metadata was sought in vain */
    bool fails_import;    /* as installed, and by its own fault */
    bool is_stale; /* it is installed, and a build would now read something else than its own did */
    const char *name;          /* of a source, once that has said */
    const wf_version *version; /* likewise, and of an installed package */
    const char *sha256;        /* of the wheel */
    const char *origin;        /* of a named source: equal if a build would give the same */
    wf_strings kernels;        /* that the units of a source are named for, if that matters */
    bool are_kernels_known;
    wf_strings hints;     /* for its problems */
    wf_verdict tested;    /* by its import and its smoke test, once it has been staged */
    bool may_be_replaced; /* its import has failed, and another version's may not */
    wf_strings advice;    /* that those have led to, or else for its use */
} wf_evidence;

/* A release's source, from the repository that its metadata names. */
typedef struct {
    const wf_candidate *source; /* or NULL */
    const char *explanation;    /* how it was found, or why not */
} wf_repository;

/* The wheel that another machine has compiled from a source, in the shared cache. */
typedef struct {
    bool exists;
    const char *path; /* once it is here, and has passed the gate */
    const struct wf_reads *reads;
} wf_shared_wheel;

/* What this machine has to compile one variant with. */
typedef struct {
    wf_verdict verdict;
    wf_strings hints;
    wf_toolkits toolkits;
    struct wf_toolkit_supply *supply; /* for when none of those suits */
} wf_compilers;

/* One build of torch, before it is installed. */
typedef struct {
    const wf_candidate *file; /* NULL if only its version is known */
    wf_torch torch;
    bool is_custom; /* PyTorch did not build it, so it may have code for any GPU */
} wf_torch_build;

#define WF_TORCH_FACTS "index/torch.json"

/* The places of WF_ASK_TORCHES, beside the channels that uv's torch backend can name. */
#define WF_USERS_INDEXES "the indexes"
#define WF_PYTORCHS_INDEX "PyTorch's index"

/* A failure is an answer too, since there may be another way to a torch. */
typedef struct {
    int status;
    const wf_error *error; /* of the failure, or of the dry run's conflict */
    wf_lookup lookup;
    wf_torch_build build;
    const char *metadata;
    wf_dry_run dry_run;
} wf_torch_fact;

struct wf_facts {
    WF_LIST(const wf_recipe *) recipes;
    wf_strings extensions;  /* the names that pip cannot be left to find */
    wf_strings torch_parts; /* patterns for the names that come with torch */
    wf_table answers;
    /* A question of a hypothetical request that could not be answered ends that request alone. */
    int status;
    const wf_error *error;
};

/* The answer must last as long as `s`. */
void wf_facts_record(wf_scope *s, const wf_question *question, const void *answer);
/* NULL if the question has not been answered. */
const void *wf_facts_recall(wf_scope *s, const wf_facts *facts, const wf_question *question);
/* What has been found out of the file, or NULL. */
const wf_evidence *wf_facts_evidence(wf_scope *s, const wf_facts *facts, const wf_candidate *file);

/* Whether wheelfit plans the package wherever it is required. */
bool wf_is_extension(const wf_plan_request *request, const wf_facts *facts, const char *name);

const wf_recipe *wf_facts_recipe(const wf_facts *facts, const char *name);
/* A folder's or a repository's is a guess, until its build has said. */
const char *wf_root_name(wf_scope *s, const wf_facts *facts, const wf_root *root);

/* Makes the answer to WF_ASK_PACKAGE. The caller fills in `unasked_publisher`. */
wf_package *wf_package_new(wf_scope *s, const wf_plan_request *request, const wf_facts *facts,
                           const char *name);

#endif
