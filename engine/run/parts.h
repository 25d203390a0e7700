/* parts.h: the pieces of a run. For engine/run/ alone. */
#pragma once

#include "engine/run/run.h"
#include "proxy/connection.h"

#define TRUST_BUNDLE "/dev/cordon/ca-bundle.pem"

/* prepare.c: makes the paths, the secrets and the plan. */
bool run_prepare(struct run *run, struct error *err);
/* Whether programs that ignore the proxy variables are carried too. */
bool run_connects_directly(const struct run *run);
/* environment.c */
strings environment_sandboxed(struct run *run, bool terminating);

/* network.c: the proxy, and the policy behind it. Creating it claims the published ports. */
struct network *network_create(struct run *run, struct error *err);
/* Appends the proxy's CA certificate. False if TLS is not terminated. */
bool network_export_authority(const struct network *network, struct buffer *pem);
/* Fills in the ports that lead to the host's. */
void network_plan_ports(struct network *network, struct plan_switches *switches);
void network_start(struct network *network, const struct sandbox_handles *handles);
struct proxy *network_proxy(const struct network *network);
void network_take_answer(struct network *network, const cJSON *question, enum answer answer);
/* Lets what the command sent before it ended reach its servers. */
void network_drain(struct network *network);
void network_destroy(struct network *network);

/* reload.c */
void run_adopt_session_state(struct run *run);
/* Loads the settings again if a file has changed, or in any case with force. */
void run_refresh_settings(struct run *run, bool force);
struct control *control_open(struct run *run);
void control_close(struct control *control);

/* relay.c: between the user's terminal and the command's. */
bool relay_starts_in_foreground(void);
struct relay *relay_open(struct run *run, int master);
void relay_lend(struct relay *relay, bool lent);
/* These three also serve a command without a terminal. */
void relay_resize(struct run *run);
void relay_command_stopped(struct run *run, int signal);
void relay_continue(struct run *run);
/* Passes on the last output. Returns whether the interrupt key was among those relayed. */
bool relay_close(struct relay *relay);

/* report.c */
const char *run_label(struct run *run);
cJSON *event_create(struct run *run, const char *kind, const char *verdict, const char *target,
		    const char *process, const char *reason, const struct entry *rule);
/* Whether this is the first time for key, within a bound. */
bool run_first_time(struct run *run, const char *key);
/* Counts and logs it if it is new, and tells the session in any case. Takes the event. */
void run_add_violation(struct run *run, struct violation violation, cJSON *event);
void run_add_note(struct run *run, const char *path, const char *note);

/* files.c: what init saw happen to paths. */
void run_take_file_event(struct run *run, const struct sandbox_event *event);
/* Names what a repository that the command created would make the host's git run. */
void run_inspect_new_repository(struct run *run);
