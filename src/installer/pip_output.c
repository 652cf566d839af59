/* What the output of pip or uv means. */
#include "base/file.h"
#include "installer/pip_run.h"
#include "os/process.h"
#include "pep/metadata.h"

/* The download chatter before the reason is left out, and so is the advice after it. */
const char *wf_pip_reason(wf_scope *s, const wf_process *process)
{
    const char *output = wf_buffer_text(&process->output);
    static const char *const starts[] = {"The conflict is caused by:", "ERROR: ", "error: ", "× "};
    for (size_t i = 0; i < WF_COUNT(starts); i++) {
        const char *start = wf_after(output, starts[i]), *end;
        if (!start)
            continue;
        if ((end = strstr(start, "ERROR: No matching")) || (end = strstr(start, "\n\n")))
            start = wf_copy_bytes(s, start, (size_t)(end - start));
        /* pip gives each requirement of a conflict a line, and uv gives its cause one. */
        start = wf_replace(s, start, i == 0 ? "\n    " : "\nERROR: ", "; ");
        wf_strings words = wf_split(s, wf_replace(s, start, "\n  cause:", ":"), WF_SPACES);
        const char *reason = wf_join(s, &words, " ");
        wf_skip(&reason, "; ");
        return wf_format(s, "%.600s", reason);
    }
    return wf_last_lines(s, output, 3);
}

/* Fails with the backend's own message if wheelfit.backend failed, which the installer hides. */
static int explain_backend(wf_scope *s, const char *output)
{
    /* Both indent a backend's output. A blank line ends it under uv, and a marker under pip. */
    wf_strings lines = wf_split(s, wf_replace(s, output, "\n\n", "\n \n"), "\n"), said = {0};
    uint64_t status = 0;
    WF_EACH (line, lines) {
        const char *text = wf_trim(s, *line);
        if (said.count && (!*text || wf_equal(text, "[end of output]")))
            break;
        /* A hook's status precedes its output. pip may go on to other builds, so the last wins. */
        const char *digits =
            wf_either(wf_after(text, "(exit status: "), wf_after(text, "exit code: "));
        if (said.count || wf_skip(&text, "wheelfit: "))
            WF_PUSH(s, &said, text);
        else if (digits)
            wf_skip_number(&digits, &status);
    }
    if (!said.count)
        return WHEELFIT_OK;
    if (!status || status > WHEELFIT_RESOURCES)
        status = WHEELFIT_FAILED;
    return wf_fail(s, (int)status, "a package's wheelfit backend failed: %.2000s",
                   wf_join(s, &said, "\n"));
}

bool wf_pip_blames_backend(wf_scope *s, const wf_process *process)
{
    return explain_backend(s, wf_buffer_text(&process->output)) != WHEELFIT_OK;
}

bool wf_pip_blames(wf_scope *s, const wf_process *process, const char *name)
{
    wf_strings words = wf_split(s, wf_pip_reason(s, process), " ,;:()[]<>=!~`");
    return WF_ANY(word, words, wf_equal(wf_name_normalize(s, *word), name));
}

static const char *name_at(wf_scope *s, const char *text)
{
    const char *name = text ? wf_copy_while(s, text, WF_NAME_CHARACTERS) : "";
    return wf_name_is_valid(name) ? wf_name_normalize(s, name) : NULL;
}

/* Returns the package whose build failed, or NULL if the output does not say. */
static const char *failed_package(wf_scope *s, const char *output)
{
    const char *name =
        wf_either(wf_after(output, " build `"), wf_after(output, "Failed building wheel for "));
    if (name)
        return name_at(s, name);
    /* pip stops at the package that fails, and indents all that is not its own. */
    WF_EACH (line, wf_split(s, output, "\n")) {
        const char *rest = *line;
        wf_filename file;
        if (wf_skip(&rest, "Collecting "))
            name = name_at(s, rest);
        else if (wf_skip(&rest, "Processing ")) {
            const char *filename = wf_path_name(wf_copy_until(s, rest, " "));
            name = wf_filename_parse(s, &file, filename) ? file.name : NULL;
        }
    }
    return name;
}

/* Returns the last lines of a build's output, which hold its cause. Both tools indent that. */
static const char *build_ending(wf_scope *s, const char *indented)
{
    enum { MOST_LINES = 10 };
    wf_strings lines = {0};
    size_t margin = 0;
    WF_EACH (line, wf_split(s, wf_without_colours(s, indented), "\r\n")) {
        const char *text = wf_trim(s, *line);
        size_t indent = strspn(*line, " ");
        if (!*text || wf_equal(text, "[stderr]"))
            continue;
        if (!indent || wf_equal(text, "[end of output]"))
            break;
        if (!lines.count || indent < margin)
            margin = indent;
        WF_PUSHF(s, &lines, "  %.400s", *line + margin);
    }
    return wf_last_lines(s, wf_join(s, &lines, "\n"), MOST_LINES);
}

