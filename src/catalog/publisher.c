#include "catalog/publisher.h"

#include "fit/judge.h"
#include "os/system.h"

/* Finds a number that follows `word`, with or without a dot between them. */
static const char *number_after(const char *label, const char *word)
{
    for (const char *at = label; (at = wf_after(at, word));)
        if (wf_is_digit(at[*at == '.']))
            return at + (*at == '.');
    return NULL;
}

/* "12" is a major alone; "128" and "12.8" are both 12.8. CUDA's major has 2 digits, ROCm's 1. */
static const wf_version *read_stack_version(wf_scope *s, const char *at, size_t major_digits)
{
    size_t digits = strspn(at, WF_DIGITS);
    int major = (int)major_digits;
    if (digits == major_digits + 1)
        return wf_version_parse(s, wf_format(s, "%.*s.%c", major, at, at[major]));
    if (digits != major_digits)
        return NULL;
    bool dotted = at[digits] == '.' && strspn(at + digits + 1, WF_DIGITS) == 1;
    return wf_version_parse(s, wf_copy_bytes(s, at, digits + (dotted ? 2 : 0)));
}

static wf_stack read_stack(wf_scope *s, const char *label)
{
    const char *at;
    if ((at = number_after(label, "cu")))
        return (wf_stack){WF_STACK_CUDA, read_stack_version(s, at, 2)};
    if ((at = number_after(label, "rocm")) || (at = number_after(label, "hip")))
        return (wf_stack){WF_STACK_ROCM, read_stack_version(s, at, 1)};
    return (wf_stack){.kind = strstr(label, "cpu") ? WF_STACK_CPU : WF_STACK_UNKNOWN};
}

/* "27" is 2.7, "260" is 2.6.0 and "2100" is 2.10.0. Only "210" to "229" have two readings. */
static const wf_version *read_undotted(wf_scope *s, const char *digits, wf_undotted undotted)
{
    size_t count = strlen(digits);
    bool is_ambiguous = count == 3 && wf_is_one_of(digits[1], "12");
    if (count < 2 || count > 4 || (is_ambiguous && undotted == WF_UNDOTTED_UNKNOWN))
        return NULL;
    if (count == 2 || (is_ambiguous && undotted == WF_UNDOTTED_MINOR))
        return wf_version_parse(s, wf_format(s, "%c.%s", *digits, digits + 1));
    if (count == 4 && !wf_is_one_of(digits[1], "12"))
        return NULL;
    return wf_version_parse(
        s, wf_format(s, "%c.%.*s.%c", *digits, (int)count - 2, digits + 1, digits[count - 1]));
}

/* NGC's releases are named by year and month. In "torch28.5059fd" the second part is a commit. */
static const wf_version *read_ngc(wf_scope *s, const char *text)
{
    const char *at = text;
    uint64_t year, month;
    bool is_date = wf_skip_number(&at, &year) && at == text + 2 && wf_skip(&at, ".") &&
                   wf_skip_number(&at, &month) && month <= 12 &&
                   (!*at || wf_starts_with(at, "cxx"));
    return is_date ? wf_version_of(s, year, month) : NULL;
}

static void read_torch(wf_scope *s, wf_needs *needs, const char *label, wf_undotted undotted)
{
    const char *at = number_after(label, "torch");
    if (!at && !(at = number_after(label, "pt")))
        return;
    if ((needs->ngc = read_ngc(s, at)))
        return;
    const char *digits = wf_copy_while(s, at, WF_DIGITS);
    const wf_version *torch =
        digits[1] ? read_undotted(s, digits, undotted) : wf_version_parse_start(s, at);
    if (!torch || torch->release.count < 2)
        return;
    at += strspn(at, WF_DIGITS ".");
    if (wf_skip(&at, "andhigher")) {
        needs->torch = wf_specifier_parse(s, wf_format(s, ">=%s", torch->text));
        return;
    }
    if (wf_skip(&at, "dev") && wf_is_digit(*at))
        torch = wf_version_parse(
            s, wf_format(s, "%s.dev%.8s", torch->text, wf_copy_while(s, at, WF_DIGITS)));
    needs->torch = wf_torch_series(s, torch);
    needs->built_for_torch = torch->release.count > 2 ? torch : NULL;
}

