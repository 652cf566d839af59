#include "install/overlap.h"

#include "base/file.h"
#include "base/table.h"

typedef struct {
    const char *name;
    wf_record leaving;  /* the installed version's files */
    wf_record arriving; /* sorted, with absolute paths */
    wf_strings displaced, words;
    wf_table spared;
} change;

/* What any RECORD that lists the path must have in it, so that most need not be parsed. */
static const char *telling_word(wf_scope *s, const wf_scheme *scheme, const char *path)
{
    const char *rest = path;
    if (!wf_skip(&rest, scheme->purelib) && !wf_skip(&rest, scheme->platlib))
        return wf_path_name(path);
    return *rest == '/' ? wf_copy_until(s, rest + 1, "/\"") : wf_path_name(path);
}

static bool may_overlap(wf_scope *s, const change *c, const wf_dist *other)
{
    const char *text = wf_dist_info(s, other, "RECORD");
    return text && WF_ANY(word, c->words, strstr(text, *word));
}

static void warn(wf_scope *s, const change *c, const wf_dist *other, const wf_strings *paths,
                 const char *verb)
{
    if (!paths->count)
        return;
    const char *more = wf_counted(s, paths->count - 1, "more file", "more files");
    wf_warn(s, "%s %s %s%s%s of %s %s; to restore that: wheelfit install --reinstall %s", c->name,
            verb, wf_path_relative(s, paths->items[0], other->site),
            paths->count > 1 ? " and " : "", paths->count > 1 ? more : "", other->name,
            other->version->text, other->name);
}

static void compare(wf_scope *s, change *c, const wf_dist *other)
{
    WF_SCOPE(scratch, s);
    wf_record files;
    wf_strings overwritten = {0}, left = {0};
    if (!may_overlap(scratch, c, other) || wf_dist_files(scratch, &files, other) != WHEELFIT_OK)
        return;
    WF_EACH (row, files) {
        const char **path = WF_FIND(c->displaced, &row->path, wf_by_string);
        if (!path)
            continue;
        const wf_record_row *next = WF_FIND(c->arriving, path, wf_by_string),
                            *old = WF_FIND(c->leaving, path, wf_by_string);
        if (next && !wf_equal(next->hash, row->hash))
            WF_PUSH(scratch, &overwritten, *path);
        if (!next && old && !wf_equal(old->hash, row->hash) && !wf_record_row_holds(scratch, row))
            WF_PUSH(scratch, &left, *path);
        if (!next)
            wf_table_at(s, &(bool){false}, &c->spared, wf_bytes_of(*path), 1);
    }
    warn(scratch, c, other, &overwritten, "overwrites");
    warn(scratch, c, other, &left, "has earlier overwritten");
}

void wf_spare_others(wf_scope *s, wf_strings *displaced, const wf_environment *environment,
                     const char *name, const wf_layout *layout)
{
    WF_SCOPE(scratch, s);
    const wf_python *python = &environment->host->python;
    change c = {.name = name};
    WF_EACH (path, *displaced) {
        /* Python makes bytecode again. */
        if (strstr(*path, "/__pycache__/"))
            continue;
        WF_PUSH(scratch, &c.displaced, *path);
        wf_strings_add_once(scratch, &c.words, telling_word(scratch, &python->scheme, *path));
    }
    if (!c.displaced.count)
        return;
    WF_SORT(c.displaced, wf_by_string);
    WF_EACH (file, *layout)
        WF_PUSH(scratch, &c.arriving, (wf_record_row){file->path, file->row.hash, file->row.size});
    WF_SORT(c.arriving, wf_by_string);
    const wf_dist *own = wf_environment_own(environment, name);
    if (own)
        wf_dist_files(scratch, &c.leaving, own);

    WF_EACH (other, environment->dists)
        if (!wf_equal(other->name, name) && wf_is_destination(python, other->site) &&
            !wf_environment_holds(environment, other->name))
            compare(scratch, &c, other);
    WF_KEEP_IF(path, *displaced, !wf_table_find(&c.spared, wf_bytes_of(*path)));
}