/* Returns the reason for the first build that failed, and what that printed last. */
static const char *explain_build(wf_scope *s, const char *output, const char *package,
                                 const char *reason)
{
    const char *printed = wf_either(wf_after(output, "[stdout]"), wf_after(output, "[stderr]"));
    const char *report = wf_after(output, "did not run successfully");
    const char *code = report ? wf_after(report, "exit code: ") : NULL;
    /* uv's reason says how the build ended. pip says that in a report, which ends with a note. */
    if (code) {
        const char *end = strstr(code, "note: This error originates");
        report = end ? wf_copy_bytes(s, code, (size_t)(end - code)) : code;
        printed = wf_after(report, " lines of output]");
        reason = wf_format(s, "the build of %s failed with exit code %s", wf_either(package, "one"),
                           wf_copy_until(s, code, "\r\n"));
    }
    const char *ending = printed ? build_ending(s, printed) : "";
    return *ending ? wf_format(s, "%s; its output ends with:\n%s", reason, ending) : reason;
}

const char *wf_pip_wants_torch(wf_scope *s, const wf_process *process)
{
    bool wants_torch = wf_pip_says(process, "No module named 'torch'", WF_NO_TORCH);
    return wants_torch ? failed_package(s, wf_buffer_text(&process->output)) : NULL;
}

const char *wf_pip_unfound(wf_scope *s, const wf_process *process)
{
    const char *output = wf_buffer_text(&process->output);
    if (strstr(output, "(from versions: none)"))
        return name_at(s, wf_after(output, "No matching distribution found for "));
    if (strstr(wf_pip_reason(s, process), " was not found in "))
        return name_at(s, wf_after(output, "Because "));
    return NULL;
}

const char *wf_pip_wheelless(wf_scope *s, const wf_process *process)
{
    return name_at(s, wf_after(wf_buffer_text(&process->output), "Wheels are required for `"));
}

/*
 * pip passes over a page that it cannot fetch, and then finds a conflict where there may be none.
 * Its only word of that is the warning before its last try, which may still have worked.
 */
static bool gave_up_on_a_page(wf_scope *s, const char *output)
{
    const char *indexes = wf_after(output, "Looking in indexes: ");
    bool has_one_index = !indexes || !strchr(wf_copy_until(s, indexes, "\n"), ',');
    for (const char *at = output; (at = wf_after(at, "Retrying (Retry(total=0"));) {
        const char *line = wf_copy_until(s, at, "\r\n");
        wf_strings steps = wf_split(s, line, " /");
        const char *page = steps.count ? steps.items[steps.count - 1] : "";
        const char *next = name_at(s, wf_after(at, "\nCollecting "));
        /* A file that pip cannot fetch gets an error of its own. */
        bool is_file = WF_MATCHES(line, "*.whl", "*.metadata", "*.tar.gz", "*.zip");
        if (!is_file && !(has_one_index && wf_equal(next, page)))
            return true;
    }
    return false;
}

int wf_pip_explain(wf_scope *s, const wf_process *process)
{
    const char *output = wf_buffer_text(&process->output), *reason = wf_pip_reason(s, process),
               *unfound = wf_pip_unfound(s, process);
    wf_detail(s, "%.4000s", output);
    WF_TRY(explain_backend(s, output));
    /* A shell reports a death by signal N as 128 + N. */
    if (process->status > 128)
        return wf_fail(
            s, process->status == 128 + WF_SIGXFSZ ? WHEELFIT_RESOURCES : WHEELFIT_FAILED,
            "pip or uv was ended by a signal: %s", wf_os_signal_name(process->status - 128));
    if (WF_CONTAINS(output, "proxy scheme " WF_NO_PROXY_SCHEME,
                    "unsupported scheme " WF_NO_PROXY_SCHEME, "connectivity is disabled"))
        return wf_fail(s, WHEELFIT_NETWORK, "a dependency needs the network, and --offline is set");
    if (WF_CONTAINS(output, "DO NOT MATCH THE HASHES", "Hash mismatch"))
        return wf_fail(s, WHEELFIT_INVALID, "a dependency has the wrong hash: %s", reason);
    /* uv says "Failed to download and build" of a failed build too, so that phrase is dropped. */
    if (WF_CONTAINS(wf_replace(s, output, "Failed to download and build", ""),
                    "Max retries exceeded", "Failed to fetch", "Failed to download",
                    "Could not fetch URL", "HTTP error") ||
        gave_up_on_a_page(s, output))
        return wf_fail(s, WHEELFIT_NETWORK, "cannot reach the index for dependencies: %s", reason);
    bool is_conflict = WF_CONTAINS(output, "ResolutionImpossible", "No matching distribution",
                                   "No solution found", "requires a different Python");
    if (is_conflict && unfound)
        return wf_fail(s, WHEELFIT_MISFIT, "%s was not found: %s", unfound, reason);
    if (is_conflict)
        return wf_fail(s, WHEELFIT_MISFIT, "the dependencies cannot be met: %s", reason);
    bool is_build = WF_CONTAINS(output, " build `", "Failed building wheel",
                                "subprocess-exited-with-error", "BackendUnavailable");
    const char *package = is_build ? failed_package(s, output) : NULL;
    wf_set_error(s, "installing dependencies failed: %s",
                 is_build ? explain_build(s, output, package, reason) : reason);
    wf_set_subject(s, package);
    return strstr(output, "No space left") ? WHEELFIT_RESOURCES : WHEELFIT_FAILED;
}

