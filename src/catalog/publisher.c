#include "catalog/publisher.h"

#include <fnmatch.h>

#include "fit/fields.h"

static const char *const kinds[] = {"pip", "github", "simple", "links", NULL};

const char *wf_listing_kind_name(wf_listing_kind kind)
{
    return kinds[kind];
}

/* A missing member is the first of the choices. */
static int read_choice(wf_scope *s, unsigned *choice, const cJSON *object, const char *key,
                       const char *const *choices)
{
    const char *text = choices[0];
    WF_TRY(wf_json_read_text(s, &text, object, key));
    for (*choice = 0; choices[*choice]; ++*choice)
        if (wf_equal(text, choices[*choice]))
            return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_USAGE, "\"%s\" cannot be \"%s\"", key, text);
}

static int read_rule(wf_scope *s, wf_publisher_rule *rule, const cJSON *object)
{
    const cJSON *needs;
    WF_TRY(wf_json_read_text(s, &rule->package, object, "package"));
    WF_TRY(wf_json_read_text(s, &rule->url_pattern, object, "url"));
    WF_TRY(wf_read_specifier(s, &rule->versions, object, "versions"));
    WF_TRY(wf_read_specifier(s, &rule->built_with, object, "built_with"));
    WF_TRY(wf_json_read_object(s, &needs, object, "needs"));
    return wf_needs_read(s, &rule->needs, needs);
}

static int read_choices(wf_scope *s, wf_publisher *publisher, const cJSON *object)
{
    unsigned kind, trust, stack, undotted;
    WF_TRY(read_choice(s, &kind, object, "listing", kinds));
    WF_TRY(
        read_choice(s, &trust, object, "trust", (const char *[]){"community", "official", NULL}));
    WF_TRY(read_choice(s, &undotted, object, "undotted_torch",
                       (const char *[]){"unknown", "minor", "patch", NULL}));
    WF_TRY(read_choice(s, &stack, object, "stack", (const char *[]){"any", "rocm", NULL}));
    publisher->is_rocm = stack;
    publisher->kind = (wf_listing_kind)kind;
    publisher->is_community = trust == 0;
    publisher->undotted = (wf_undotted)undotted;
    return WHEELFIT_OK;
}

int wf_publishers_add(wf_scope *s, wf_publishers *publishers, const cJSON *object)
{
    wf_publisher publisher = {.order = (unsigned)wf_json_count(object, "order")};
    const cJSON *rules;
    WF_TRY(wf_json_need_text(s, &publisher.name, object, "name"));
    WF_TRY(read_choices(s, &publisher, object));
    WF_TRY(wf_json_read_texts(s, &publisher.urls, object, "urls"));
    WF_TRY(wf_json_read_texts(s, &publisher.files, object, "files"));
    WF_TRY(wf_json_read_text(s, &publisher.guess, object, "guess"));
    WF_TRY(wf_json_read_texts(s, &publisher.packages, object, "packages"));
    WF_TRY(wf_json_read_text(s, &publisher.os, object, "os"));
    WF_TRY(wf_json_read_text(s, &publisher.arch, object, "arch"));
    WF_TRY(wf_json_read_objects(s, &rules, object, "rules"));
    WF_JSON_EACH (item, rules) {
        wf_publisher_rule rule = {0};
        WF_TRY(wf_about(s, "rules", read_rule(s, &rule, item)));
        WF_PUSH(s, &publisher.rules, rule);
    }
    WF_PUSH(s, publishers, publisher);
    return WHEELFIT_OK;
}

static const wf_publisher *publisher_of(const wf_publishers *publishers, const char *url)
{
    WF_EACH (publisher, *publishers)
        WF_EACH (prefix, publisher->files)
            if (wf_starts_with(url, *prefix))
                return publisher;
    return NULL;
}

static bool applies(const wf_publisher_rule *rule, const wf_candidate *wheel, const wf_needs *label)
{
    const wf_version *built_with = label->stack.version;
    return (!rule->package || wf_equal(rule->package, wheel->file.name)) &&
           wf_specifier_allows(rule->versions, wheel->file.version) &&
           (!rule->built_with ||
            (built_with && wf_specifier_allows(rule->built_with, built_with))) &&
           (!rule->url_pattern || fnmatch(rule->url_pattern, wheel->url, 0) == 0);
}

