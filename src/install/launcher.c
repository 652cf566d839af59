#include "install/launcher.h"

#include "base/path.h"

#include <zlib.h>

enum { SHEBANG_LIMIT = 127 };

/* Python refuses a script that is not UTF-8, so the shell is left to spell such a path. */
static const char *spelt_in_ascii(wf_scope *s, const char *path)
{
    wf_buffer format = {0};
    for (; *path; path++)
        wf_appendf(s, &format, wf_is_one_of(*path, WF_LETTERS WF_DIGITS "/._") ? "%c" : "\\%03o",
                   (unsigned char)*path);
    return wf_format(s, "\"$(printf '%s')\"", format.data);
}

static const char *shebang(wf_scope *s, const char *python)
{
    const char *line = wf_format(s, "#!%s\n", python);
    bool is_text = wf_is_utf8(wf_bytes_of(python));
    if (WF_ON_WINDOWS)
        return wf_replace(s, line, "/", "\\");
    /* The kernel would cut a long line, and split one with spaces. */
    if (is_text && strlen(line) <= SHEBANG_LIMIT && !strpbrk(python, WF_SPACES))
        return line;
    /* The second line is a command to sh, and a mere string to Python. */
    return wf_format(s, "#!/bin/sh\n'''exec' %s \"$0\" \"$@\"\n' '''\n",
                     is_text ? wf_shell_quote(s, python) : spelt_in_ascii(s, python));
}

static void append_number(wf_scope *s, wf_buffer *buffer, uint64_t number, size_t width)
{
    for (size_t i = 0; i < width; i++)
        wf_append_bytes(s, buffer, &(unsigned char){(unsigned char)(number >> 8 * i)}, 1);
}

/* A zip archive whose one member is __main__.py, stored as it is. Python runs such an archive. */
static wf_bytes as_archive(wf_scope *s, const char *script)
{
    static const char name[] = "__main__.py", zeros[16] = {0};
    enum { ZIP_VERSION = 20, FIRST_DAY_OF_1980 = 0x21 };
    size_t size = strlen(script);
    /* The member's header and its entry in the directory have these fields in common. */
    wf_buffer fields = {0}, zip = {0};
    append_number(s, &fields, ZIP_VERSION, 2);
    wf_append_bytes(s, &fields, zeros, 6); /* flags, method and time */
    append_number(s, &fields, FIRST_DAY_OF_1980, 2);
    append_number(s, &fields, crc32(0, (const Bytef *)script, (uInt)size), 4);
    append_number(s, &fields, size, 4);
    append_number(s, &fields, size, 4);
    append_number(s, &fields, strlen(name), 2);
    wf_append_bytes(s, &fields, zeros, 2); /* extra fields */

    wf_append(s, &zip, "PK\3\4");
    wf_append_bytes(s, &zip, fields.data, fields.size);
    wf_appendf(s, &zip, "%s%s", name, script);
    size_t directory = zip.size;
    wf_append(s, &zip, "PK\1\2");
    append_number(s, &zip, ZIP_VERSION, 2);
    wf_append_bytes(s, &zip, fields.data, fields.size);
    wf_append_bytes(s, &zip, zeros, 14); /* comment, disk, attributes and the header's offset */
    wf_append(s, &zip, name);
    size_t end = zip.size;
    wf_append(s, &zip, "PK\5\6");
    wf_append_bytes(s, &zip, zeros, 4); /* disks */
    append_number(s, &zip, 1, 2);
    append_number(s, &zip, 1, 2);
    append_number(s, &zip, end - directory, 4);
    append_number(s, &zip, directory, 4);
    wf_append_bytes(s, &zip, zeros, 2); /* comment */
    return (wf_bytes){zip.data, zip.size};
}

/* Where the system knows no "#!", a program comes first that reads the line in its place. */
static wf_bytes runnable(wf_scope *s, const char *script, const char *python, bool has_console)
{
    size_t size;
    const void *program = wf_os_launcher(&size, has_console);
    if (!program)
        return wf_bytes_of(wf_format(s, "%s%s", shebang(s, python), script));
    if (!has_console)
        python = wf_path_join(s, wf_path_parent(s, python), "pythonw" WF_PROGRAM_SUFFIX);
    wf_bytes archive = as_archive(s, script);
    wf_buffer whole = {0};
    wf_append_bytes(s, &whole, program, size);
    wf_appendf(s, &whole, "\n%s", shebang(s, python));
    wf_append_bytes(s, &whole, archive.data, archive.size);
    return (wf_bytes){whole.data, whole.size};
}

static bool is_dotted_name(const char *name)
{
    return *name && wf_has_only_ascii_of(name, WF_LETTERS WF_DIGITS "_.");
}

static int add_launcher(wf_scope *s, wf_launchers *launchers, const wf_ini_entry *entry,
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
    const char *text = wf_format(s,
                                 "import sys\nfrom %s import %s\n"
                                 "if __name__ == \"__main__\":\n    sys.exit(%s())\n",
                                 module, wf_copy_until(s, callable, "."), callable);
    bool has_console = wf_equal(entry->section, "console_scripts");
    WF_PUSH(s, launchers,
            (wf_launcher){wf_format(s, "%s" WF_PROGRAM_SUFFIX, entry->key),
                          runnable(s, text, python, has_console)});
    return WHEELFIT_OK;
}

wf_ini wf_entry_scripts(wf_scope *s, const char *entry_points)
{
    wf_ini entries = wf_ini_parse(s, entry_points, "=");
    WF_KEEP_IF(entry, entries, WF_IS_AMONG(entry->section, "console_scripts", "gui_scripts"));
    return entries;
}

int wf_launchers_make(wf_scope *s, wf_launchers *launchers, const char *entry_points,
                      const char *python)
{
    *launchers = (wf_launchers){0};
    WF_EACH (entry, wf_entry_scripts(s, entry_points))
        WF_TRY(add_launcher(s, launchers, entry, python));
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
