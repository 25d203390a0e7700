/* load.h: the steps of settings_load(), in order. For engine/settings/ alone. */
#pragma once

#include "engine/settings/settings.h"

/* A NULL node leaves out the position. Returns the notice, valid until the next one is added. */
struct notice *notice_add(struct settings *settings, enum notice_level level,
			  const struct source *source, const struct node *node, const char *format,
			  ...) PRINTF(5, 6);
struct entry *entry_add(struct settings *settings, struct entry entry);
/* The first reason given stays. */
void entry_ignore(struct entry *entry, const char *reason);
/* For an invalid value: fatal if it was meant to restrict, and otherwise skipped with a warning. */
void entry_reject(struct settings *settings, struct entry *entry, const char *why);

/* sources.c */
void sources_find(struct settings *settings, const struct settings *previous);
/* envfile.c: a chat bot's .env file, as the text of a settings file. */
const char *bot_env_translate(struct settings *settings, const struct source *source,
			      struct error *err);
/* read.c: makes entries of a document. */
void source_read(struct settings *settings, const struct source *source);
/* interpret.c: checks an entry's text, and works out what it means. */
void entry_interpret(struct settings *settings, struct entry *entry);
void entry_anchor_path(struct settings *settings, struct entry *entry, const char *written,
		       bool literal);
/* credentials.c */
void credential_interpret(struct settings *settings, struct entry *entry);
void credentials_settle(struct settings *settings);
/* locks.c */
void locks_apply(struct settings *settings);
bool entry_touches_trusted_deny(struct settings *settings, const struct entry *entry);
/* trust.c */
void trust_apply(struct settings *settings);
