/* minisign's signatures, on indexes. */
#ifndef WF_CATALOG_SIGNATURE_H
#define WF_CATALOG_SIGNATURE_H

#include "base/text.h"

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

#endif
