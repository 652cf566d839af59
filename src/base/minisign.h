/* Signatures in minisign's format. */
#ifndef WF_BASE_MINISIGN_H
#define WF_BASE_MINISIGN_H

#include "base/text.h"
#include "os/process.h"

enum { WF_SIGNATURE_LIMIT = 64 << 10 };

typedef struct {
    unsigned char algorithm[2], id[8], key[32];
} wf_public_key;

typedef WF_LIST(wf_public_key) wf_public_keys;

typedef struct {
    const char *key_id; /* as minisign shows it */
    uint64_t time;      /* of signing, from the trusted comment; 0 if that does not say */
} wf_signer;

/* `text` is a key ("RW..."), or the content of its file. */
bool wf_public_key_parse(wf_scope *s, wf_public_key *key, const char *text);
/* `signature` is the content of a .minisig file. Every failure is WHEELFIT_INVALID. */
int wf_signature_verify(wf_scope *s, wf_signer *signer, wf_bytes content, const char *signature,
                        const wf_public_keys *keys);

/* Each text is a key or the path of its file. */
int wf_public_keys_read(wf_scope *s, wf_public_keys *keys, const wf_strings *texts);

/* By running minisign, which leaves a .minisig file beside `path`. `key` is a secret key's file. */
int wf_signature_make(wf_scope *s, const char **signature, const char *path, const char *key);

#endif
