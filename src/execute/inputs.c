#include "execute/inputs.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "net/url.h"
#include "pep/requirement.h"

enum { DEEPEST = 16 };
#define FILE_LIMIT (16 * WF_MIB)

typedef struct {
    wf_inputs *inputs;
    const char *path;
    bool is_constraints;
    unsigned depth;
} source;

static int read_file(wf_scope *s, source file);

/* As in pip, these go by the file's folder, and a requirement's path by the working one. */
static const char *beside(wf_scope *s, const source *file, const char *location)
{
    return wf_is_url(location) ? location
                               : wf_path_join(s, wf_path_parent(s, file->path), location);
}

static int add_hash(wf_scope *s, wf_input *input, const char *value)
{
    const char *sha256 = wf_skip(&value, "sha256:") ? wf_sha256_parse(s, value) : NULL;
    if (sha256) {
        WF_PUSH(s, &input->hashes, sha256);
        /* PowerShell prints them in upper case, which pip takes for another hash. */
        input->line = wf_replace(s, input->line, value, sha256);
        return WHEELFIT_OK;
    }
    if (!wf_starts_with(value, "sha384:") && !wf_starts_with(value, "sha512:"))
        return wf_fail(s, WHEELFIT_USAGE, "--hash takes sha256: and 64 hexadecimal digits");
    return WHEELFIT_OK;
}

static int apply_option(wf_scope *s, wf_input *input, bool *is_for_pip, const source *file,
                        const wf_line_option *option)
{
    wf_options *options = &file->inputs->options;
    const char *name = option->name, *value = option->value;
    file->inputs->are_hashed |= wf_equal(name, "hash") || wf_equal(name, "require-hashes");
    if (wf_equal(name, "requirement") || wf_equal(name, "constraint"))
        return read_file(s, (source){file->inputs, beside(s, file, value),
                                     file->is_constraints || wf_equal(name, "constraint"),
                                     file->depth + 1});
    if (wf_equal(name, "hash"))
        return add_hash(s, input, value);
    if (wf_equal(name, "index-url"))
        options->index_url = value;
    else if (wf_equal(name, "extra-index-url"))
        WF_PUSH(s, &options->extra_index_url, value);
    else if (wf_equal(name, "find-links"))
        WF_PUSH(s, &options->find_links,
                wf_exists(beside(s, file, value)) ? beside(s, file, value) : value);
    else if (wf_equal(name, "no-index"))
        options->no_default_index = true;
    else
        *is_for_pip = true;
    return WHEELFIT_OK;
}

static int read_line(wf_scope *s, const source *file, const wf_requirement_line *line,
                     const char *place)
{
    wf_input input = {.subject = line->subject, .line = line->text, .place = place};
    bool is_for_pip = false;
    WF_EACH (option, line->options)
        WF_TRY(apply_option(s, &input, &is_for_pip, file, option));
    if (file->is_constraints && *input.subject) {
        WF_PUSH(s, &file->inputs->constraints, input.subject);
        return wf_requirement_parse(s, &(wf_requirement){0}, input.subject);
    }
    if (*input.subject || is_for_pip)
        WF_PUSH(s, &file->inputs->all, input);
    return WHEELFIT_OK;
}

static int read_file(wf_scope *s, source file)
{
    wf_bytes content;
    wf_requirement_lines lines;
    if (wf_is_url(file.path))
        return wf_fail(s, WHEELFIT_USAGE, "a requirements file must be local; download %s first",
                       wf_url_strip_credentials(s, NULL, file.path));
    if ((file.inputs->are_too_deep = file.depth > DEEPEST))
        return wf_fail(s, WHEELFIT_USAGE,
                       "the files include each other in a circle, or more than %d deep", DEEPEST);
    if (wf_file_read(s, &content, file.path, FILE_LIMIT) != WHEELFIT_OK)
        return WHEELFIT_USAGE;
    const char *text = wf_decode_text(s, content);
    if (!text)
        return wf_fail(s, WHEELFIT_USAGE, "%s is not UTF-8 text, or in the encoding that it names",
                       file.path);
    WF_TRY(wf_about(s, file.path, wf_requirement_lines_parse(s, &lines, text)));
    WF_EACH (line, lines) {
        const char *place = wf_format(s, "%s, line %zu", file.path, line->number);
        int status = read_line(s, &file, line, place);
        /* In a circle, the place would be named at every turn. */
        WF_TRY(file.inputs->are_too_deep && file.depth ? status : wf_about(s, place, status));
    }
    return WHEELFIT_OK;
}

int wf_inputs_read(wf_scope *s, wf_inputs *inputs, const wf_call *call)
{
    const wf_options *given = call->options;
    *inputs = (wf_inputs){.options = *given};
    WF_EACH (path, given->requirement)
        WF_TRY(read_file(s, (source){.inputs = inputs, .path = *path}));
    if (given->requirement.count && !inputs->all.count)
        wf_warn(s, "there are no requirements in %s", wf_join(s, &given->requirement, " or "));
    WF_EACH (path, given->constraint)
        WF_TRY(read_file(s, (source){.inputs = inputs, .path = *path, .is_constraints = true}));
    WF_EACH (argument, call->arguments)
        WF_PUSH(s, &inputs->all, (wf_input){.subject = *argument});
    if (given->index_url)
        inputs->options.index_url = given->index_url;

    if (given->locked && (call->arguments.count || given->requirement.count))
        return wf_fail(s, WHEELFIT_USAGE,
                       "--locked installs what the lock has, so it takes no other requirement");
    if (!given->locked && !call->arguments.count && !given->requirement.count)
        return wf_fail(s, WHEELFIT_USAGE, "name at least one package, such as flash-attn");
    return WHEELFIT_OK;
}
