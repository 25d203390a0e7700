/* findings.h: what is wrong with the settings or the machine, or may not be what was meant. */
#pragma once

#include "engine/explain/preview.h"

enum finding_status { FINDING_OK, FINDING_WARN, FINDING_FAIL };

struct finding {
	const char *name;
	enum finding_status status;
	const char *detail, *cure;
	bool continues_name;   /* the detail means little without the name before it */
	bool listed_elsewhere; /* Config has a section of its own for it */
};

typedef VEC(struct finding) findings;

const char *finding_status_name(enum finding_status status);
/* The detail, in a form that can stand alone. */
const char *finding_sentence(struct arena *arena, const struct finding *finding);
bool findings_pass(const findings *found);

void findings_in_settings(struct arena *arena, findings *found, const struct preview *preview);
void findings_in_kernel(struct arena *arena, findings *found, const struct settings *settings);