/* Reads the targets in a label such as "cu128.sm80sm89sm90". */
static void read_targets(wf_scope *s, wf_needs *needs, const char *label)
{
    wf_gpu_code code = {.units = 1};
    const char *at = wf_after(label, ".sm");
    for (uint64_t sm; at && wf_skip_number(&at, &sm) && sm >= 30 && sm < 1000;) {
        char suffix = (char)(wf_is_one_of(*at, "af") ? *at++ : 0);
        wf_targets_add(s, &code.targets, wf_target_cuda(s, WF_CUBIN, (unsigned)sm, suffix));
        if (!wf_skip(&at, "sm"))
            break;
    }
    needs->gpu_code_known = code.targets.count;
    wf_needs_add_code(s, needs, &code);
}

wf_needs wf_label_read(wf_scope *s, const char *local, wf_undotted undotted)
{
    wf_needs needs = {0};
    if (!local)
        return needs;
    needs.stack = read_stack(s, local);
    read_torch(s, &needs, local, undotted);
    read_targets(s, &needs, local);
    const char *abi = wf_after(local, "cxx11abi");
    if (abi && wf_is_one_of(*abi, "t1f0"))
        needs.cxx11_abi = wf_maybe_of(wf_is_one_of(*abi, "t1"));
    return needs;
}

/* Reads the stack from a folder in the URL's path, such as /cu128/. */
static wf_stack read_channel(wf_scope *s, wf_table *known, const char *url)
{
    wf_stack stack = {0};
    /* A local folder's name is no publisher's claim. */
    const char *path = wf_starts_with(url, "file:") ? NULL : wf_after(wf_after(url, "://"), "/");
    for (const char *folder = path, *next; folder && (next = strchr(folder, '/'));
         folder = next + 1) {
        const char *version = folder;
        if (!wf_is_one_of(*folder, "rc") ||
            (!wf_skip(&version, "rocm") && !wf_skip(&version, "cu")))
            continue;
        if (*folder == 'r' && version == next)
            stack = (wf_stack){.kind = WF_STACK_ROCM};
        if (!wf_is_digit(*version) || !wf_is_one_of(version[strspn(version, WF_DIGITS ".")], "/_"))
            continue;
        wf_bytes name = {folder, (size_t)(next - folder)};
        stack = *WF_MEMO(s, known, name, read_stack(s, wf_copy_until(s, folder, "/_")));
    }
    return stack;
}

wf_needs wf_label_read_file(wf_scope *s, wf_label_cache *cache, const wf_filename *file,
                            const char *url, wf_undotted undotted)
{
    const char *local = wf_either(file->version->local, "");
    wf_needs needs = *WF_MEMO(s, &cache->labels[undotted], wf_bytes_of(local),
                              wf_label_read(s, local, undotted));
    if (needs.stack.kind == WF_STACK_UNKNOWN && url)
        needs.stack = read_channel(s, &cache->channels, url);
    /* The two ABIs are libstdc++'s; Windows builds only copy the name. */
    if (file->tags && wf_strings_have(&file->tags->platforms, "win_amd64"))
        needs.cxx11_abi = WF_UNKNOWN;
    needs.tags = file->tags;
    if (file->tags)
        needs.glibc =
            *WF_MEMO(s, &cache->glibcs, WF_BYTES_OF(file->tags), wf_tags_glibc(s, file->tags));
    return needs;
}

const char *const wf_listing_kinds[] = {"pip", "github", "simple", "links", "conda"};

/* A missing member is the first of the choices. */
static int read_choice(wf_scope *s, int *choice, const cJSON *object, const char *key,
                       const char *const *choices, size_t count)
{
    const char *text = choices[0];
    WF_TRY(wf_json_read_text(s, &text, object, key));
    if ((*choice = wf_index_of(choices, count, text)) < 0)
        return wf_fail(s, WHEELFIT_USAGE, "\"%s\" cannot be \"%s\"", key, text);
    return WHEELFIT_OK;
}

static int read_rule(wf_scope *s, wf_publisher_rule *rule, const cJSON *object)
{
    const cJSON *needs;
    WF_TRY(wf_json_read_text(s, &rule->package, object, "package"));
    WF_TRY(wf_json_read_text(s, &rule->url_pattern, object, "url"));
    WF_TRY(wf_json_read_text(s, &rule->tag, object, "tag"));
    WF_TRY(wf_json_read_texts(s, &rule->cuda_labels, object, "cuda_labels"));
    WF_TRY(wf_read_specifier(s, &rule->versions, object, "versions"));
    WF_TRY(wf_read_specifier(s, &rule->built_with, object, "built_with"));
    WF_TRY(wf_json_read_object(s, &needs, object, "needs"));
    return wf_needs_read(s, &rule->needs, needs);
}

