/* pending.c: link-time stand-ins for the panel and the gate, which are not written yet. */
#include "engine/gate/gate.h"
#include "tui/cli/cli.h"
static int no(UNUSED struct invocation *i) {
	return 2;
}
const struct subcommand panel_command = {"", "open the panel", "", FOR_ALL, 2, no},
			gate_command = {"gate", "x", "", FOR_ALL, 2, no},
			serve_command = {"serve", "x", "", FOR_ALL, 2, no},
			hook_command = {"hook", "x", "", FOR_ALL, 2, no};
struct ruling gate_rule(UNUSED struct arena *a, UNUSED const struct settings *s,
			UNUSED const struct call *c, UNUSED const char *u) {
	return (struct ruling){0};
}
const char *gate_probe(UNUSED struct arena *a, UNUSED const struct settings *s) {
	return 0;
}
bool gate_would_exclude(UNUSED const struct settings *s, UNUSED const char *c) {
	return 0;
}
const char *gate_shell(UNUSED struct arena *a) {
	return "bash";
}