/* pip sorts the clauses of a requirement, so this does too. */
static const char *sorted_text(wf_scope *s, const wf_requirement *requirement)
{
    wf_strings clauses = wf_strings_distinct(
        s, wf_split(s, requirement->specifier ? requirement->specifier->text : "", ", "));
    return wf_format(s, "%s%s", requirement->name, wf_join(s, &clauses, ","));
}

static bool is_among(wf_scope *s, const char *text, const wf_requirements *all)
{
    wf_requirement one;
    return wf_requirement_parse(s, &one, text) == WHEELFIT_OK &&
           WF_ANY(each, *all, wf_equal(sorted_text(s, each), sorted_text(s, &one)));
}

static const char *requirer_of(wf_scope *s, const wf_pip_task *task, wf_requirement requirement)
{
    WF_EACH (given, task->given)
        WF_EACH (text, wf_metadata_all(s, given->metadata, "Requires-Dist"))
            if (is_among(s, *text, WF_ONLY(wf_requirements, requirement)))
                return wf_format(s, "%s %s", given->name, given->version->text);
    return "the plan";
}

const char *wf_pip_conflict(wf_scope *s, const wf_process *process, const wf_pip *pip,
                            const wf_pip_task *task)
{
    const char *message = wf_copy(s, wf_error_message(s)), *reason = wf_pip_reason(s, process);
    const wf_environment *environment = pip->environment;
    wf_strings told = {0};
    WF_EACH (each, task->requirements)
        if (wf_pip_blames(s, process, each->name))
            wf_strings_add_once(s, &told,
                                wf_format(s, "%s requires %s", requirer_of(s, task, *each),
                                          wf_requirement_text(s, each)));
    const char *neutral = wf_replace(s, wf_replace(s, reason, "you require", "the plan requires"),
                                     "your requirements", "its requirements");
    WF_EACH (sentence, wf_split(s, neutral, ";")) {
        const char *text = wf_trim(s, *sentence), *who = "the request";
        if (!wf_skip(&text, "The user requested ")) {
            WF_PUSH(s, &told, text);
            continue;
        }
        /* pip writes "core<2 and >=1". */
        text = wf_replace(s, text, " and ", ",");
        if (wf_skip(&text, "(constraint) ") && !is_among(s, text, &task->read_lines)) {
            const char *name = name_at(s, text);
            if (wf_dists_find(&environment->held, name))
                continue;
            who = is_among(s, text, &environment->torch_requires) ? "torch" : "a constraint";
            if (WF_ANY(given, task->given, wf_equal(given->name, name)))
                who = "the plan";
        } else if (is_among(s, text, &task->requirements)) {
            continue;
        }
        wf_strings_add_once(s, &told, wf_format(s, "%s requires %s", who, text));
    }
    WF_EACH (dist, environment->held)
        if (wf_pip_blames(s, process, dist->name))
            WF_PUSHF(s, &told, "wheelfit keeps the installed %s %s", dist->name,
                     dist->version->text);
    return wf_replace(s, message, reason, wf_replace(s, wf_join(s, &told, "; "), ".; ", "; "));
}

/* Takes an item of pip's installation report, whose "download_info" follows PEP 610. */
static const char *reported_pin(wf_scope *s, const cJSON *item)
{
    const cJSON *metadata = wf_json_get(item, "metadata");
    const char *name = wf_json_text(metadata, "name"), *version = wf_json_text(metadata, "version");
    const char *url = wf_direct_url(s, wf_json_get(item, "download_info"));
    if (!name || !version || !url)
        return name;
    if (!wf_json_flag(item, "is_direct"))
        return wf_format(s, "%s==%s", name, version);
    return wf_json_flag(item, "requested") ? name : wf_format(s, "%s @ %s", name, url);
}

int wf_pip_planned(wf_scope *s, wf_dry_run *answer, const wf_process *dry_run,
                   const wf_pip_call *call)
{
    wf_strings *pins = &answer->pins;
    if (!wf_is_file(call->report)) {
        /* uv prints " + a==1" and " + b @ URL". */
        WF_EACH (line, wf_split(s, wf_buffer_text(&dry_run->output), "\r\n"))
            if (wf_skip(line, " + "))
                WF_PUSH(s, pins, *line);
        return WHEELFIT_OK;
    }
    const cJSON *report;
    wf_bytes content;
    WF_TRY(wf_file_read(s, &content, call->report, WF_JSON_LIMIT));
    WF_TRY(wf_about(s, "pip's report", wf_json_parse(s, &report, content)));
    WF_JSON_EACH (item, wf_json_get(report, "install")) {
        const char *url = wf_json_text(wf_json_get(item, "download_info"), "url");
        WF_ADD(s, pins, reported_pin(s, item));
        if (url && wf_ends_with(url, "-none-any.whl"))
            WF_ADD(s, &answer->pure,
                   name_at(s, wf_json_text(wf_json_get(item, "metadata"), "name")));
    }
    return WHEELFIT_OK;
}
