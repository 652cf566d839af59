#include "install/scripts.h"

#include "base/bytes.h"
#include "base/ini.h"
#include "base/path.h"
#include "base/unicode.h"

enum { SHEBANG_LIMIT = 127 };

/* Python refuses a script that is not UTF-8, so the shell is left to spell such a path. */
static const char *spelt_in_ascii(wf_scope *s, const char *path)
{
    wf_buffer format = {0};
    for (; *path; path++)
        wf_append(s, &format,
                  wf_format(s, wf_is_one_of(*path, WF_LETTERS WF_DIGITS "/._") ? "%c" : "\\%03o",
                            (unsigned char)*path));
    return wf_format(s, "\"$(printf '%s')\"", format.data);
}

static const char *shebang(wf_scope *s, const char *python)
{
    const char *line = wf_format(s, "#!%s\n", python);
    bool is_text = wf_is_utf8(wf_bytes_of(python));
    /* The kernel would cut a long line, and split one with spaces. */
    if (is_text && strlen(line) <= SHEBANG_LIMIT && !strpbrk(python, WF_SPACES))
        return line;
    /* A command to sh, and a string to Python. */
    return wf_format(s, "#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n",
                     is_text ? wf_shell_quote(s, python) : spelt_in_ascii(s, python));
}

static bool is_dotted_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < 0x80 && !wf_is_one_of(*c, WF_LETTERS WF_DIGITS "_."))
            return false;
    return *name;
}

static int make_launcher(wf_scope *s, wf_launcher *launcher, const wf_ini_entry *entry,
                         const char *python)
{
    if (!wf_path_is_confined(entry->key) || strchr(entry->key, '/'))
        return wf_fail(s, WHEELFIT_INVALID, "the script `%s` would land outside the scripts folder",
                       entry->key);
    const char *module = wf_trim(s, wf_copy_until(s, entry->value, ":"));
    const char *rest = wf_after(entry->value, ":");
    const char *callable = rest ? wf_trim(s, wf_copy_until(s, rest, "[")) : "";
    if (!is_dotted_name(module) || !is_dotted_name(callable))
        return wf_fail(s, WHEELFIT_INVALID, "the script `%s` must name module:function, not `%s`",
                       entry->key, entry->value);
    *launcher = (wf_launcher){entry->key, wf_format(s,
                                                    "%simport sys\n"
                                                    "from %s import %s\n"
                                                    "if __name__ == \"__main__\":\n"
                                                    "    sys.exit(%s())\n",
                                                    shebang(s, python), module,
                                                    wf_copy_until(s, callable, "."), callable)};
    return WHEELFIT_OK;
}

int wf_launchers_make(wf_scope *s, wf_launchers *launchers, const char *entry_points,
                      const char *python)
{
    *launchers = (wf_launchers){0};
    wf_ini ini = wf_ini_parse(s, entry_points, "=");
    WF_EACH (entry, ini) {
        wf_launcher launcher;
        if (!wf_equal(entry->section, "console_scripts") &&
            !wf_equal(entry->section, "gui_scripts"))
            continue;
        WF_TRY(make_launcher(s, &launcher, entry, python));
        WF_PUSH(s, launchers, launcher);
    }
    return WHEELFIT_OK;
}

wf_bytes wf_script_rewrite(wf_scope *s, wf_bytes script, const char *python)
{
    if (!wf_bytes_start_with(script, "#!python"))
        return script;
    const char *end = memchr(script.data, '\n', script.size);
    wf_bytes body = wf_bytes_from(script, end ? (size_t)(end + 1 - script.data) : script.size);
    wf_buffer rewritten = {0};
    wf_append(s, &rewritten, shebang(s, python));
    wf_append_bytes(s, &rewritten, body.data, body.size);
    return (wf_bytes){rewritten.data, rewritten.size};
}
