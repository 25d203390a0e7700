/* credentials.h: the entries of sandbox.credentials. */
#pragma once

#include "engine/settings/settings.h"

#define MASK_SCOPES "only user, managed or --settings files may mask"

enum aws_part { AWS_KEY_ID, AWS_SECRET_KEY, AWS_SESSION_TOKEN, AWS_PARTS };
/* The variable that an awsPairs entry names for that part, or NULL. */
const char *aws_pair_variable(const struct entry *pair, enum aws_part part);
/* The entry that masks the variable without extract or decode, or NULL. */
const struct entry *settings_whole_mask(const struct settings *settings, const char *variable);
/* Whether the allowlist admits any host that an injectHosts entry names. */
bool settings_allow_inject_host(const struct settings *settings, const char *text);

/* Whether an injectHosts entry is written in a form that can match at all. */
bool inject_host_parse(struct host_pattern *pattern, const char *text);

/* Steps of loading: one entry, then all of them together. */
void credential_interpret(struct settings *settings, struct entry *entry);
void credentials_settle(struct settings *settings);
