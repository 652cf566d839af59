#include "base/ini.h"

wf_ini wf_ini_parse(wf_scope *s, const char *text, const char *delimiters)
{
    wf_ini ini = {0};
    const char *section = "";
    size_t key_indent = SIZE_MAX;
    wf_buffer value = {0};
    WF_EACH (raw, wf_split(s, text, "\r\n")) {
        const char *line = wf_trim(s, *raw), *delimiter = strpbrk(line, delimiters);
        size_t indent = strspn(*raw, " \t");
        if (!*line || *line == '#' || *line == ';')
            continue;
        if (ini.count && indent > key_indent) {
            wf_appendf(s, &value, "\n%s", line);
            ini.items[ini.count - 1].value = value.data;
        } else if (*line == '[') {
            section = wf_trim(s, wf_copy_until(s, line + 1, "]"));
            key_indent = SIZE_MAX;
        } else if (delimiter) {
            value = (wf_buffer){0};
            wf_append(s, &value, wf_trim(s, delimiter + 1));
            const char *key = wf_trim(s, wf_copy_until(s, line, delimiters));
            WF_PUSH(s, &ini, (wf_ini_entry){section, key, value.data});
            key_indent = indent;
        }
    }
    return ini;
}
