#include "pep/metadata.h"

#include <strings.h>

bool wf_name_is_valid(const char *name)
{
    return wf_made_of(name, WF_NAME_CHARACTERS) && !wf_is_one_of(name[0], "-_.") &&
           !wf_is_one_of(name[strlen(name) - 1], "-_.");
}

const char *wf_name_normalize(wf_scope *s, const char *name)
{
    char *normal = wf_lower(s, name), *end = normal;
    for (const char *c = normal; *c; c++) {
        if (!wf_is_one_of(*c, "-_."))
            *end++ = *c;
        else if (end == normal || end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return normal;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

wf_strings wf_metadata_all(wf_scope *s, const char *text, const char *header)
{
    wf_strings values = {0};
    size_t length = strlen(header);
    /* An empty line starts the description. */
    for (const char *line = text; line && *line && !wf_is_one_of(*line, "\r\n");) {
        bool wanted = strncasecmp(line, header, length) == 0 && line[length] == ':';
        wf_buffer value = {0};
        line += wanted ? length + 1 : 0;
        do {
            if (wanted)
                wf_append_bytes(s, &value, line, strcspn(line, "\r\n"));
            line = next_line(line);
        } while (wf_is_one_of(*line, " \t"));
        if (wanted)
            WF_PUSH(s, &values, wf_trim(s, value.data));
    }
    return values;
}

const char *wf_metadata_get(wf_scope *s, const char *text, const char *header)
{
    wf_strings values = wf_metadata_all(s, text, header);
    return values.count ? values.items[0] : NULL;
}
