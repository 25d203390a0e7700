/* live_settings.h: settings that change while a command runs. Only its hosts follow them. */
#pragma once

#include "engine/session/state.h"

struct live_settings {
	struct arena arena;
	struct settings_options options;
	struct settings_options own_options; /* without what a session adds */
	struct settings *initial;	     /* the paths follow these */
	struct settings *current;	     /* hosts follow these */
	struct settings *rejected;	     /* the latest, if those cannot be used */
	unsigned changes;		     /* how often current has been replaced */
	char *document;			     /* from live_settings_replace() */
	const char *documents[2];
	bool frozen; /* the sandbox is built from initial, so that stays */
	bool quiet;
};

/* Free them either way. */
bool live_settings_load(struct live_settings *live, const struct settings_options *options,
			bool quiet, struct error *err);
/* Loads them again if a file has changed, or in any case with force. */
void live_settings_refresh(struct live_settings *live, bool force);
/* The mode follows state from now on, in place of any earlier one. */
void live_settings_apply_session(struct live_settings *live, const struct shared_state *state);
/* Puts text in place of the --settings document, unless it is invalid. */
bool live_settings_replace(struct live_settings *live, const char *text, struct error *err);
void live_settings_free(struct live_settings *live);