static int read_choices(wf_scope *s, wf_publisher *publisher, const cJSON *object)
{
    int kind, trust, stack, undotted;
    WF_TRY(read_choice(s, &kind, object, "listing", wf_listing_kinds, WF_COUNT(wf_listing_kinds)));
    WF_TRY(read_choice(s, &trust, object, "trust", WF_ARRAY("community", "official")));
    WF_TRY(
        read_choice(s, &undotted, object, "undotted_torch", WF_ARRAY("unknown", "minor", "patch")));
    WF_TRY(read_choice(s, &stack, object, "stack", WF_ARRAY("any", "rocm")));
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
    WF_TRY(wf_json_read_object(s, &publisher.aliases, object, "aliases"));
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

const wf_publisher *wf_publisher_of(const wf_publishers *publishers, const char *url)
{
    return WF_FIRST(publisher, *publishers,
                    WF_ANY(prefix, publisher->files, wf_starts_with(url, *prefix)));
}

static bool applies(const wf_publisher_rule *rule, const wf_candidate *wheel, const wf_needs *label)
{
    const wf_version *built_with = label->stack.version;
    return (!rule->package || wf_equal(rule->package, wheel->file.name)) &&
           wf_specifier_allows(rule->versions, wheel->file.version) &&
           (!rule->built_with ||
            (built_with && wf_specifier_allows(rule->built_with, built_with))) &&
           (!rule->url_pattern || wf_wildcard_match(rule->url_pattern, wheel->url));
}

wf_needs wf_publishers_needs(wf_scope *s, wf_label_cache *cache, const wf_publishers *publishers,
                             const wf_candidate *wheel)
{
    const wf_publisher *publisher = wf_publisher_of(publishers, wheel->url);
    wf_needs label = wf_label_read_file(s, cache, &wheel->file, wheel->url,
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

/* Returns PyTorch's name for a build: cu128, rocm6.4 or cpu. */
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
    if (label && wf_starts_with(label, own) && wf_made_of(label + strlen("rocm"), WF_DIGITS "."))
        return label;
    return own;
}

/* Fills in the placeholders, or returns NULL if the host lacks a fact that one needs. */
static const char *fill(wf_scope *s, const char *template, const wf_host *host)
{
    static const char *const abis[] = {[WF_NO] = "FALSE", [WF_YES] = "TRUE"};
    const wf_torch *torch = &host->torch;
    const char *minor = torch->version ? wf_version_minor_text(s, torch->version) : NULL;
    const wf_version *cuda = torch->stack.kind == WF_STACK_CUDA ? torch->stack.version : NULL;
    unsigned patch = minor ? (unsigned)wf_version_part(torch->version, 2) : 0;
    const char *const facts[][2] = {
        {"{channel}", channel_of(s, torch)},
        {"{cuda_major}", cuda ? wf_copy_until(s, cuda->text, ".") : NULL},
        {"{torch_minor}", minor},
        {"{torch_digits}",
         minor ? wf_format(s, "%s%u", wf_replace(s, minor, ".", ""), patch) : NULL},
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
    wf_stack channel = read_channel(s, &(wf_table){0}, wf_format(s, "%s/", url));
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

wf_strings wf_publisher_guesses(wf_scope *s, const wf_publisher *publisher, const wf_host *host,
                                const wf_version *version)
{
    const char *url =
        publisher->guess && wf_equal(host->os, "linux") ? fill(s, publisher->guess, host) : NULL;
    const char *major = fill(s, "{cuda_major}", host), *number = wf_version_public_text(s, version),
               *tag = wf_format(s, "v%s", number);
    wf_strings labels = {0};
    if (!url || !major)
        return labels;
    WF_EACH (rule, publisher->rules) {
        if (!wf_specifier_allows(rule->versions, version))
            continue;
        tag = wf_either(rule->tag, tag);
        WF_EACH (label, rule->cuda_labels)
            if (wf_starts_with(*label, major))
                WF_PUSH(s, &labels, *label);
    }
    if (!labels.count)
        WF_PUSH(s, &labels, major);
    url = wf_replace(s, wf_replace(s, url, "{version}", number), "{tag}", tag);
    return WF_TEXTS(s, label, labels, wf_replace(s, url, "{cuda_label}", *label));
}