wf_needs wf_publishers_needs(wf_scope *s, wf_label_memory *memory, const wf_publishers *publishers,
                             const wf_candidate *wheel)
{
    const wf_publisher *publisher = publisher_of(publishers, wheel->url);
    wf_needs label = wf_label_read_file(s, memory, &wheel->file, wheel->url,
                                        publisher ? publisher->undotted : WF_UNDOTTED_UNKNOWN);
    if (publisher && publisher->is_rocm && label.stack.kind == WF_STACK_UNKNOWN)
        label.stack.kind = WF_STACK_ROCM;
    wf_needs needs = label;
    if (publisher)
        WF_EACH (rule, publisher->rules)
            if (applies(rule, wheel, &label))
                wf_needs_overlay(&needs, &rule->needs);
    return needs;
}

/* PyTorch's name for a build: cu128, rocm6.4, cpu. */
static const char *channel_of(wf_scope *s, const wf_torch *torch)
{
    if (!torch->stack.version)
        return torch->stack.kind == WF_STACK_CPU ? "cpu" : NULL;
    const char *minor = wf_version_minor_text(s, torch->stack.version);
    if (torch->stack.kind == WF_STACK_CUDA)
        return wf_format(s, "cu%s", wf_replace(s, minor, ".", ""));
    /* Only the label tells rocm6.2.4 from rocm6.2. */
    const char *label = torch->version ? torch->version->local : NULL,
               *own = wf_format(s, "rocm%s", minor);
    return label && wf_starts_with(label, own) && wf_made_of(label + strlen("rocm"), WF_DIGITS ".")
               ? label
               : own;
}

/* NULL if the host lacks a fact that the template uses. */
static const char *fill(wf_scope *s, const char *template, const wf_host *host)
{
    static const char *const abis[] = {[WF_NO] = "FALSE", [WF_YES] = "TRUE"};
    const wf_torch *torch = &host->torch;
    const char *minor = torch->version ? wf_version_minor_text(s, torch->version) : NULL;
    const wf_version *cuda = torch->stack.kind == WF_STACK_CUDA ? torch->stack.version : NULL;
    const char *const facts[][2] = {
        {"{channel}", channel_of(s, torch)},
        {"{cuda_major}", cuda ? wf_copy_until(s, cuda->text, ".") : NULL},
        {"{torch_minor}", minor},
        {"{torch_digits}", minor ? wf_format(s, "%s%u", wf_replace(s, minor, ".", ""),
                                             (unsigned)wf_version_part(torch->version, 2))
                                 : NULL},
        {"{cxx11_abi}", abis[torch->cxx11_abi]},
        {"{python}", host->python.abi},
        {"{arch}", host->arch},
    };
    for (size_t i = 0; i < WF_COUNT(facts); i++) {
        if (!strstr(template, facts[i][0]))
            continue;
        if (!facts[i][1] || !wf_made_of(facts[i][1], WF_LETTERS WF_DIGITS "._"))
            return NULL;
        template = wf_replace(s, template, facts[i][0], facts[i][1]);
    }
    return template;
}

static bool is_other_channel(wf_scope *s, const char *url, const wf_stack *torch)
{
    wf_stack channel = wf_label_read_channel(s, wf_format(s, "%s/", url));
    return channel.kind != WF_STACK_UNKNOWN && torch->kind != WF_STACK_UNKNOWN &&
           (channel.kind != torch->kind ||
            (channel.version && torch->version &&
             !wf_version_shares(channel.version, torch->version, 1)));
}

wf_strings wf_publisher_listings(wf_scope *s, const wf_publisher *publisher, const wf_host *host)
{
    wf_strings urls = {0};
    if ((publisher->os && host->os && !wf_equal(publisher->os, host->os)) ||
        (publisher->arch && host->arch && !wf_equal(publisher->arch, host->arch)) ||
        (publisher->is_rocm && host->torch.stack.kind != WF_STACK_ROCM))
        return urls;
    WF_EACH (template, publisher->urls) {
        const char *url = fill(s, *template, host);
        if (url && !is_other_channel(s, url, &host->torch.stack))
            wf_strings_add_once(s, &urls, url);
    }
    return urls;
}

const char *wf_publisher_guess(wf_scope *s, const wf_publisher *publisher, const wf_host *host,
                               const wf_version *version)
{
    const char *url =
        publisher->guess && wf_equal(host->os, "linux") ? fill(s, publisher->guess, host) : NULL;
    return url ? wf_replace(s, url, "{version}", wf_version_public_text(s, version)) : NULL;
}
